/** Finds the new rows that point at each other, and chooses the lookups to set in a second update. */
import { bundle } from '../../core/messages.ts';
import { components, cutCycles, type Digraph } from '../../schema/cycles.ts';
import { fieldOf } from '../../schema/describe.ts';
import { isRequired } from '../../schema/fields.ts';
import { byRank } from '../../schema/rank.ts';
import type { Table } from '../model/table.ts';
import { locksOnInsert, takesUpdates } from '../model/rowChanges.ts';
import { hasTextLinks } from '../model/textIds.ts';
import type { CheckContext } from '../target/context.ts';
import type { Stage } from '../store/stage.ts';
import { whereRows } from './whereRows.ts';

const messages = bundle('load.match');

/** New rows of `child` wait for new rows of `parent`, through the link `field`. */
export type Dependency = { child: Table; field: string; parent: Table };

/** Numbers the tables so that parents come first, and tables on one cycle share a number. */
export function tableOrder(stage: Stage, dependencies: Dependency[]): Int32Array {
  return components({
    size: stage.tables.length,
    from: dependencies.map(({ child }) => child.id),
    to: dependencies.map(({ parent }) => parent.id),
  });
}

/** Only rows that are really on a cycle are affected: of a thousand accounts, perhaps one is its own grandparent. */
export function deferLookupsOnCycles(context: CheckContext, dependencies: Dependency[]): void {
  const { stage, diagnostics } = context;
  // A field that the entry sets after the row's children is deferred in any case.
  const alwaysDeferred = dependencies.filter(({ child, field }) =>
    child.deferrals.some((deferral) => deferral.field === field),
  );
  for (const { child, field } of alwaysDeferred) stage.actions.deferLookups(child, field);
  const others = dependencies.filter((dependency) => !alwaysDeferred.includes(dependency));
  const order = tableOrder(stage, others);
  const cyclic = others.filter(({ child, parent }) => order[child.id] === order[parent.id]);

  const graph: Digraph = { size: stage.staged.total + 1, from: [], to: [] };
  const dependencyOfEdge: Dependency[] = [];
  for (const dependency of cyclic) {
    for (const link of stage.actions.linksAmongNewRows(dependency.child, dependency.field, dependency.parent)) {
      graph.from.push(link.child);
      graph.to.push(link.parent);
      dependencyOfEdge.push(dependency);
    }
  }
  const deferrable = deferrableWeakestLast(cyclic);
  const mirrorLinks = linksOfMirrors(graph, dependencyOfEdge);
  const weaknessOf = (edge: number): number => {
    const dependency = dependencyOfEdge[edge]!;
    const { child, field } = dependency;
    const refusesUpdate = child.rule.locks && locksOnInsert(child, stage.staged.get(graph.from[edge]!), field);
    // A weakness of 0 means that the link cannot be cut. A link in text always can: at worst its id stays.
    const weakness = refusesUpdate && !hasTextLinks(child, field) ? 0 : deferrable.indexOf(dependency) + 1;
    return weakness > 0 && mirrorLinks.has(edge) ? weakness - 0.5 : weakness;
  };
  const { cut, stuck } = cutCycles(graph, weaknessOf);
  const alsoDeferred = restOfMostlyCutLookups(dependencyOfEdge, cut).filter((edge) => weaknessOf(edge) > 0);
  for (const edge of [...cut, ...alsoDeferred])
    stage.actions.deferLookup(graph.from[edge]!, dependencyOfEdge[edge]!.field);
  if (stuck.length === 0) return;

  const lookups = new Set(
    stuck.map((edge) => dependencyOfEdge[edge]!).map(({ child, field }) => `${child.describe.name}.${field}`),
  );
  const example = stage.staged.get(graph.from[stuck[0]!]!);
  const tokens = [[...lookups].sort().join(', '), whereRows(context, stage.tableOf(example), example.line)];
  diagnostics.error(messages.createError('error.requiredCycle', tokens));
}

/**
 * Where two rows point at each other through one lookup, as a relationship and its mirror do, the later row's link.
 * Only the other link is deferred. The later row then waits for the first, whose trigger may create its record.
 */
function linksOfMirrors({ from, to }: Digraph, dependencyOfEdge: Dependency[]): Set<number> {
  const withinTable = from.keys().filter((edge) => dependencyOfEdge[edge]!.child === dependencyOfEdge[edge]!.parent);
  const mirrorLinks = [...Map.groupBy(withinTable, (edge) => dependencyOfEdge[edge]).values()].flatMap((edges) => {
    const parentOf = new Map(edges.map((edge) => [from[edge], to[edge]]));
    return edges.filter((edge) => from[edge]! > to[edge]! && parentOf.get(to[edge]) === from[edge]);
  });
  return new Set(mirrorLinks);
}

/**
 * The remaining links of each lookup that is deferred for nine rows in ten. If nearly every account's primary contact is
 * its own, the few that name another account's would wait for that contact, and keep their own children waiting.
 */
function restOfMostlyCutLookups(dependencyOfEdge: Dependency[], cut: number[]): number[] {
  const isCut = new Set(cut);
  const edgesByLookup = Map.groupBy(dependencyOfEdge.keys(), (edge) => dependencyOfEdge[edge]);
  return [...edgesByLookup.values()].flatMap((edges) => {
    const rest = edges.filter((edge) => !isCut.has(edge));
    return rest.length <= edges.length / 10 ? rest : [];
  });
}

/** The dependencies whose lookup may stay empty at first and be updated later, and those in text. */
function deferrableWeakestLast(dependencies: Dependency[]): Dependency[] {
  const {
    lookups = [],
    text = [],
    textSetOnce = [],
  } = Object.groupBy(dependencies, ({ child, field }) => {
    if (!hasTextLinks(child, field)) return 'lookups';
    return takesUpdates(child, fieldOf(child.describe, field)!) ? 'text' : 'textSetOnce';
  });
  const edges = lookups.flatMap((dependency) => {
    const child = dependency.child.describe;
    const field = dependency.child.fields.find(({ name }) => name === dependency.field);
    return field?.updateable && !isRequired(child, field)
      ? [{ dependency, child, field, parent: dependency.parent.describe }]
      : [];
  });
  return [...textSetOnce, ...edges.sort(byRank).map(({ dependency }) => dependency), ...text];
}

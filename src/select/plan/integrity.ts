import type { Diagnostics } from '../../core/diagnostics.ts';
import { bundle } from '../../core/messages.ts';
import { namesOf } from '../../schema/describe.ts';
import { defaultMajors, defaultPath, routesBetween } from '../../schema/paths.ts';
import { atOrAbove, atOrBelow, onCycles, withoutSelf, type Relationship } from '../../schema/relationships.ts';
import { withRoutes } from '../cover/fields.ts';
import type { BoundBlock, BoundCriterion, BoundSet, SourceObject } from './boundSet.ts';
import { expandLogic } from './logic.ts';
import { reachableDown, TraversalPlan } from './traversalPlan.ts';

// Turns a `subset` block into a traversal plan. docs/integrity.md explains each option with an example.

const messages = bundle('select');

/** ANDed criteria. The subset is the union of what its groups select. */
type Group = BoundCriterion[];

const objectsOf = (criteria: BoundCriterion[]): SourceObject[] => [...new Set(criteria.map(({ object }) => object))];

const majorsOf = ({ relationships }: BoundSet, block: BoundBlock, groups: Group[]): Relationship[] =>
  block.children ?? defaultMajors(relationships, namesOf(objectsOf(groups.flat())));

/** `logicFlag` is `--logic`, which overrides the block's. */
export function planSubset(
  bound: BoundSet,
  block: BoundBlock,
  diagnostics: Diagnostics,
  logicFlag?: string,
): TraversalPlan {
  const plan = new TraversalPlan(bound);
  const startTogether =
    block.integrity === 'two-way' || block.integrity === 'one-way' || block.namedRecords !== undefined;
  if (startTogether && (logicFlag ?? block.logic) !== undefined)
    throw messages.createError('error.logicNotAllowed', [block.place, block.integrity]);
  const groups = startTogether
    ? block.criteria.map((criterion) => [criterion])
    : groupsOf(block, diagnostics, logicFlag);

  const cause = fallbackCause(block, majorsOf(bound, block, groups), groups.flat());
  plan.integrity = cause ? 'transactional' : block.integrity;
  if (cause) {
    plan.fallback = { from: block.integrity, cause };
    diagnostics.warn(messages.getMessage('warning.fallback', [block.place, block.integrity, cause]));
  }

  if (startTogether && !cause) addGroups(plan, block, groups);
  else for (const group of groups) addGroups(plan, block, [group]);

  for (const criterion of new Set(groups.flat())) if (criterion.cover) addCover(plan, criterion, diagnostics);

  // Last come the entries with `"master": true`, whose records bring their parents and no children.
  const pass = plan.newPhase();
  const started = plan.addEntries(pass, (entry) => entry.master === true && !plan.startsFrom(entry));
  plan.addPhase({ pass, started, down: [], up: bound.relationships });
  return plan;
}

/** A cover can count on the relationships that the criterion's own phase goes down, and on every lookup. */
function addCover(plan: TraversalPlan, criterion: BoundCriterion, diagnostics: Diagnostics): void {
  const start = criterion.object.name;
  const point = plan.startingPoints.find((found) => found.kind === 'criteria' && found.criteria.includes(criterion));
  const down = plan.steps
    .filter(({ direction, firstPass }) => direction === 'down' && firstPass === point?.pass)
    .flatMap(({ relationship }) => relationship ?? []);
  const followed = { down, up: plan.bound.relationships };
  plan.covers.push({
    criterion,
    fields: criterion.cover!.map((field) => withRoutes(field, start, followed, diagnostics)),
    children: down.filter(({ parents }) => parents.includes(start)),
  });
  diagnostics.refuseIfAny();
}

function groupsOf({ criteria, ...block }: BoundBlock, diagnostics: Diagnostics, logicFlag?: string): Group[] {
  const logic = logicFlag ?? block.logic;
  if (logic === undefined) return [criteria];
  const place = logicFlag === undefined ? `${block.place}.logic` : '--logic';
  const groups = expandLogic(logic, criteria.length, place).map((positions) =>
    criteria.filter(({ position }) => positions.includes(position)),
  );
  const unused = criteria.filter((criterion) => !groups.flat().includes(criterion)).map(({ position }) => position);
  if (unused.length > 0) {
    const error = messages.createError('error.unusedCriteria', [place, logic, unused.join(', ')]);
    // The flag is there to try some of the criteria. In a plan, leaving one out is a mistake.
    if (logicFlag === undefined) throw error;
    diagnostics.warn(messages.getMessage('warning.unusedCriteria', [error.message]));
  }
  return groups;
}

/** Why the block's option cannot be used, so that `transactional` takes its place. */
function fallbackCause({ integrity }: BoundBlock, majors: Relationship[], used: BoundCriterion[]): string | undefined {
  const causedBy = (key: string, relationships: Relationship[] = []): string | undefined =>
    relationships.length > 0 ? messages.getMessage(key, [namesOf(relationships).join(', ')]) : undefined;
  if (integrity === 'two-way' || integrity === 'one-way') return causedBy('cause.cycle', onCycles(majors));
  if (integrity !== 'referential') return undefined;
  if (new Set(used).size > 1) return messages.getMessage('cause.criteria');
  const selfLookups = majors.filter(({ child, parents }) => parents.includes(child));
  const intoOneObject = [...Map.groupBy(majors, ({ child }) => child).values()].find(({ length }) => length > 1);
  return causedBy('cause.self', selfLookups) ?? causedBy('cause.twoMajors', intoOneObject);
}

/** Adds the phases of groups whose records start together. */
function addGroups(plan: TraversalPlan, block: BoundBlock, groups: Group[]): void {
  const up = plan.bound.relationships;
  const started = namesOf(objectsOf(groups.flat()));
  const majors = majorsOf(plan.bound, block, groups);
  const pass = plan.newPhase();
  for (const criteria of groups) {
    const objects = objectsOf(criteria);
    const routes = routesBetween(majors, namesOf(objects)) ?? routesBetween(up, namesOf(objects));
    if (!routes) throw messages.createError('error.noRoute', [block.place, namesOf(objects).join(', ')]);
    plan.startingPoints.push({ kind: 'criteria', pass, objects, criteria, routes });
  }

  if (plan.integrity === 'referential') {
    plan.addPhase({ pass, started, down: [], up });
  } else if (plan.integrity === 'transactional') {
    plan.addPhase({ pass, started, down: downwardPhases(majors, up, started).flat(), up, parentsBringChildren: true });
  } else if (plan.integrity === 'one-way') {
    // The other objects come whole. They join in the upward pass, so that they bring no children.
    const below = atOrBelow(majors, started);
    const whole = plan.addEntries(pass + 1, (_entry, { name }) => !below.has(name));
    plan.addPhase({ pass, started: [...started, ...whole], down: reachableDown(withoutSelf(majors), started), up });
  } else {
    const [first = [], ...later] =
      plan.integrity === 'two-way'
        ? downwardPhases(withoutSelf(majors), up, started, { newObjectsOnly: true })
        : downwardPhases(block.children ?? defaultPath(up, started), up, started);
    plan.addPhase({ pass, started, down: first, up });
    for (const down of later) plan.addPhase({ pass: plan.newPhase(), firstPass: pass, started: [], down, up });
  }
}

/**
 * The relationships that each phase goes down. From contacts, the first phase may have none. Going up then covers
 * Account, and the second phase goes down to the accounts' cases.
 */
function downwardPhases(
  path: Relationship[],
  up: Relationship[],
  started: string[],
  { newObjectsOnly = false } = {},
): Relationship[][] {
  const phases: Relationship[][] = [];
  let unused = path;
  let covered = new Set(started);
  let down = reachableDown(unused, covered);
  do {
    phases.push(down);
    covered = atOrAbove(up, [...covered, ...down.map(({ child }) => child)]);
    unused = unused.filter((relationship) => !down.includes(relationship));
    if (newObjectsOnly) unused = unused.filter(({ child }) => !covered.has(child));
    down = reachableDown(unused, covered);
  } while (down.length > 0);
  return phases;
}

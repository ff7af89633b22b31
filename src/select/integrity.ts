import { defaultMajors, defaultPath, routesBetween } from '../schema/paths.ts';
import { atOrAbove, atOrBelow, onCycles, withoutSelf, type Relationship } from '../schema/relationships.ts';
import type { Context } from '../org/context.ts';
import { bundle } from '../core/messages.ts';
import type { BoundBlock, BoundCriterion } from './block.ts';
import { Itinerary, sweepDown } from './itinerary.ts';
import { expandLogic } from './logic.ts';
import { namesOf } from './names.ts';
import type { BoundSet } from './tables.ts';

const messages = bundle('select');

const objectsOf = (criteria: BoundCriterion[]): string[] => [...new Set(criteria.map(({ table }) => table.name))];

/** The walk of a set with a `subset` block. `logic` overrides the block's. */
export function subsetItinerary(context: Context, bound: BoundSet, block: BoundBlock, logic?: string): Itinerary {
  const itinerary = new Itinerary(bound);
  const startsTogether = block.integrity === 'two-way' || block.integrity === 'one-way';
  if (startsTogether && (logic ?? block.logic) !== undefined) {
    throw messages.createError('error.logicNotAllowed', [block.place, block.integrity]);
  }
  const groups = startsTogether ? block.criteria.map((criterion) => [criterion]) : groupsOf(context, block, logic);
  const cause = fallbackCause(block, majorsOf(bound, block, objectsOf(groups.flat())), groups.flat());
  itinerary.outcome = cause
    ? { integrity: 'transactional', fallback: { from: block.integrity, cause } }
    : { integrity: block.integrity };
  if (cause) context.diagnostics.warn(messages.getMessage('warning.fallback', [block.place, block.integrity, cause]));

  if (startsTogether && !cause) addWalk(itinerary, block, groups);
  else for (const group of groups) addWalk(itinerary, block, [group]);

  const stage = itinerary.newPhase();
  const wholeAlready = new Set(itinerary.origins.map((origin) => 'entry' in origin && origin.entry));
  const started = itinerary.addWhole(stage, (entry) => entry.master === true && !wholeAlready.has(entry));
  itinerary.addPhase({ stage, floor: stage, started, down: [], up: bound.relationships });
  return itinerary;
}

const majorsOf = ({ relationships }: BoundSet, block: BoundBlock, starts: string[]): Relationship[] =>
  block.children ?? defaultMajors(relationships, starts);

function groupsOf({ diagnostics }: Context, block: BoundBlock, override?: string): BoundCriterion[][] {
  const { criteria } = block;
  const logic = override ?? block.logic;
  if (logic === undefined) return [criteria];
  const place = override === undefined ? `${block.place}.logic` : '--logic';
  const groups = expandLogic(logic, criteria.length, place).map((positions) =>
    criteria.filter(({ position }) => positions.includes(position)),
  );
  const unused = criteria.filter((criterion) => !groups.flat().includes(criterion)).map(({ position }) => position);
  if (unused.length > 0) {
    // Trying part of the criteria is what the flag is for. In a plan, it is a slip.
    const error = messages.createError('error.unusedCriteria', [place, logic, unused.join(', ')]);
    if (override === undefined) throw error;
    diagnostics.warn(error.message);
  }
  return groups;
}

function fallbackCause({ integrity }: BoundBlock, majors: Relationship[], used: BoundCriterion[]): string | undefined {
  const cause = (key: string, culprits: Relationship[] = []): string | undefined =>
    culprits.length > 0 ? messages.getMessage(`cause.${key}`, [namesOf(culprits).join(', ')]) : undefined;
  if (integrity === 'two-way' || integrity === 'one-way') return cause('cycle', onCycles(majors));
  if (integrity !== 'referential') return undefined;
  if (new Set(used).size > 1) return messages.getMessage('cause.criteria');
  const selves = majors.filter(({ child, parents }) => parents.includes(child));
  const shared = [...Map.groupBy(majors, ({ child }) => child).values()].find((into) => into.length > 1);
  return cause('self', selves) ?? cause('twoMajors', shared);
}

/** Adds the phases of groups whose rows start together. */
function addWalk(itinerary: Itinerary, block: BoundBlock, groups: BoundCriterion[][]): void {
  const { bound, outcome } = itinerary;
  const { relationships: up } = bound;
  const starts = objectsOf(groups.flat());
  const majors = majorsOf(bound, block, starts);
  const floor = itinerary.newPhase();
  for (const criteria of groups) {
    const objects = objectsOf(criteria);
    const routes = routesBetween(majors, objects) ?? routesBetween(up, objects);
    if (!routes) throw messages.createError('error.noRoute', [block.place, objects.join(', ')]);
    itinerary.origins.push({ stage: floor, criteria, routes });
  }
  const first = { stage: floor, floor, started: starts, up };

  if (outcome.integrity === 'referential') {
    itinerary.addPhase({ ...first, down: [] });
  } else if (outcome.integrity === 'transactional') {
    itinerary.addPhase({ ...first, down: sweeps(majors, up, starts).flat(), again: true });
  } else if (outcome.integrity === 'one-way') {
    const below = atOrBelow(majors, starts);
    const whole = itinerary.addWhole(floor + 1, (_entry, { name }) => !below.has(name));
    const down = sweepDown(new Set(withoutSelf(majors)), new Set(starts));
    itinerary.addPhase({ ...first, started: [...starts, ...whole], down });
  } else {
    const [down = [], ...later] =
      outcome.integrity === 'two-way'
        ? sweeps(withoutSelf(majors), up, starts, true)
        : sweeps(block.children ?? defaultPath(up, starts), up, starts);
    itinerary.addPhase({ ...first, down });
    for (const down of later) itinerary.addPhase({ stage: itinerary.newPhase(), floor, started: [], down, up });
  }
}

/** The relationships that each phase goes down. Between two phases, going up covers the parents. */
function sweeps(path: Relationship[], up: Relationship[], starts: string[], newObjectsOnly = false): Relationship[][] {
  const unused = new Set(path);
  const phases: Relationship[][] = [];
  for (let covered = new Set(starts); ;) {
    const down = sweepDown(unused, covered);
    if (down.length === 0 && phases.length > 0) return phases;
    phases.push(down);
    covered = atOrAbove(up, covered);
    if (!newObjectsOnly) continue;
    for (const relationship of unused) if (covered.has(relationship.child)) unused.delete(relationship);
  }
}

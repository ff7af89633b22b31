import { sameName } from '../schema/describe.ts';
import { isHub } from '../schema/paths.ts';
import { withoutSelf, type Relationship } from '../schema/relationships.ts';
import type { Entry } from '../plan/plan.ts';
import { Itinerary, sweepDown, withParents } from './itinerary.ts';
import type { BoundSet, Table } from './tables.ts';

/** The entries of a set without a `subset` block that take related rows only. One with no relatives is read whole. */
export function relatedEntries({ relationships }: BoundSet, { name, entries }: Table): Entry[] {
  const hasRelatives = withoutSelf(relationships).some(({ child, parents }) => [child, ...parents].includes(name));
  return hasRelatives ? entries.filter(({ master }) => master === false) : [];
}

/** The walk of a set without a `subset` block: each query's own rows, then their relatives among the others. */
export function plainItinerary(bound: BoundSet): Itinerary {
  const itinerary = new Itinerary(bound);
  const related = new Map(bound.tables.map((table) => [table.name, relatedEntries(bound, table)]));
  const stage = itinerary.newPhase();
  const started = itinerary.addWhole(stage, (entry, { name }) => !related.get(name)?.includes(entry));
  const downward = withParents(withoutSelf(bound.relationships), (parent) => !isHub(parent)).filter((relationship) =>
    related.get(relationship.child)?.some((entry) => follows(entry, relationship)),
  );
  const down = sweepDown(new Set(downward), new Set(started));
  const up = withParents(bound.relationships, (parent) => Boolean(related.get(parent)?.length));
  itinerary.addPhase({ stage, floor: stage, started, down, up });
  return itinerary;
}

function follows({ followLookups: { only, except } }: Entry, { field }: Relationship): boolean {
  const names = (name: string): boolean => sameName(name, field.name);
  return (only.length === 0 || only.some(names)) && !except.some(names);
}

/** The most rows that a table of related rows may hold, and which come first. */
export function relatedLimit(bound: BoundSet, table: Table): { limit: number; orderBy?: string } | undefined {
  const [first] = bound.block ? [] : relatedEntries(bound, table);
  const limit = table.entries.reduce((sum, { query }) => sum + (query.limit ?? Infinity), 0);
  return first && limit < Infinity ? { limit, orderBy: first.query.orderBy } : undefined;
}

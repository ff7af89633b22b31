import { lockingLookups } from '../../schema/locks.ts';
import { byRank } from '../../schema/rank.ts';
import type { Table } from '../model/table.ts';
import type { Stage } from '../store/stage.ts';
import type { BatchLookups } from '../store/writeQueue.ts';

/**
 * Chooses how the table's rows are grouped into batches. A junction with 1,000 parents on one side and 2 on the other
 * is grouped by the 2, since every batch would otherwise lock both.
 */
export function batchLookupsOf(stage: Stage, table: Table): BatchLookups {
  const locking = lockingLookups(table.describe).map(({ name }) => name);
  const mostShared = locking.length > 1 ? stage.writeQueues.mostSharedLookup(table, locking) : undefined;
  return { locking, groupBy: mostShared ?? locking[0] ?? closestLookup(stage, table) };
}

/** Where no lookup is known to lock, the closest relationship is the likeliest to, as a task's `WhatId` sometimes does. */
function closestLookup(stage: Stage, { describe: child, lookups, set }: Table): string | undefined {
  const edges = lookups.flatMap(({ field, parents }) =>
    stage
      .tablesOf(set)
      .filter(({ describe, rule }) => parents.includes(describe.name) && !rule.readonly)
      .map(({ describe: parent }) => ({ child, field, parent })),
  );
  return edges.sort(byRank)[0]?.field.name;
}

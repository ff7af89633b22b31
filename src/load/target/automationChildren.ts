// Finds the records that triggers, flows and the platform have created under the records of a run, while its rows are
// written, so that no row duplicates such a record. `childrenAfterRun.ts` looks once more when the run ends.

import pMap from 'p-map';
import { chunks } from '../../core/chunks.ts';
import type { Row } from '../../core/row.ts';
import { noneIfUnreadable } from '../../org/faults.ts';
import { allOf, quote } from '../../org/soql.ts';
import { isBookkeeping } from '../../schema/byProducts.ts';
import { fieldOf, type ChildRelationship, type FieldDescribe } from '../../schema/describe.ts';
import type { Table } from '../model/table.ts';
import type { LogRange } from '../store/journal/automationChildren.ts';
import type { Baseline } from '../store/journal/pendingWrites.ts';
import type { CheckContext } from './context.ts';
import { isParentLookup } from './recover/values.ts';

/** Reading this many of the job's own records again costs less than listing any parents in the query. */
const FEW_RECORDS = 500;

/** So many ids keep a query within the length that Salesforce allows. */
const PARENTS_A_QUERY = 3500;
const QUERIES_AT_ONCE = 15;

/** A trigger's records are saved in the same transaction as their parent, but a little later. */
export const TRIGGER_MARGIN_MS = 10_000;

/** The lookups by which the table's rows name their parents. */
export const parentLookupsOf = ({ fields }: Table): FieldDescribe[] => fields.filter(isParentLookup);

/** Whether the job inserted the record, or its automation did. */
export const isNewRecord = ({ journal: { undoLog } }: CheckContext, id: string): boolean =>
  undoLog.wasInserted(id) || undoLog.automationChildren.isUnmatched(id);

type Search = {
  /** From before the run's first write. */
  baseline: Baseline;
  /** The parents are the records of `parentObjects` that the run inserted within this range. */
  range: LogRange;
  parentObjects: string[];
  /** The rows of the table's object whose insert has yet to respond. The org may hold their records already. */
  rowsUnderWay: number;
};

/** Notes the records of the table's object that have appeared under the run's new parents. Says whether it found any. */
export async function findChildrenOfNewParents(
  context: CheckContext,
  table: Table,
  { baseline, range, parentObjects, rowsUnderWay }: Search,
): Promise<boolean> {
  const { org } = context;
  const { undoLog } = context.journal;
  const { automationChildren } = undoLog;
  const object = table.describe.name;
  const lookups = parentLookupsOf(table).map(({ name, referenceTo }) => ({
    name,
    referenceTo: referenceTo.filter((parent) => parentObjects.includes(parent)),
  }));
  const createdByLookup = new Map(
    lookups.map(({ name, referenceTo }) => [name, automationChildren.unmatchedIds(referenceTo)]),
  );
  const createdParents = new Set([...createdByLookup.values()].flat());
  const parentCount = automationChildren.countInserted(range, parentObjects) + createdParents.size;
  if (parentCount === 0) return false;

  const older = new Set(baseline.olderIds);
  const fields = lookups.map(({ name }) => name);
  const isUnderSearchedParent = (record: Row): boolean => {
    const parents = fields.flatMap((field) => record[field] ?? []);
    return (
      parents.some((id) => createdParents.has(id)) || automationChildren.objectsInserted(range, parents).length > 0
    );
  };
  let foundAny = false;
  const note = (records: Row[]): void =>
    undoLog.transaction(() => {
      for (const record of records) {
        if (older.has(record.Id!) || undoLog.has(record.Id!) || !isUnderSearchedParent(record)) continue;
        if (noteUnmatched(context, object, record, fields)) foundAny = true;
      }
    });
  function* parentsByLookup(): Generator<{ name: string; id: string }> {
    for (const { name, referenceTo } of lookups) {
      for (const id of automationChildren.idsInserted(range, referenceTo)) yield { name, id };
      for (const id of createdByLookup.get(name)!) yield { name, id };
    }
  }

  // The baseline leaves out the creator if the job itself sets that field. A trigger does not.
  const byThisUser = fieldOf(table.describe, 'CreatedById') && `CreatedById = ${quote((await org.identity()).userId)}`;
  const where = baseline.trustsCreatedDate ? baseline.condition : allOf(baseline.condition, byThisUser);
  const ownRecords = automationChildren.countInserted(automationChildren.notSearched, [object]) + rowsUnderWay;
  const readsAllNew = baseline.condition && ownRecords < Math.max(FEW_RECORDS, parentCount / 2);
  const read = (underParents?: string): Promise<unknown> =>
    org.read
      .each({ object, fields: ['Id', ...fields], where: allOf(where, underParents) }, note)
      .catch(noneIfUnreadable);
  await (readsAllNew
    ? read()
    : pMap(parentConditions(parentsByLookup()), (condition) => read(condition), { concurrency: QUERIES_AT_ONCE }));
  return foundAny;
}

/** Conditions such as `WhoId IN (…) OR WhatId IN (…)`. One query for all of a table's lookups saves API calls. */
function parentConditions(pairs: Iterable<{ name: string; id: string }>): IteratorObject<string> {
  return chunks(pairs, PARENTS_A_QUERY).map((chunk) =>
    [...Map.groupBy(chunk, ({ name }) => name)]
      .map(([name, parents]) => `${name} IN (${parents.map(({ id }) => quote(id)).join()})`)
      .join(' OR '),
  );
}

/** Offers a record to the rows that share one of its new parents. False if it is the job's own, or known already. */
export function noteUnmatched(context: CheckContext, object: string, record: Row, lookups: string[]): boolean {
  const { undoLog } = context.journal;
  if (undoLog.has(record.Id!)) return false;
  const parents = lookups.flatMap((lookup) => record[lookup] ?? []).filter((id) => isNewRecord(context, id));
  return undoLog.automationChildren.addUnmatched(object, record.Id!, parents);
}

/** The relationships by which automation, or a person, can give a record of these objects a child. */
export async function childLookupsOf({ org }: CheckContext, parentObjects: string[]): Promise<ChildRelationship[]> {
  const objects = await org.catalog.objects();
  const writable = objects.filter(({ queryable, createable, deletable }) => queryable && createable && deletable);
  const names = new Set(writable.map(({ name }) => name).filter((name) => !isBookkeeping(name)));
  const parents = await Promise.all(parentObjects.map((object) => org.catalog.describe(object)));
  return parents.flatMap((parent) => parent?.childRelationships ?? []).filter((child) => names.has(child.childSObject));
}

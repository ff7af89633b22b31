// Finds the records that triggers, flows and the platform created under the records of a run. It looks while rows are
// written, so that no row duplicates such a record, and when the run ends, so that undo can take them too. By the time
// of an undo, the same user's other pipelines may have added children that look the same.

import pMap from 'p-map';
import { chunks } from '../../core/chunks.ts';
import type { Row } from '../../core/row.ts';
import { noneIfUnreadable } from '../../org/faults.ts';
import { allOf, quote } from '../../org/soql.ts';
import { LINK } from '../../plan/files.ts';
import { FEED_ITEM, isBookkeeping, POST_TYPES } from '../../schema/byProducts.ts';
import { fieldOf, sameName, type ChildRelationship, type FieldDescribe } from '../../schema/describe.ts';
import { plannedDeletes } from '../model/plannedSteps.ts';
import { isWritten, type Table } from '../model/table.ts';
import type { RecordChange } from '../model/undo.ts';
import type { LogRange } from '../store/journal/automationChildren.ts';
import type { Baseline } from '../store/journal/pendingWrites.ts';
import type { CheckContext } from './context.ts';
import { saveFingerprints } from './fingerprints.ts';
import { timeLiteral } from './recover/baseline.ts';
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

/**
 * Notes the records of the table's object that have appeared under the parents which the run inserted within `range`.
 * `baseline` is from before the run's first write. Says whether it found any.
 */
export async function findChildrenOfNewParents(
  context: CheckContext,
  table: Table,
  baseline: Baseline,
  range: LogRange,
  isSearchedObject: (parentObject: string) => boolean,
): Promise<boolean> {
  const { org } = context;
  const { undoLog } = context.journal;
  const { automationChildren } = undoLog;
  const object = table.describe.name;
  const lookups = parentLookupsOf(table).map(({ name, referenceTo }) => ({
    name,
    referenceTo: referenceTo.filter(isSearchedObject),
  }));
  const parentObjects = lookups.flatMap(({ referenceTo }) => referenceTo);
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
  const ownRecords = automationChildren.countInserted(automationChildren.notSearched, [object]);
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
function noteUnmatched(context: CheckContext, object: string, record: Row, lookups: string[]): boolean {
  const { undoLog } = context.journal;
  if (undoLog.has(record.Id!)) return false;
  const parents = lookups.flatMap((lookup) => record[lookup] ?? []).filter((id) => isNewRecord(context, id));
  return undoLog.automationChildren.addUnmatched(object, record.Id!, parents);
}

/** When a run inserted its records, by the org's clock, and how many of each object. */
export class InsertTimes {
  static readonly FIELDS = ['CreatedDate', 'SystemModstamp'];
  first?: string;
  last?: string;
  readonly counts = new Map<string, number>();

  add({ object, after }: RecordChange, record: Row): void {
    // An import that sets audit fields gives its records the source's CreatedDate.
    const setsAuditFields = 'CreatedDate' in after || 'CreatedById' in after;
    const time = setsAuditFields ? record.SystemModstamp : record.CreatedDate;
    if (!time) return;
    if (!this.first || time < this.first) this.first = time;
    if (!this.last || time > this.last) this.last = time;
    if (!setsAuditFields) this.counts.set(object, (this.counts.get(object) ?? 0) + 1);
  }
}

/**
 * Notes all the children, and their children, that the running user's inserts caused. For a run that was interrupted,
 * the search comes late, so it takes only records that were last saved along with that run's inserts.
 */
export async function noteAutomationChildren(
  context: CheckContext,
  inserts: InsertTimes,
  ending: 'finished' | 'interrupted',
): Promise<void> {
  const { automationChildren } = context.journal.undoLog;
  if (inserts.first && inserts.last) {
    const user = quote((await context.org.identity()).userId);
    const createdInRun = `CreatedById = ${user} AND CreatedDate >= ${timeLiteral(Date.parse(inserts.first))}`;
    const lastSaved = `LastModifiedDate <= ${timeLiteral(Date.parse(inserts.last) + TRIGGER_MARGIN_MS)}`;
    const where = allOf(createdInRun, `LastModifiedById = ${user}`, ending === 'interrupted' ? lastSaved : undefined);
    // Only a run that has just ended knows that all its own records meet the condition.
    const ownCounts = ending === 'finished' ? inserts.counts : new Map<string, number>();
    const isParent = (id: string): boolean => automationChildren.isNewParent(id) || automationChildren.has(id);
    let parentObjects = automationChildren.newParentObjects();
    while (parentObjects.length > 0) {
      const lookups = Map.groupBy(await childLookupsOf(context, parentObjects), ({ childSObject }) => childSObject);
      // Salesforce lists a file's links only by document or by record.
      lookups.delete(LINK.object);
      const searches = [...lookups].map(async ([object, relationships]) => {
        const search = { object, relationships, where, ownCount: ownCounts.get(object), isParent };
        return (await noteChildren(context, search).catch(noneIfUnreadable)) ? [object] : [];
      });
      parentObjects = (await Promise.all(searches)).flat();
    }
  }
  automationChildren.markSearched();
}

/**
 * A refresh that deletes all tasks may go on to update accounts, whose trigger adds tasks again. Those are noted so that
 * verify does not call them extra. Undo leaves them, because it does not delete their parent.
 */
export async function noteChildrenOfUpdatedRecords(context: CheckContext): Promise<void> {
  const { org, plan, stage } = context;
  const { undoLog } = context.journal;
  const deleted = plannedDeletes(plan).flatMap(({ entries }) => entries.map(({ entry }) => entry.object));
  const where = `CreatedById = ${quote((await org.identity()).userId)}`;
  const updated = new Set(stage.tables.filter(isWritten).map(({ describe }) => describe));
  const reads = [...updated].flatMap((parent) =>
    parent.childRelationships
      .filter(({ childSObject }) => deleted.some((name) => sameName(name, childSObject)))
      .map(({ childSObject: object, field }) => {
        const note = (records: Row[]): void =>
          undoLog.transaction(() => {
            for (const { Id, [field]: parentId } of records) {
              if (stage.deletes.has(Id!) || context.journal.accountsFor(Id!)) continue;
              undoLog.automationChildren.add({ object, id: Id!, parent: parentId!, field, cascades: false });
            }
          });
        const read = { object, fields: ['Id', field], where, preferFewerCalls: true };
        return org.read.byValues(read, field, undoLog.updatedIds(parent.name), note).catch(noneIfUnreadable);
      }),
  );
  await Promise.all(reads);
}

/** The relationships by which automation, or a person, can give a record of these objects a child. */
export async function childLookupsOf({ org }: CheckContext, parentObjects: string[]): Promise<ChildRelationship[]> {
  const objects = await org.catalog.objects();
  const writable = objects.filter(({ queryable, createable, deletable }) => queryable && createable && deletable);
  const names = new Set(writable.map(({ name }) => name).filter((name) => !isBookkeeping(name)));
  const parents = await Promise.all(parentObjects.map((object) => org.catalog.describe(object)));
  return parents.flatMap((parent) => parent?.childRelationships ?? []).filter((child) => names.has(child.childSObject));
}

type Search = {
  object: string;
  relationships: ChildRelationship[];
  where?: string;
  /** How many records of the object the import itself inserted. */
  ownCount?: number;
  isParent: (id: string) => boolean;
};

/** Says whether it found any new child. */
async function noteChildren(
  context: CheckContext,
  { object, relationships, where, ownCount, isParent }: Search,
): Promise<boolean> {
  const { org } = context;
  const { undoLog } = context.journal;
  // Undo knows the feed items that Salesforce generates by their type.
  const isPost = object === FEED_ITEM ? `Type IN (${POST_TYPES.map(quote).join()})` : undefined;
  const query = { object, where: allOf(where, isPost) };
  if (ownCount && (await org.read.count(query)) === ownCount) return false;

  const cascadesFirst = relationships.toSorted((a, b) => Number(b.cascadeDelete) - Number(a.cascadeDelete));
  const fields = [...new Set(relationships.map(({ field }) => field))];
  const found: string[] = [];
  const note = (record: Row): void => {
    const lookup = cascadesFirst.find(({ field }) => record[field] && isParent(record[field]));
    if (!lookup || undoLog.has(record.Id!)) return;
    const { field, cascadeDelete, restrictedDelete } = lookup;
    const cascades = cascadeDelete && !restrictedDelete;
    noteUnmatched(context, object, record, fields);
    if (undoLog.automationChildren.add({ object, id: record.Id!, parent: record[field]!, field, cascades }))
      found.push(record.Id!);
  };
  await org.read.each({ ...query, fields: ['Id', ...fields] }, (records) =>
    undoLog.transaction(() => records.forEach(note)),
  );
  if (found.length > 0) await saveFingerprints(context, object, found);
  return found.length > 0;
}

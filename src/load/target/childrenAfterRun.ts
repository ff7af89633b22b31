// When a run ends, notes all the records that automation has created under the run's records, so that undo can take them
// too. By the time of an undo, the same user's other pipelines may have added children that look the same.

import pMap from 'p-map';
import type { Row } from '../../core/row.ts';
import { noneIfUnreadable } from '../../org/faults.ts';
import { allOf, quote } from '../../org/soql.ts';
import { LINK } from '../../plan/files.ts';
import { FEED_ITEM, POST_TYPES } from '../../schema/byProducts.ts';
import { sameName, type ChildRelationship } from '../../schema/describe.ts';
import { plannedDeletes } from '../model/plannedSteps.ts';
import { isWritten } from '../model/table.ts';
import type { RecordChange } from '../model/undo.ts';
import type { LogRange } from '../store/journal/automationChildren.ts';
import { childLookupsOf, noteUnmatched, TRIGGER_MARGIN_MS } from './automationChildren.ts';
import type { CheckContext } from './context.ts';
import { saveFingerprints } from './fingerprints.ts';
import { timeLiteral } from './recover/baseline.ts';

/** When a run inserted its records, by the org's clock, and how many of each object. */
export class InsertTimes {
  static readonly FIELDS = ['CreatedDate', 'SystemModstamp'];
  first?: string;
  last?: string;
  readonly counts = new Map<string, number>();
  readonly #ofRun: LogRange;

  /** `ofRun` is the run's part of the undo log. */
  constructor(ofRun: LogRange) {
    this.#ofRun = ofRun;
  }

  /** Passes over updates, and the changes of earlier runs. */
  add({ n, object, before, after }: RecordChange, record: Row): void {
    if (before || n <= this.#ofRun.after) return;
    // An import that sets audit fields gives its records the source's CreatedDate.
    const setsAuditFields = 'CreatedDate' in after || 'CreatedById' in after;
    const time = setsAuditFields ? record.SystemModstamp : record.CreatedDate;
    if (!time) return;
    if (!this.first || time < this.first) this.first = time;
    if (!this.last || time > this.last) this.last = time;
    if (!setsAuditFields) this.counts.set(object, (this.counts.get(object) ?? 0) + 1);
  }
}

/** For each object that may hold children of the run's records: how many records the user has created `since` a time. */
export type NewRecordCounts = { since: number; byObject: Map<string, number> };

/**
 * Counts while the snapshot is read, which saves `noteAutomationChildren` a round of requests. Where the org lists
 * automation, it counts nothing: a queued job may still be creating records, so those are looked for as late as possible.
 */
export async function countNewRecords(context: CheckContext, since: number): Promise<NewRecordCounts> {
  const { org, stage, journal } = context;
  const parentObjects = journal.undoLog.automationChildren.newParentObjects();
  const byObject = new Map<string, number>();
  if (parentObjects.length === 0) return { since, byObject };
  // Asked for in any case, the org's list of objects shares an API call with the snapshot.
  const children = await childLookupsByObject(context, parentObjects);
  if (stage.tables.filter(isWritten).some(({ describe }) => stage.mayCreateRecords?.(describe.name)))
    return { since, byObject };
  const where = await createdByUserSince(context, since);
  await pMap(children.keys(), (object) =>
    org.read
      .count(queryFor(object, where))
      .then((count) => byObject.set(object, count))
      .catch(noneIfUnreadable),
  );
  return { since, byObject };
}

/**
 * Notes all the children, and their children, that the running user's inserts caused. A run that has just ended gives
 * its `counts`. For an interrupted one the search comes late, so it takes only records that were last saved along with
 * that run's inserts.
 */
export async function noteAutomationChildren(
  context: CheckContext,
  inserts: InsertTimes,
  counts: NewRecordCounts | 'interrupted',
): Promise<void> {
  const { automationChildren } = context.journal.undoLog;
  if (inserts.first && inserts.last) {
    const first = Date.parse(inserts.first);
    const lastSaved = `LastModifiedDate <= ${timeLiteral(Date.parse(inserts.last) + TRIGGER_MARGIN_MS)}`;
    const where = allOf(await createdByUserSince(context, first), counts === 'interrupted' ? lastSaved : undefined);
    // Only a run that has just ended knows that all its own records meet the condition.
    const ownCount = (object: string): number => (counts === 'interrupted' ? 0 : (inserts.counts.get(object) ?? 0));
    const hasOnlyOwnRecords = (object: string): boolean =>
      counts !== 'interrupted' && counts.since <= first && counts.byObject.get(object) === ownCount(object);
    const isParent = (id: string): boolean => automationChildren.isNewParent(id) || automationChildren.has(id);
    let parentObjects = automationChildren.newParentObjects();
    while (parentObjects.length > 0) {
      const searches = [...(await childLookupsByObject(context, parentObjects))]
        .filter(([object]) => !hasOnlyOwnRecords(object))
        .map(async ([object, relationships]) => {
          const search = { object, relationships, where, ownCount: ownCount(object), isParent };
          return (await noteChildren(context, search).catch(noneIfUnreadable)) ? [object] : [];
        });
      parentObjects = (await Promise.all(searches)).flat();
    }
  }
  automationChildren.markSearched();
}

async function childLookupsByObject(
  context: CheckContext,
  parentObjects: string[],
): Promise<Map<string, ChildRelationship[]>> {
  const lookups = Map.groupBy(await childLookupsOf(context, parentObjects), ({ childSObject }) => childSObject);
  // Salesforce lists a file's links only by document or by record.
  lookups.delete(LINK.object);
  return lookups;
}

async function createdByUserSince({ org }: CheckContext, time: number): Promise<string | undefined> {
  const user = quote((await org.identity()).userId);
  return allOf(`CreatedById = ${user} AND CreatedDate >= ${timeLiteral(time)}`, `LastModifiedById = ${user}`);
}

/** Undo knows the feed items that Salesforce generates by their type, so only posts are looked for. */
function queryFor(object: string, where?: string): { object: string; where?: string } {
  const isPost = object === FEED_ITEM ? `Type IN (${POST_TYPES.map(quote).join()})` : undefined;
  return { object, where: allOf(where, isPost) };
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

type Search = {
  object: string;
  relationships: ChildRelationship[];
  where?: string;
  /** How many records of the object the import itself inserted. */
  ownCount: number;
  isParent: (id: string) => boolean;
};

/** Says whether it found any new child. */
async function noteChildren(
  context: CheckContext,
  { object, relationships, where, ownCount, isParent }: Search,
): Promise<boolean> {
  const { org } = context;
  const { undoLog } = context.journal;
  const query = queryFor(object, where);
  if (ownCount > 0 && (await org.read.count(query)) === ownCount) return false;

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

// Finds the records that triggers, flows and the platform created under the records of a run, so that undo can take
// them too. The search is made when the run ends, because by the time of an undo the same user's other pipelines may
// have added children that look the same.

import type { Row } from '../../core/row.ts';
import { QueryTooHeavyError } from '../../org/errors.ts';
import { isRefusal } from '../../org/faults.ts';
import { allOf, quote } from '../../org/soql.ts';
import { FEED_ITEM, isBookkeeping, POST_TYPES } from '../../schema/byProducts.ts';
import type { ChildRelationship } from '../../schema/describe.ts';
import type { AutomationChild, Change } from '../model/undo.ts';
import type { CheckContext } from './context.ts';
import { saveFingerprints } from './fingerprints.ts';

/** When a run inserted its records, by the org's clock, and how many of each object. */
export class InsertTimes {
  static readonly FIELDS = ['CreatedDate', 'SystemModstamp'];
  first?: string;
  last?: string;
  readonly counts = new Map<string, number>();

  add({ object, after }: Change, record: Row): void {
    // An import that sets audit fields gives its records the source's CreatedDate.
    const setsAuditFields = 'CreatedDate' in after || 'CreatedById' in after;
    const time = setsAuditFields ? record.SystemModstamp : record.CreatedDate;
    if (!time) return;
    if (!this.first || time < this.first) this.first = time;
    if (!this.last || time > this.last) this.last = time;
    if (!setsAuditFields) this.counts.set(object, (this.counts.get(object) ?? 0) + 1);
  }
}

const asSoql = (datetime: string): string => `${datetime.slice(0, 19)}Z`;

/**
 * Notes the children, and their children, that the running user's inserts caused. For a run that was interrupted, the
 * search comes late, so it takes only records that were last saved before that run's last insert.
 */
export async function noteAutomationChildren(
  context: CheckContext,
  inserts: InsertTimes,
  ending: 'finished' | 'interrupted',
): Promise<void> {
  const { automationChildren } = context.journal.undoLog;
  if (inserts.first && inserts.last) {
    const user = quote((await context.org.identity()).userId);
    const createdInRun = `CreatedById = ${user} AND CreatedDate >= ${asSoql(inserts.first)}`;
    const lastSaved = ending === 'interrupted' ? `LastModifiedDate <= ${asSoql(inserts.last)}` : undefined;
    const where = allOf(createdInRun, `LastModifiedById = ${user}`, lastSaved);
    // Only a run that has just ended knows that all its own records meet the condition.
    const ownCounts = ending === 'finished' ? inserts.counts : new Map<string, number>();
    const isParent = (id: string): boolean => automationChildren.isNewParent(id) || automationChildren.has(id);
    let parentObjects = automationChildren.newParentObjects();
    while (parentObjects.length > 0) {
      const lookups = Map.groupBy(await childLookupsOf(context, parentObjects), ({ childSObject }) => childSObject);
      const searches = [...lookups].map(async ([object, relationships]) => {
        const search = { object, relationships, where, ownCount: ownCounts.get(object), isParent };
        return (await noteChildren(context, search).catch(noneIfUnreadable)) ? [object] : [];
      });
      parentObjects = (await Promise.all(searches)).flat();
    }
  }
  automationChildren.markSearched();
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
  const { org, journal } = context;
  // Undo knows the feed items that Salesforce generates by their type.
  const isPost = object === FEED_ITEM ? `Type IN (${POST_TYPES.map(quote).join()})` : undefined;
  const query = { object, where: allOf(where, isPost) };
  if (ownCount && (await org.read.count(query)) === ownCount) return false;

  const cascadesFirst = relationships.toSorted((a, b) => Number(b.cascadeDelete) - Number(a.cascadeDelete));
  const childOf = (record: Row): AutomationChild | undefined => {
    const lookup = cascadesFirst.find(({ field }) => record[field] && isParent(record[field]));
    if (!lookup || journal.undoLog.has(record.Id!)) return undefined;
    const { field, cascadeDelete, restrictedDelete } = lookup;
    return { object, id: record.Id!, parent: record[field]!, field, cascades: cascadeDelete && !restrictedDelete };
  };
  const found: string[] = [];
  const fields = ['Id', ...new Set(relationships.map(({ field }) => field))];
  await org.read.each({ ...query, fields }, (records) =>
    journal.undoLog.transaction(() => {
      for (const child of records.map(childOf)) {
        if (child && journal.undoLog.automationChildren.add(child)) found.push(child.id);
      }
    }),
  );
  if (found.length > 0) await saveFingerprints(context, object, found);
  return found.length > 0;
}

/** Some objects can be queried only with filters or permissions of their own. Their records count as someone else's. */
export function noneIfUnreadable(error: unknown): false {
  if (isRefusal(error) || error instanceof QueryTooHeavyError) return false;
  throw error;
}

// Salesforce may create more records under a new parent than the file has. A recurring event gets all its occurrences,
// although someone had deleted one in the source. Such surplus records are deleted, if they are nobody's work.
import { bundle } from '../../core/messages.ts';
import type { Row } from '../../core/row.ts';
import { isUnreadable } from '../../org/faults.ts';
import { quote } from '../../org/soql.ts';
import { FEED_ITEM, POST_TYPES } from '../../schema/byProducts.ts';
import { fieldOf, namesOf, type ObjectDescribe } from '../../schema/describe.ts';
import { isAutoCreated } from '../../schema/rules.ts';
import { inserts, type Table } from '../model/table.ts';
import { childLookupsOf, TRIGGER_MARGIN_MS } from '../target/automationChildren.ts';
import type { WriteContext } from '../target/context.ts';

const messages = bundle('load.write');

const AUDIT_FIELDS = ['CreatedById', 'CreatedDate', 'LastModifiedById', 'LastModifiedDate'];

/** If the file has no row at all for a parent, its records stay, and undo counts them as the import's. */
export async function deleteSurplusRecords(context: WriteContext, table: Table): Promise<void> {
  const { stage, org, journal, writer, diagnostics } = context;
  const { autoCreation } = table.rule;
  const [lookup] = autoCreation?.reuseBy ?? [];
  if (!autoCreation?.deleteSurplus || !lookup || !table.entry || !inserts(table)) return;
  const object = table.describe.name;
  const fields = ['Id', ...autoCreation.reuseBy!, ...AUDIT_FIELDS.filter((name) => fieldOf(table.describe, name))];
  // The id map has the rows of the sets that a resumed job passes over.
  const isSurplus = (record: Row): boolean =>
    isAutoCreated(table.describe, record) &&
    stage.matches.rowsOf(record.Id!).length === 0 &&
    !journal.accountsFor(record.Id!);
  let found = 0;
  let deleted = 0;
  const deleter = writer.deleter(table.describe, {}, (results) => {
    deleted += results.filter(([, { error }]) => !error).length;
  });
  for (const parents of stage.toWrite.parentsOfAutoCreated(table, lookup, autoCreation.series)) {
    const newParents = parents.filter(({ target }) => journal.undoLog.wasInserted(target));
    const hasRows = new Map(newParents.map((parent) => [parent.target, parent.hasRows]));
    const surplus: Row[] = [];
    await org.read.byValues({ object, fields }, lookup, hasRows.keys(), (records) =>
      journal.transaction(() => {
        for (const record of records.filter(isSurplus)) {
          if (hasRows.get(record[lookup]!)) surplus.push(record);
          else journal.undoLog.noteInsert(object, record.Id!, {});
        }
      }),
    );
    if (surplus.length === 0) continue;
    found += surplus.length;
    await deleter.send(await withoutChildren(context, object, await asCreatedByOrg(context, table, lookup, surplus)));
  }
  table.surplusDeleted = deleted;
  if (deleted > 0) diagnostics.info(messages.getMessage('note.surplusDeleted', [object, deleted]));
  if (found > deleted) diagnostics.info(messages.getMessage('warning.surplusRemains', [object, found - deleted]));
}

/** The ids of the records that were created along with their parent, and have not been edited. */
async function asCreatedByOrg(context: WriteContext, table: Table, lookup: string, records: Row[]): Promise<string[]> {
  const { org, journal } = context;
  const { userId } = await org.identity();
  const parentObject = (await org.catalog.describe(fieldOf(table.describe, lookup)!.referenceTo[0]!))!;
  const timeField = setsAuditFields(context, parentObject) ? 'SystemModstamp' : 'CreatedDate';
  const parentIds = new Set(records.map((record) => record[lookup]!));
  const parents = await org.read.allByValues({ object: parentObject.name, fields: ['Id', timeField] }, 'Id', parentIds);
  const isAsCreated = (record: Row): boolean => {
    const parentId = record[lookup]!;
    const insertedAt = Date.parse(parents.get(parentId)?.[timeField] ?? '');
    const cameWithParent = Date.parse(record.CreatedDate!) <= insertedAt + TRIGGER_MARGIN_MS;
    // This run itself saves a campaign's default status, when it makes another status the default.
    const mayBeSavedByRun =
      !table.rule.autoCreation!.series && journal.undoLog.automationChildren.isNewParent(parentId);
    const isUnedited = record.LastModifiedDate === record.CreatedDate || mayBeSavedByRun;
    return cameWithParent && isUnedited && record.CreatedById === userId && record.LastModifiedById === userId;
  };
  return records.filter(isAsCreated).map(({ Id }) => Id!);
}

/** The CreatedDate of such records is the source's. */
const setsAuditFields = ({ stage }: WriteContext, { name }: ObjectDescribe): boolean =>
  stage.tables.some(({ describe, fields }) => describe.name === name && namesOf(fields).includes('CreatedDate'));

/** Those of the records that have no child, such as a file or a post. None, if a delete could cascade to unreadable ones. */
async function withoutChildren(context: WriteContext, parentObject: string, ids: string[]): Promise<string[]> {
  const childless = new Set(ids);
  const reads = (await childLookupsOf(context, [parentObject])).map(async (relationship) => {
    const { childSObject: object, field, cascadeDelete } = relationship;
    const where = object === FEED_ITEM ? `Type IN (${POST_TYPES.map(quote).join()})` : undefined;
    try {
      await context.org.read.byValues({ object, fields: ['Id', field], where }, field, ids, (children) => {
        for (const child of children) childless.delete(child[field]!);
      });
    } catch (error) {
      if (!isUnreadable(error)) throw error;
      if (cascadeDelete) childless.clear();
    }
  });
  await Promise.all(reads);
  return [...childless];
}

// Which of the children of the import's records are nobody's work, and so are deleted with their parents.

import type { Row } from '../core/row.ts';
import type { Deletion } from '../load/delete/deletion.ts';
import { childLookupsOf } from '../load/target/automationChildren.ts';
import { noneIfUnreadable } from '../org/faults.ts';
import { FEED_ITEM, POST_TYPES } from '../schema/byProducts.ts';
import { fieldOf, type ObjectDescribe } from '../schema/describe.ts';
import { isUndeletable, ruleOf } from '../schema/rules.ts';
import type { UndoContext } from './context.ts';

/** Adds the records that automation created during the import. One that someone has edited since keeps its parent. */
export async function addAutomationChildren(context: UndoContext, deletion: Deletion): Promise<void> {
  const { undoPlan } = context;
  const { deletes } = context.stage;
  const { list } = deletion;
  const objects = new Set<string>();
  for (const { object, id, parent, field, cascades } of context.journal.undoLog.automationChildren.all()) {
    const check = undoPlan.fingerprintCheck(id);
    if (check === 'unknown' || !deletes.has(parent)) continue;
    list.link({ kind: 'lookup', object, child: id, field, parent });
    if (check === 'changed') continue;
    list.add(object, id, { kind: cascades ? 'cascade' : 'undo' });
    list.markByProduct(id);
    objects.add(object);
  }
  await Promise.all([...objects].map((object) => linkReferringRecords(context, deletion, object)));
}

/** Even a plain lookup to a record that automation created shows that someone uses the record. */
async function linkReferringRecords(context: UndoContext, deletion: Deletion, parentObject: string): Promise<void> {
  const { automationChildren } = context.journal.undoLog;
  const lookups = (await childLookupsOf(context, [parentObject])).filter(({ cascadeDelete }) => !cascadeDelete);
  const reads = lookups.map(({ childSObject, field }) => {
    const parents = deletion.list.ids(parentObject, 'all').filter((id) => automationChildren.has(id));
    return deletion.linkLookups(childSObject, [field], parents, field).catch(noneIfUnreadable);
  });
  await Promise.all(reads);
}

/** Marks the cascaded records that Salesforce itself creates, such as feed items and a campaign's member statuses. */
export async function markPlatformRecords(
  context: UndoContext,
  deletion: Deletion,
  importEnded?: string,
): Promise<void> {
  const markObject = async (describe: ObjectDescribe): Promise<void> => {
    const object = describe.name;
    const { autoCreation, alwaysExported = [] } = ruleOf(object);
    if (!autoCreation && object !== FEED_ITEM) return;
    const isPlatformRecord = (row: Row): boolean => {
      if (!autoCreation) return !POST_TYPES.includes(row.Type!);
      if (isUndeletable(object, row)) return true;
      if (importEnded && row.CreatedDate && row.CreatedDate > importEnded) return false;
      const parent = (lookup: string): Row | undefined =>
        row[lookup] ? context.journal.undoLog.changeTo(row[lookup])?.after : undefined;
      return autoCreation.when({ row, parent });
    };
    const wanted = autoCreation ? ['CreatedDate', ...alwaysExported, ...autoCreation.key] : ['Type'];
    const fields = wanted.filter((name) => fieldOf(describe, name));
    await deletion.readListed({ object, fields }, 'cascaded', (record) => {
      if (isPlatformRecord(record) && !context.undoPlan.isKept(record.Id!)) deletion.list.markByProduct(record.Id!);
    });
  };
  await Promise.all((await deletion.objects('cascaded')).map(markObject));
}

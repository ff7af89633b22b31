// The temporary change of one field's value.
import { bundle } from '../../core/messages.ts';
import type { OrgClient } from '../../org/client.ts';
import { errorText, type RowError } from '../../org/writer.ts';
import { fieldOf } from '../../schema/describe.ts';
import type { FieldValueChange } from '../store/journal/temporaryChangeLog.ts';
import type { ChangeHandler, RestoreOutcome } from './temporaryChanges.ts';
import type { TargetWriter } from './writer.ts';

const messages = bundle('load.temporary');

export const fieldValueChanges: ChangeHandler<FieldValueChange> = {
  batchKey: ({ object, field }) => `${object}.${field}`,

  async apply(writer, changes) {
    const errors = await setValues(writer, changes, 'temporary');
    return changes.map(({ id }) => (errors.has(id) ? 'refused' : 'accepted'));
  },

  async restore(writer, changes) {
    const { object, field } = changes[0]!;
    const ids = changes.map(({ id }) => id);
    const records = await writer.org.read.allByValues({ object, fields: ['Id', field] }, 'Id', ids);
    const inPlace = changes.filter(({ id, temporary }) => records.get(id)?.[field] === temporary);
    const errors = await setValues(writer, await withoutDeletedParents(writer.org, inPlace), 'original');
    return changes.map(({ id, original }): RestoreOutcome => {
      const error = errors.get(id);
      if (error && error.code !== 'ENTITY_IS_DELETED') return { error: errorText(error) };
      return records.get(id)?.[field] === original ? 'unchanged' : 'done';
    });
  },

  describe: ({ object, id, field, original }) => messages.getMessage('fieldValue', [object, id, field, original]),
};

/** A lookup whose parent has been deleted, such as a synced quote, is rightly empty. */
async function withoutDeletedParents(org: OrgClient, changes: FieldValueChange[]): Promise<FieldValueChange[]> {
  if (!changes[0]) return [];
  const [object] = fieldOf((await org.catalog.describe(changes[0].object))!, changes[0].field)!.referenceTo;
  if (!object) return changes;
  const parentIds = changes.map(({ original }) => original!);
  const parents = await org.read.allByValues({ object, fields: ['Id'] }, 'Id', parentIds);
  return changes.filter(({ original }) => parents.has(original!));
}

/** Returns the errors by record id. */
async function setValues(
  writer: TargetWriter,
  changes: FieldValueChange[],
  value: 'original' | 'temporary',
): Promise<Map<string, RowError>> {
  const errors = new Map<string, RowError>();
  if (!changes[0]) return errors;
  const describe = (await writer.org.catalog.describe(changes[0].object))!;
  const updater = writer.updater(describe, { passDuplicateAlerts: true }, (results) => {
    for (const [{ id }, { error }] of results) if (error) errors.set(id, error);
  });
  await updater.send(changes.map((change) => ({ id: change.id, record: { [change.field]: change[value] } })));
  return errors;
}

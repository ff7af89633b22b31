// The temporary change of one field's value.
import { bundle } from '../../core/messages.ts';
import type { Row } from '../../core/row.ts';
import type { OrgClient } from '../../org/client.ts';
import { quote } from '../../org/soql.ts';
import type { RowError } from '../../org/writer.ts';
import { fieldOf } from '../../schema/describe.ts';
import type { FieldValueChange } from '../store/journal/temporaryChangeLog.ts';
import type { ChangeHandler, RestoreResult } from './temporaryChanges.ts';
import { errorText } from './errorText.ts';
import type { TargetWriter, Update } from './writer.ts';

const messages = bundle('load.temporary');

export const fieldValueChanges: ChangeHandler<FieldValueChange> = {
  async apply(writer, changes) {
    const errors = await setValues(writer, changes, 'temporary');
    return changes.map((change) => !errors.has(change));
  },

  async restore(writer, changes) {
    const values = await currentValues(writer.org, changes);
    const inPlace = changes.filter((change) => values.get(change) === change.temporary);
    const errors = await setValues(writer, await withoutDeletedParents(writer.org, inPlace), 'original');
    return changes.map((change): RestoreResult => {
      const error = errors.get(change);
      if (error && error.code !== 'ENTITY_IS_DELETED') return { error: errorText(error) };
      return values.get(change) === change.original ? 'original' : 'settled';
    });
  },

  describe: ({ object, id, field, original }) => messages.getMessage('fieldValue', [object, id, field, original]),
};

/** The changes in groups of one field of one object. */
const byField = (changes: FieldValueChange[]): Array<{ object: string; field: string; group: FieldValueChange[] }> =>
  [...Map.groupBy(changes, ({ object, field }) => `${object}.${field}`).values()].map((group) => ({
    object: group[0]!.object,
    field: group[0]!.field,
    group,
  }));

async function readByIds(org: OrgClient, object: string, fields: string[], ids: string[]): Promise<Map<string, Row>> {
  const byId = new Map<string, Row>();
  await org.read.eachIn({ object, fields }, 'Id', ids.map(quote), (records) =>
    records.forEach((record) => byId.set(record.Id!, record)),
  );
  return byId;
}

/** The value is undefined for a record that has been deleted. */
async function currentValues(
  org: OrgClient,
  changes: FieldValueChange[],
): Promise<Map<FieldValueChange, string | null | undefined>> {
  const values = new Map<FieldValueChange, string | null | undefined>();
  for (const { object, field, group } of byField(changes)) {
    const records = await readByIds(
      org,
      object,
      ['Id', field],
      group.map(({ id }) => id),
    );
    for (const change of group) values.set(change, records.get(change.id)?.[field]);
  }
  return values;
}

/** A lookup whose parent has been deleted, such as a synced quote, is rightly empty. */
async function withoutDeletedParents(org: OrgClient, changes: FieldValueChange[]): Promise<FieldValueChange[]> {
  const restorable: FieldValueChange[] = [];
  for (const { object, field, group } of byField(changes)) {
    const [parent] = fieldOf((await org.catalog.describe(object))!, field)!.referenceTo;
    const parents = parent
      ? await readByIds(
          org,
          parent,
          ['Id'],
          group.map(({ original }) => original!),
        )
      : undefined;
    restorable.push(...group.filter(({ original }) => !parents || parents.has(original!)));
  }
  return restorable;
}

async function setValues(
  writer: TargetWriter,
  changes: FieldValueChange[],
  value: 'original' | 'temporary',
): Promise<Map<FieldValueChange, RowError>> {
  const errors = new Map<FieldValueChange, RowError>();
  for (const { object, field, group } of byField(changes)) {
    const describe = (await writer.org.catalog.describe(object))!;
    const updates = group.map((change) => ({ id: change.id, record: { [field]: change[value] }, change }));
    const updater = writer.updater<Update & { change: FieldValueChange }>(
      describe,
      { passDuplicateAlerts: true },
      (results) => {
        for (const [{ change }, { error }] of results) if (error) errors.set(change, error);
      },
    );
    await updater.send(updates);
  }
  return errors;
}

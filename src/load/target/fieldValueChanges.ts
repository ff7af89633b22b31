// The temporary change of one field's value.
import { bundle } from '../../core/messages.ts';
import type { Row } from '../../core/row.ts';
import type { OrgClient } from '../../org/client.ts';
import { quote } from '../../org/soql.ts';
import type { RowError } from '../../org/writer.ts';
import { fieldOf } from '../../schema/describe.ts';
import type { FieldValueChange } from '../store/journal/temporaryChangeLog.ts';
import { deliver, restSize } from './deliver.ts';
import type { ChangeHandler, RestoreResult } from './temporaryChanges.ts';

const messages = bundle('load.temporary');

export const fieldValueChanges: ChangeHandler<FieldValueChange> = {
  async apply(org, changes) {
    const errors = await setValues(org, changes, 'temporary');
    return changes.map((change) => !errors.has(change));
  },

  async restore(org, changes) {
    const values = await currentValues(org, changes);
    const inPlace = changes.filter((change) => values.get(change) === change.temporary);
    const errors = await setValues(org, await withoutDeletedParents(org, inPlace), 'original');
    return changes.map((change): RestoreResult => {
      const error = errors.get(change);
      if (error && error.code !== 'ENTITY_IS_DELETED') return { error: `${error.code}: ${error.message}` };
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
  org: OrgClient,
  changes: FieldValueChange[],
  value: 'original' | 'temporary',
): Promise<Map<FieldValueChange, RowError>> {
  const errors = new Map<FieldValueChange, RowError>();
  for (const { object, field, group } of byField(changes)) {
    const describe = (await org.catalog.describe(object))!;
    const recordOf = (change: FieldValueChange): Row => ({ Id: change.id, [field]: change[value] });
    await deliver(
      {
        size: restSize({}),
        send: (batch) =>
          org.write.update(describe, batch.map(recordOf), { allOrNone: false, passDuplicateAlerts: true }),
        done(results) {
          for (const [change, { error }] of results) if (error) errors.set(change, error);
        },
      },
      group,
    );
  }
  return errors;
}

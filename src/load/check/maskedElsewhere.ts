/**
 * Warns of an import that would add records again which another folder has loaded under another secret. Such a record
 * has a name that a mask invented, and the same unmasked values as its row.
 */
import { bundle } from '../../core/messages.ts';
import type { Row } from '../../core/row.ts';
import { noneIfUnreadable } from '../../org/faults.ts';
import { namesOf, type FieldDescribe } from '../../schema/describe.ts';
import { holdsInventedName } from '../../transform/mask/inventedName.ts';
import { isMaskedBy } from '../../transform/mask/masksByField.ts';
import { usesOwnSecret } from '../../transform/mask/secret.ts';
import { sameValue } from '../model/storedValues.ts';
import { isShifted, type Table } from '../model/table.ts';
import type { CheckContext } from '../target/context.ts';

const messages = bundle('load.check');

const ROWS_COMPARED = 100;
const RECORDS_COMPARED = 2000;

/** Of the new rows that were compared, `found` seem to have a record. */
type Comparison = { object: string; rows: number; found: number };

export async function warnIfMaskedElsewhere(context: CheckContext): Promise<void> {
  const { state, stage, journal, diagnostics } = context;
  if (!usesOwnSecret(state)) return;
  const loadedFirstTime = stage.tables.filter(
    ({ entry, describe }) =>
      entry?.operation === 'Upsert' &&
      !journal.idMap.hasObject(describe.name) &&
      !stage.emptiness.get(describe.name)?.isEmpty,
  );
  const comparisons = await Promise.all(loadedFirstTime.map((table) => compareWithTarget(context, table)));
  const objects = comparisons.filter(({ rows, found }) => found > 0 && found * 2 >= rows).map(({ object }) => object);
  if (objects.length > 0)
    diagnostics.warn(messages.getMessage('warning.maskedElsewhere', [[...new Set(objects)].sort().join(', ')]));
}

async function compareWithTarget({ org, stage }: CheckContext, table: Table): Promise<Comparison> {
  const object = table.describe.name;
  const isMasked = (field: FieldDescribe): boolean => isMaskedBy(table.entry!.masks, table.describe, field);
  const nameFields = table.fields.filter((field) => (field.nameField || field.name === 'LastName') && isMasked(field));
  const hasInventedName = (row: Row): boolean => nameFields.some(({ name }) => holdsInventedName(row[name] ?? ''));
  // If any row has found its record, the target's records were masked as these rows are.
  if (nameFields.length === 0 || stage.totals.withAction(table, 'update', 'keep') > 0)
    return { object, rows: 0, found: 0 };
  const rows = stage.staged
    .fromFile(table)
    .take(ROWS_COMPARED)
    .filter(({ action, data }) => action === 'insert' && hasInventedName(data))
    .map(({ data }) => data)
    .toArray();
  if (rows.length === 0) return { object, rows: 0, found: 0 };

  const compared = table.fields.filter(
    (field) =>
      !/^(id|reference|textarea)$/.test(field.type) && !isShifted(table, field) && rows.some((row) => row[field.name]),
  );
  const select = { object, fields: namesOf(compared), orderBy: 'Id DESC', limit: RECORDS_COMPARED };
  // The import does not depend on this query, so it goes on if the org refuses it.
  const newest = (await org.read.all(select).catch(noneIfUnreadable)) || [];
  const records = new Set(newest.filter(hasInventedName));
  const agrees = (field: FieldDescribe, row: Row, record: Row): boolean =>
    isMasked(field)
      ? Boolean(row[field.name]) === Boolean(record[field.name])
      : !row[field.name] || sameValue(field, row[field.name], record[field.name]);

  let found = 0;
  for (const row of rows) {
    const record = records.values().find((candidate) => compared.every((field) => agrees(field, row, candidate)));
    if (record && records.delete(record)) found++;
  }
  return { object, rows: rows.length, found };
}

import type { FieldDescribe } from '../graph/describe.ts';
import type { Row } from '../org/values.ts';
import { sameValue } from './compare.ts';
import type { Link, StagedRow } from './stage.ts';
import type { Table } from './table.ts';

/** Stands for the id of a parent that is not in the org yet. */
export const NOT_YET = '(new)';

/** What to send now, and the fields that must wait for other rows. */
export type Draft = { record: Row; later: string[] };

const isPending = ({ action }: Link): boolean => action === 'insert' || action === 'adopt';

/** The value that the field should have in the target. Undefined: it is left alone, as an unresolved lookup is. */
export function wanted(table: Table, row: StagedRow, field: FieldDescribe): string | null | undefined {
  if (table.rule.omit?.(field.name, row.data)) return undefined;
  const link = row.links[field.name];
  if (link) return link.state === 'unusable' ? undefined : (link.target ?? (isPending(link) ? NOT_YET : undefined));
  const value = row.data[field.name];
  if (value !== null) return field.type === 'reference' ? undefined : value;
  if (field.type === 'boolean') return 'false';
  const neverEmpty = (!field.nillable && field.defaultedOnCreate) || field.name === 'RecordTypeId';
  return neverEmpty ? undefined : null;
}

const hasDefault = (field: FieldDescribe): boolean =>
  field.defaultedOnCreate ||
  Boolean(field.defaultValue ?? field.defaultValueFormula) ||
  field.picklistValues.some(({ defaultValue }) => defaultValue);

const holdOn = ({ holds }: Table, field: string, value: string | null): Table['holds'][number] | undefined =>
  holds.find((hold) => hold.field === field && value !== null && !hold.unless.includes(value));

export function toInsert(table: Table, row: StagedRow, fallbackOwner?: string): Draft {
  const draft: Draft = { record: {}, later: [] };
  for (const field of table.fields) {
    const { name } = field;
    const value = wanted(table, row, field) ?? (name === 'OwnerId' && row.links[name] ? fallbackOwner : undefined);
    const hold = holdOn(table, name, value ?? null);
    if (hold || row.links[name]?.state === 'deferred') {
      draft.later.push(name);
      if (hold?.initial) draft.record[name] = hold.initial;
    } else if (!field.createable) continue;
    else if (value !== undefined) draft.record[name] = value;
    // An empty value is sent only to keep a default out.
    else if (hasDefault(field) && wanted(table, row, field) === null) draft.record[name] = null;
  }
  return draft;
}

/** The fields in which the matched row differs. A row that Insert made is only ever completed. */
export function toUpdate(table: Table, row: StagedRow): Draft {
  const draft: Draft = { record: {}, later: [] };
  const updates = table.operation !== 'Insert' && !table.entry?.skipExistingRecords;
  const open = row.made ? table.rule.madeByOrg?.update : updates || row.action === 'adopt';
  for (const field of table.fields) {
    if (!field.updateable || !(open || row.later.includes(field.name))) continue;
    const value = wanted(table, row, field);
    if (value === undefined) continue;
    if (sameValue(field, value, row.current?.[field.name]) && !table.entry?.skipRecordsComparison) continue;
    if (holdOn(table, field.name, value) || row.links[field.name]?.state === 'deferred') draft.later.push(field.name);
    else draft.record[field.name] = value;
  }
  return draft;
}

export const isEmpty = (record: Row): boolean => Object.keys(record).length === 0;

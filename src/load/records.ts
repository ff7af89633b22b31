import type { FieldDescribe } from '../schema/describe.ts';
import type { Hold } from '../schema/rule.ts';
import { codeFieldOf } from '../schema/rules.ts';
import type { Row } from '../core/row.ts';
import { sameValue } from './compare.ts';
import type { Link, StagedRow } from './store/stage.ts';
import type { Table } from './model/table.ts';

/** Stands for the id of a parent that is not in the org yet. */
export const NOT_YET = '(new)';

/** What to send now, and the fields that must wait for other rows. */
export type Draft = { record: Row; later: string[] };

const isPending = ({ action }: Link): boolean => action === 'insert' || action === 'adopt';

const NO_ROW: Row = {};

/** Beyond any position that a sibling has. */
const PARKED = 1000;

const namesByTable = new WeakMap<FieldDescribe[], Map<string, { field: FieldDescribe; code?: string }>>();

function fieldsByName({ fields }: Table): Map<string, { field: FieldDescribe; code?: string }> {
  let byName = namesByTable.get(fields);
  if (!byName) {
    byName = new Map(fields.map((field) => [field.name, { field, code: codeFieldOf(field.name) }]));
    namesByTable.set(fields, byName);
  }
  return byName;
}

type Values = Pick<StagedRow, 'data' | 'links' | 'current'>;

/** Whether a rule leaves the field out of this row. */
export function isOmitted(table: Table, row: Values, name: string): boolean {
  if (table.rule.neverUnchecked?.includes(name) && row.data[name] !== 'true') return true;
  const byName = fieldsByName(table);
  const gives = (other: string): boolean => byName.has(other) && Boolean(given(row, byName.get(other)!.field));
  const code = byName.get(name)?.code;
  if (code && gives(code)) return true;
  // An empty code would clear the text beside it.
  if (name.endsWith('Code') && byName.get(name.slice(0, -4))?.code && !gives(name)) return gives(name.slice(0, -4));
  return (
    table.rule.omit?.(name, { row: row.data, gives, current: row.current ?? NO_ROW, exists: Boolean(row.current) }) ??
    false
  );
}

/** The value that the field should have in the target. Undefined: it is left alone, as an unresolved lookup is. */
export const wanted = (table: Table, row: Values, field: FieldDescribe): string | null | undefined =>
  isOmitted(table, row, field.name) ? undefined : given(row, field);

function given(row: Values, field: FieldDescribe): string | null | undefined {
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

const holdOn = ({ holds }: Table, field: string, value: string | null): Hold | undefined =>
  holds.find((hold) => hold.field === field && value !== null && !hold.unless.includes(value));

/** Whether the row, once inserted, will refuse an update of the field. */
export const locksOnInsert = (table: Table, row: Values, name: string): boolean =>
  table.rule.locks?.(name, (other) => {
    const field = fieldsByName(table).get(other)?.field;
    return field && wanted(table, row, field);
  }) ?? false;

/** Whether the matched row refuses an update of the field. */
export const isLocked = ({ rule }: Table, { current }: Values, name: string): boolean =>
  rule.locks?.(name, (other) => current?.[other]) ?? false;

/** Puts a position where no sibling is, until all have moved. */
function park(draft: Draft, field: string, value: string): void {
  draft.record[field] = String(Number(value) + PARKED);
  draft.later.push(field);
}

export function toInsert(table: Table, row: StagedRow, fallbackOwner?: string): Draft {
  const draft: Draft = { record: {}, later: [] };
  for (const field of table.fields) {
    const { name } = field;
    const own = wanted(table, row, field);
    const value = own ?? (name === 'OwnerId' && row.links[name] ? fallbackOwner : undefined);
    const hold = holdOn(table, name, value ?? null);
    const waits = hold ?? (!field.createable && value && (field.type !== 'boolean' || value === 'true'));
    if (row.links[name]?.state === 'deferred' || (waits && !locksOnInsert(table, row, name))) {
      draft.later.push(name);
      if (hold?.initial && field.createable) draft.record[name] = hold.initial;
    } else if (!field.createable) continue;
    else if (value && name === table.rule.position) park(draft, name, value);
    else if (value !== undefined) draft.record[name] = value;
    // An empty value is sent only to keep a default out.
    else if (own === null && hasDefault(field)) draft.record[name] = null;
  }
  if (table.standInType && table.rule.needsType?.when(row.data)) draft.record.RecordTypeId ??= table.standInType;
  return draft;
}

/** The fields that an update may set. A row that Insert made, or has matched before, is only ever completed. */
export function openFields(table: Table, row: StagedRow): FieldDescribe[] {
  const updates = row.action === 'adopt' || (table.operation !== 'Insert' && !table.entry?.skipExistingRecords);
  const open = updates && (!row.made || table.rule.madeByOrg?.update);
  return table.fields.filter(({ updateable, name }) => updateable && (open || row.later.includes(name)));
}

/** The fields in which the matched row differs. */
export function toUpdate(table: Table, row: StagedRow): Draft {
  const draft: Draft = { record: {}, later: [] };
  for (const field of openFields(table, row)) {
    const { name } = field;
    const value = wanted(table, row, field);
    if (value === undefined || isLocked(table, row, name)) continue;
    if (sameValue(field, value, row.current?.[name]) && !table.entry?.skipRecordsComparison) continue;
    const alone = table.holds.some((hold) => hold.alone && hold.field === name);
    if (alone || holdOn(table, name, value) || row.links[name]?.state === 'deferred') draft.later.push(name);
    else if (value && name === table.rule.position) park(draft, name, value);
    else draft.record[name] = value;
  }
  return draft;
}

export const isEmpty = (record: Row): boolean => Object.keys(record).length === 0;

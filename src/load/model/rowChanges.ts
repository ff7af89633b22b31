/** Works out what to send for a row: the values of its insert or update, and the fields that must wait. */
import type { Row } from '../../core/row.ts';
import type { FieldDescribe } from '../../schema/describe.ts';
import { isRequired } from '../../schema/fields.ts';
import type { Deferral } from '../../schema/rule.ts';
import { codeFieldOf } from '../../schema/rules.ts';
import { sameValue, type Value } from './storedValues.ts';
import { isPlaceholder, matchedId, placeholderFor } from './recordId.ts';
import type { Link, StagedRow } from './stagedRow.ts';
import type { Table } from './table.ts';
import { hasTextLinks, namesSetAfter, textSoFar, translatedText } from './textIds.ts';

/** What to send now, and the fields that must wait for other rows. */
export type RowChange = { record: Row; deferredFields: string[] };

type Values = Pick<StagedRow, 'data' | 'links' | 'current'>;

/** Added to a sort order, this gives a position that no sibling has. */
const TEMPORARY_POSITION_OFFSET = 1000;

export function toInsert(table: Table, row: StagedRow, fallbackOwner?: string): RowChange {
  const change: RowChange = { record: {}, deferredFields: [] };
  for (const field of table.fields) {
    const { name } = field;
    const own = valueToWrite(table, row, field);
    const value = own ?? (name === 'OwnerId' && row.links[name] ? fallbackOwner : undefined);
    const deferral = deferralOf(table, name, value);
    const isOnlyUpdateable = !field.createable && value && (field.type !== 'boolean' || value === 'true');
    const mustWait = (deferral ?? isOnlyUpdateable) && !locksOnInsert(table, row, name);
    if (isPlaceholder(value) && hasTextLinks(table, name)) {
      setUnfinishedText(change, table, row, field);
    } else if (mustWait || isPlaceholder(value) || row.links[name]?.state === 'deferred') {
      change.deferredFields.push(name);
      if (deferral?.initial && field.createable) change.record[name] = deferral.initial;
    } else if (field.createable && value !== undefined) {
      setValue(change, table, name, value);
    } else if (field.createable && own === null && hasDefault(field)) {
      // An empty value is sent only to keep a default out.
      change.record[name] = null;
    }
  }
  if (table.substituteRecordType && table.rule.needsType?.when(row.data))
    change.record.RecordTypeId ??= table.substituteRecordType;
  return change;
}

/** The fields in which a matched row differs from its record. */
export function toUpdate(table: Table, row: StagedRow): RowChange {
  const change: RowChange = { record: {}, deferredFields: [] };
  for (const field of fieldsOpenToUpdate(table, row)) {
    const { name } = field;
    const value = valueToWrite(table, row, field);
    if (value === undefined || isLocked(table, row, name)) continue;
    const isLoaded = sameValue(field, value, row.current?.[name]) || table.isChangedByOrg?.(row, field, value);
    if (isLoaded && !table.entry?.skipRecordsComparison) continue;
    const mustWait =
      deferralOf(table, name, value) ?? table.deferrals.some((deferral) => deferral.alone && deferral.field === name);
    if (mustWait || isPlaceholder(value) || row.links[name]?.state === 'deferred') change.deferredFields.push(name);
    else setValue(change, table, name, value);
  }
  return change;
}

/** For a new row whose text names a record that does not exist yet. The text goes in as it is only where it must. */
function setUnfinishedText(change: RowChange, table: Table, row: StagedRow, field: FieldDescribe): void {
  const isDeferred = takesUpdates(table, field) && !locksOnInsert(table, row, field.name);
  if (isDeferred) change.deferredFields.push(field.name);
  // The job may stop before a later set, and the record must not be left without its text.
  const isNeededNow = !isDeferred || isRequired(table.describe, field) || namesSetAfter(table, table.set.number);
  if (isNeededNow && field.createable) change.record[field.name] = textSoFar(row, field.name);
}

export const takesUpdates = ({ describe, rule }: Table, field: FieldDescribe): boolean =>
  field.updateable && describe.updateable && !rule.insertOnly;

export const isEmpty = (record: Row): boolean => Object.keys(record).length === 0;

/** Whether the row's record needs an update, now or once other rows are written. */
export function needsUpdate(table: Table, row: StagedRow): boolean {
  const { record, deferredFields } = toUpdate(table, row);
  return !isEmpty(record) || deferredFields.length > 0;
}

/** Whether the row has a value for the field that its record lacks. */
export function differsIn(table: Table, row: StagedRow, field: FieldDescribe): boolean {
  const value = valueToWrite(table, row, field);
  return value !== undefined && !sameValue(field, value, row.current?.[field.name]);
}

/** The fields that an update may set. A row that is only added just completes a record that the job left unfinished. */
export function fieldsOpenToUpdate(table: Table, row: StagedRow): FieldDescribe[] {
  const onlyAdds = table.operation === 'Insert' || Boolean(table.entry?.skipExistingRecords) || Boolean(row.parentOnly);
  const overwrites = row.action === 'matchAfterParent' || !onlyAdds;
  const takesAll = overwrites && (!row.autoCreated || table.rule.autoCreation?.update);
  return table.fields.filter(({ updateable, name }) => updateable && (takesAll || row.deferredFields.includes(name)));
}

/**
 * The value that the field should have in the target. It is undefined if the field is left alone, as a lookup with no
 * match is, and a placeholder for a parent that does not exist yet, or for text that names such a record.
 */
export const valueToWrite = (table: Table, row: Values, field: FieldDescribe): Value =>
  isOmitted(table, row, field.name) ? undefined : valueInFile(table, row, field);

/** Whether a rule leaves the field out of this row. */
export function isOmitted(table: Table, row: Values, name: string): boolean {
  const { rule } = table;
  if (rule.neverUnchecked?.includes(name) && row.data[name] !== 'true') return true;
  const fields = fieldsByName(table);
  const gives = (other: string): boolean =>
    fields.has(other) && Boolean(valueInFile(table, row, fields.get(other)!.field));
  // Given both BillingState and BillingStateCode, the org goes by the code, even by an empty one.
  const { codeField, textField } = fields.get(name) ?? {};
  if (codeField && gives(codeField)) return true;
  if (textField && !gives(name)) return gives(textField);
  // The rules read no lookup of the record, so they never meet a placeholder.
  return (
    rule.omit?.(name, { row: row.data, gives, current: (row.current ?? {}) as Row, exists: Boolean(row.current) }) ??
    false
  );
}

/** Whether the row, once inserted, will refuse an update of the field. */
export const locksOnInsert = (table: Table, row: Values, name: string): boolean =>
  table.rule.locks?.(name, (other) => {
    const field = fieldsByName(table).get(other)?.field;
    return field && valueToWrite(table, row, field)?.toString();
  }) ?? false;

/** Whether the matched record refuses an update of the field. */
export const isLocked = ({ rule }: Table, { current }: Values, name: string): boolean =>
  rule.locks?.(name, (other) => current?.[other]?.toString()) ?? false;

function valueInFile(table: Table, row: Values, field: FieldDescribe): Value {
  const link = row.links[field.name];
  if (link) return parentId(link);
  const value = row.data[field.name];
  if (value && hasTextLinks(table, field.name)) return translatedText(row, field.name);
  // An id with no link is the source's, and means nothing in the target.
  if (value !== null) return field.type === 'reference' ? undefined : value;
  if (field.type === 'boolean') return 'false';
  const isNeverEmpty = (!field.nillable && field.defaultedOnCreate) || field.name === 'RecordTypeId';
  return isNeverEmpty ? undefined : null;
}

function parentId(link: Link): Value {
  if (link.state === 'unusable') return undefined;
  const willExist = link.action === 'insert' || link.action === 'matchAfterParent';
  return matchedId(link) ?? (willExist ? placeholderFor(link.parent) : undefined);
}

/** No two siblings may share a sort order, even for a moment. So each goes to a free position until all have moved. */
function setValue(change: RowChange, { rule }: Table, name: string, value: string | null): void {
  const isPosition = value !== null && name === rule.position;
  change.record[name] = isPosition ? String(Number(value) + TEMPORARY_POSITION_OFFSET) : value;
  if (isPosition) change.deferredFields.push(name);
}

const hasDefault = (field: FieldDescribe): boolean =>
  field.defaultedOnCreate ||
  Boolean(field.defaultValue ?? field.defaultValueFormula) ||
  field.picklistValues.some(({ defaultValue }) => defaultValue);

const deferralOf = ({ deferrals }: Table, field: string, value: Value): Deferral | undefined =>
  value
    ? deferrals.find((deferral) => deferral.field === field && !deferral.unless.includes(String(value)))
    : undefined;

/** `codeField` is BillingStateCode for BillingState, and `textField` the reverse. */
type NamedField = { field: FieldDescribe; codeField?: string; textField?: string };

/** Every cell of every row passes through `isOmitted`, so a table's fields are indexed once. */
const fieldIndexes = new WeakMap<FieldDescribe[], Map<string, NamedField>>();

function fieldsByName({ fields }: Table): Map<string, NamedField> {
  const known = fieldIndexes.get(fields);
  if (known) return known;
  const textFields = new Map(fields.map(({ name }) => [codeFieldOf(name), name]));
  const index = new Map<string, NamedField>();
  for (const field of fields)
    index.set(field.name, { field, codeField: codeFieldOf(field.name), textField: textFields.get(field.name) });
  fieldIndexes.set(fields, index);
  return index;
}

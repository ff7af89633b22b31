/** Tells by their other values that a row and a record only share a name. docs/matching.md has examples. */
import { fieldOf, type FieldDescribe } from '../../schema/describe.ts';
import { isRequired } from '../../schema/fields.ts';
import { isRestamped } from '../../schema/rules.ts';
import { isMaskedBy } from '../../transform/mask/masksByField.ts';
import type { TargetRecord } from '../model/recordId.ts';
import { valueToWrite } from '../model/rowChanges.ts';
import type { StagedRow } from '../model/stagedRow.ts';
import { asStored, containsValue } from '../model/storedValues.ts';
import { isReferenceData, isShifted, type Table } from '../model/table.ts';
import { defaultValueOf, isChoice, isSetupLookup } from './byValues/profile.ts';

/** The fields, apart from the name, by how a row and a record compare in them. Text that has been added to is in none. */
type Comparison = { same: FieldDescribe[]; different: FieldDescribe[]; onlyInRecord: FieldDescribe[] };

/** Such fields of a case say who sent it, and so are the same in all the cases of one contact. */
const SENDER_FIELDS = ['SuppliedName', 'SuppliedEmail', 'SuppliedPhone', 'SuppliedCompany'];
const LONGEST_SHORT_TEXT = 255;

/**
 * One account has many tasks named "Call". A record with a description of its own is another one if a second value
 * differs too, and no telling value is the same. One difference alone is more likely an edit of the row's own record.
 */
export function sharesOnlySubject(table: Table, row: StagedRow, record: TargetRecord): boolean {
  const { same, different, onlyInRecord } = compare(table, row, record, 'Subject');
  if (same.some((field) => !isChoice(field) && !SENDER_FIELDS.includes(field.name))) return false;
  if (different.some(isFreeText)) return different.length > 1;
  // People write their notes into an empty description when they close a task or case, so a status proves nothing here.
  return onlyInRecord.some(isFreeText) && !different.every(isChoice);
}

/** Whether the rows are reference data whose key is just a name, with no code and no required parent. */
export function isKnownByNameAlone(table: Table): boolean {
  const { describe, keys } = table;
  const isNameOrOptionalLookup = (path: string): boolean => {
    const field = fieldOf(describe, path);
    if (!field || field.unique || field.externalId) return false;
    return field.nameField || (field.type === 'reference' && !isRequired(describe, field));
  };
  const key = keys.at(-1) ?? [];
  return isReferenceData(table) && key.includes('Name') && key.every(isNameOrOptionalLookup);
}

/**
 * For a table that `isKnownByNameAlone`. Two addresses named "Home" with another street and city are two addresses.
 * Descriptions, prices and picklists go out of date in a sandbox, so a product that differs in those is still the same.
 */
export function sharesOnlyName(table: Table, row: StagedRow, record: TargetRecord): boolean {
  const { same, different } = compare(table, row, record, 'Name');
  const contradicting = different.filter((field) => isShortText(field) && !isMasked(table, field));
  return contradicting.length > 1 && contradicting.length > same.filter((field) => !isChoice(field)).length;
}

const isShortText = ({ type, length, name }: FieldDescribe): boolean =>
  (type === 'string' || type === 'textarea') && length <= LONGEST_SHORT_TEXT && !/description/i.test(name);

/** A masked value differs from the target's, whichever record that is. */
const isMasked = ({ entry, describe }: Table, field: FieldDescribe): boolean =>
  isMaskedBy(entry?.masks ?? [], describe, field);

const isFreeText = ({ type }: FieldDescribe): boolean => type === 'textarea';

function compare(table: Table, row: StagedRow, record: TargetRecord, nameField: string): Comparison {
  const comparison: Comparison = { same: [], different: [], onlyInRecord: [] };
  for (const field of table.fields) {
    const isComparable = field.type !== 'encryptedstring' && !isRestamped(field.name) && !isShifted(table, field);
    const value = valueToWrite(table, row, field);
    if (field.name === nameField || isSetupLookup(field) || !isComparable || value === undefined) continue;
    const ours = asStored(field, value);
    const theirs = asStored(field, record[field.name]);
    if (theirs === null) continue;
    if (ours === null) comparison.onlyInRecord.push(field);
    else if (ours === theirs) {
      if (ours !== defaultValueOf(field)) comparison.same.push(field);
    } else if (!containsValue(field, ours, theirs) && !containsValue(field, theirs, ours)) {
      comparison.different.push(field);
    }
  }
  return comparison;
}

/** Tells by their other values that a row and a record only share a name. docs/matching.md has examples. */
import type { FieldDescribe } from '../../schema/describe.ts';
import type { TargetRecord } from '../model/recordId.ts';
import { valueToWrite } from '../model/rowChanges.ts';
import type { StagedRow } from '../model/stagedRow.ts';
import { asStored, containsValue } from '../model/storedValues.ts';
import { isShifted, type Table } from '../model/table.ts';
import { isRestamped } from '../../schema/rules.ts';
import { defaultValueOf, isChoice, isSetupLookup } from './byValues/profile.ts';

/** The fields, apart from the name, by how a row and a record compare in them. Text that has been added to is in none. */
type Comparison = { same: FieldDescribe[]; different: FieldDescribe[]; onlyInRecord: FieldDescribe[] };

/** Such fields of a case say who sent it, and so are the same in all the cases of one contact. */
const SENDER_FIELDS = ['SuppliedName', 'SuppliedEmail', 'SuppliedPhone', 'SuppliedCompany'];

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

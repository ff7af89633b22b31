// Tests for the values that the target's describe shows it will reject or ignore.
import { isNumeric } from '../../core/numbers.ts';
import { selectedInTarget } from '../../plan/bind.ts';
import { fieldOf, holdsText, type FieldDescribe, type ObjectDescribe } from '../../schema/describe.ts';
import { isEncryptedText } from '../../schema/encryptedText.ts';
import { isRequired } from '../../schema/fields.ts';
import { codeFieldOf } from '../../schema/rules.ts';
import type { Table } from '../model/table.ts';

export type FieldCheck = {
  /** The key of the warning. */
  warning: string;
  field: FieldDescribe;
  fails: (value: string | null) => boolean;
  /** What the warning says besides the field, the count and the place. */
  detail?: (firstValue: string | null) => string | number | null;
};

export function fieldChecksOf({ entry, describe, fields }: Table): FieldCheck[] {
  const checks = fields.flatMap((field) => [
    requiredCheck(describe, field),
    lengthCheck(field),
    picklistCheck(field),
    digitsCheck(field),
    stateOrCountryCheck(describe, field),
  ]);
  const selected = entry ? selectedInTarget(entry, describe) : [];
  return [...checks, ...selected.map(readOnlyCheck)].filter((check) => check !== undefined);
}

function requiredCheck(describe: ObjectDescribe, field: FieldDescribe): FieldCheck | undefined {
  if (!isRequired(describe, field) || field.type === 'reference') return undefined;
  return { warning: 'warning.requiredValueEmpty', field, fails: (value) => value === null };
}

function lengthCheck(field: FieldDescribe): FieldCheck | undefined {
  if (!(holdsText(field) || isEncryptedText(field)) || field.length === 0) return undefined;
  // Salesforce counts characters after trimming. The first test only spares most values that work.
  const fails = (value: string | null): boolean =>
    value !== null && value.length > field.length && [...value.trim()].length > field.length;
  return { warning: 'warning.tooLong', field, fails, detail: () => field.length };
}

function picklistCheck(field: FieldDescribe): FieldCheck | undefined {
  if (!field.restrictedPicklist || field.picklistValues.length === 0) return undefined;
  const allowed = new Set(field.picklistValues.filter(({ active }) => active).map(({ value }) => value.toLowerCase()));
  const choicesIn = (value: string): string[] => (field.type === 'multipicklist' ? value.split(';') : [value]);
  const fails = (value: string | null): boolean =>
    value !== null && choicesIn(value).some((choice) => !allowed.has(choice.trim().toLowerCase()));
  return { warning: 'warning.picklistValueLacking', field, fails, detail: (value) => value };
}

/** Only for custom fields, since standard ones can hold more than their describe says. */
function digitsCheck(field: FieldDescribe): FieldCheck | undefined {
  const digits = field.precision - field.scale;
  if (!field.custom || !isNumeric(field.type) || !(digits > 0)) return undefined;
  const fails = (value: string | null): boolean => (value?.match(/\d+/)?.[0].length ?? 0) > digits;
  return { warning: 'warning.tooManyDigits', field, fails, detail: () => digits };
}

/** With state and country picklists, `BillingState` takes only the labels of `BillingStateCode`. */
function stateOrCountryCheck(describe: ObjectDescribe, field: FieldDescribe): FieldCheck | undefined {
  const codeField = codeFieldOf(field.name);
  const places = codeField ? fieldOf(describe, codeField)?.picklistValues : undefined;
  if (!places?.some(({ label, value }) => label && label !== value)) return undefined;
  const names = new Set(places.filter(({ active }) => active).map(({ label }) => label?.toLowerCase()));
  const fails = (value: string | null): boolean => value !== null && !names.has(value.trim().toLowerCase());
  return { warning: 'warning.placeUnknown', field, fails, detail: (value) => value };
}

/** A custom field that nothing calculates is read-only because the user lacks the right to write it. */
function readOnlyCheck(field: FieldDescribe): FieldCheck | undefined {
  if (!field.custom || field.createable || field.updateable || field.calculated || field.autoNumber) return undefined;
  return { warning: 'warning.readOnly', field, fails: (value) => value !== null && value !== 'false' };
}

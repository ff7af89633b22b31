import { fieldOf, type FieldDescribe } from '../../schema/describe.ts';
import { isRequired, selectedFields } from '../../schema/fields.ts';
import { codeFieldOf, storageBytes } from '../../schema/rules.ts';
import { bundle } from '../../core/messages.ts';
import { isNumeric } from '../../core/numbers.ts';
import type { Row } from '../../core/row.ts';
import { sameValue } from '../compare.ts';
import { isLocked, isOmitted, openFields, toUpdate, wanted } from '../records.ts';
import type { Run } from '../run.ts';
import type { Action } from '../store/stage.ts';
import { inserts, isWritten, mayBeInserted, placeOf, type Table } from '../model/table.ts';

const messages = bundle('load.check');

const TEXT_TYPES = new Set(['string', 'textarea', 'email', 'phone', 'url', 'encryptedstring']);

/** `detail` is what the warning says besides the field, the count and the place. */
type Fault = {
  warning: string;
  field: FieldDescribe;
  test: (value: string | null) => boolean;
  detail?: (value: string | null) => string | number | null;
};

/** Finds what the target would reject or lacks, and returns the storage that the table's new rows take. */
export function checkValues(run: Run, table: Table): number {
  if (!isWritten(table)) return 0;
  const { stage, diagnostics } = run;
  const { describe, rule } = table;
  const faults = [...table.fields.flatMap((field) => faultsOf(table, field)), ...readOnlyFaults(table)];
  const hits = new Map<Fault, { count: number; line: number; value: string | null }>();
  const feature = rule.needsFeature && !fieldOf(describe, rule.needsFeature.field) ? rule.needsFeature : undefined;
  let first: Row | undefined;
  let needFeature = 0;
  let bytes = 0;
  const inspect = (values: Row, n: number, line: number): void => {
    for (const fault of faults) {
      const value = values[fault.field.name];
      if (value === undefined || !fault.test(value) || isOmitted(table, stage.row(n), fault.field.name)) continue;
      const hit = hits.get(fault) ?? { count: 0, line, value };
      hits.set(fault, { ...hit, count: hit.count + 1 });
    }
  };
  const fresh =
    'SELECT n, line, action, data FROM rows JOIN content USING (n) WHERE tableId = ? AND target IS NULL AND placeholder IS NULL AND NOT filtered';
  type Fresh = { n: number; line: number; action: Action; data: string };
  for (const { n, line, action, data } of inserts(table) ? stage.db.iterate<Fresh>(fresh, table.id) : []) {
    const row = stage.dataOf(table, { line, data });
    if (feature?.when(row, (first ??= row))) needFeature++;
    if (action === 'none') continue;
    inspect(row, n, line);
    bytes += storageBytes(describe.name, row);
  }
  stage.each(table, "r.action = 'update'", (row) => inspect(toUpdate(table, row).record, row.n, row.line));

  for (const [{ warning, field, detail }, { count, line, value }] of hits) {
    const details = detail ? [detail(value)] : [];
    diagnostics.warn(
      messages.getMessage(warning, [`${describe.name}.${field.name}`, count, ...details, table.path, line]),
    );
  }
  checkRuleLosses(run, table);
  if (feature && needFeature > 0)
    diagnostics.error(messages.createError('error.featureLacking', [placeOf(table), needFeature, feature.feature]));
  const unsupplied = describe.fields.filter(
    (field) => isRequired(describe, field) && !field.autoNumber && !table.fields.includes(field),
  );
  if (unsupplied.length > 0 && stage.count(table, mayBeInserted(table)) > 0) {
    diagnostics.error(
      messages.createError('error.requiredFieldMissing', [
        placeOf(table),
        unsupplied.map(({ name }) => name).join(', '),
      ]),
    );
  }
  return bytes;
}

/** Counts the rows that a rule keeps from being as the file has them. */
function checkRuleLosses({ stage, diagnostics }: Run, table: Table): void {
  const { warnIfOmitted, locks } = table.rule;
  if (warnIfOmitted && table.fields.some(({ name }) => name === warnIfOmitted.field)) {
    let count = 0;
    stage.each(table, `r.action = 'insert' AND c.data ->> '${warnIfOmitted.field}' = 'true'`, (row) => {
      if (isOmitted(table, row, warnIfOmitted.field)) count++;
    });
    if (count > 0) diagnostics.warn(messages.getMessage(warnIfOmitted.warning, [placeOf(table), count]));
  }
  for (const { name } of table.fields.filter((field) => table.rule.neverUnchecked?.includes(field.name))) {
    let count = 0;
    stage.each(table, 'r.target IS NOT NULL AND NOT r.filtered', (row) => {
      const isUnchecked = row.current?.[name] === 'true' && isOmitted(table, row, name);
      if (isUnchecked && openFields(table, row).some((field) => field.name === name)) count++;
    });
    if (count > 0) diagnostics.warn(messages.getMessage('warning.neverUnchecked', [placeOf(table), name, count]));
  }
  if (!locks) return;
  const locked = { count: 0, example: '' };
  stage.each(table, 'r.target IS NOT NULL AND NOT r.filtered', (row) => {
    const field = openFields(table, row).find((open) => {
      const value = isLocked(table, row, open.name) ? wanted(table, row, open) : undefined;
      return value !== undefined && !sameValue(open, value, row.current?.[open.name]);
    });
    if (field) Object.assign(locked, { count: locked.count + 1, example: field.name });
  });
  if (locked.count > 0)
    diagnostics.warn(messages.getMessage('warning.locked', [placeOf(table), locked.count, locked.example]));
}

/** A custom field that nothing calculates is read-only because the user lacks the right to write it. */
const readOnlyFaults = ({ entry, describe }: Table): Fault[] =>
  (entry ? selectedFields(entry, describe).fields : [])
    .filter((field) => field.custom && !(field.createable || field.updateable || field.calculated || field.autoNumber))
    .map((field) => ({ warning: 'warning.readOnly', field, test: (value) => value !== null && value !== 'false' }));

function faultsOf({ describe }: Table, field: FieldDescribe): Fault[] {
  const faults: Fault[] = [];
  if (isRequired(describe, field) && field.type !== 'reference') {
    faults.push({ warning: 'warning.requiredValueEmpty', field, test: (value) => value === null });
  }
  if (TEXT_TYPES.has(field.type) && field.length > 0) {
    const test = (value: string | null): boolean =>
      value !== null && value.length > field.length && [...value.trim()].length > field.length;
    faults.push({ warning: 'warning.tooLong', field, test, detail: () => field.length });
  }
  if (field.restrictedPicklist && field.picklistValues.length > 0) {
    const allowed = new Set(
      field.picklistValues.filter(({ active }) => active).map(({ value }) => value.toLowerCase()),
    );
    const choices = (value: string): string[] => (field.type === 'multipicklist' ? value.split(';') : [value]);
    const test = (value: string | null): boolean =>
      value !== null && choices(value).some((choice) => !allowed.has(choice.trim().toLowerCase()));
    faults.push({ warning: 'warning.picklistValueLacking', field, test, detail: (value) => value });
  }
  const digits = field.precision - field.scale;
  // Standard fields can hold more than their describe says.
  if (field.custom && isNumeric(field.type) && digits > 0) {
    const test = (value: string | null): boolean => (/\d+/.exec(value ?? '')?.[0].length ?? 0) > digits;
    faults.push({ warning: 'warning.tooManyDigits', field, test, detail: () => digits });
  }
  const places = fieldOf(describe, codeFieldOf(field.name) ?? '')?.picklistValues ?? [];
  if (places.some(({ label, value }) => label && label !== value)) {
    const names = new Set(places.filter(({ active }) => active).map(({ label }) => label?.toLowerCase()));
    const test = (value: string | null): boolean => value !== null && !names.has(value.trim().toLowerCase());
    faults.push({ warning: 'warning.placeUnknown', field, test, detail: (value) => value });
  }
  return faults;
}

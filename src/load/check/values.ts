import { fieldOf, type FieldDescribe } from '../../graph/describe.ts';
import { isRequired } from '../../graph/fields.ts';
import { storageBytes } from '../../graph/rules.ts';
import { bundle } from '../../messages.ts';
import type { Row } from '../../org/values.ts';
import { toUpdate } from '../records.ts';
import type { Run } from '../run.ts';
import { isWritten, placeOf, type Table } from '../table.ts';

const messages = bundle('load');

const TEXT_TYPES = new Set(['string', 'textarea', 'email', 'phone', 'url', 'encryptedstring']);

type Fault = { warning: string; field: FieldDescribe; test: (value: string | null) => boolean };

/** Finds what the target would reject or lacks, and returns the storage that the table's new rows take. */
export function checkValues({ stage, findings }: Run, table: Table): number {
  if (!isWritten(table)) return 0;
  const { describe, rule } = table;
  const faults = table.fields.flatMap((field) => faultsOf(table, field));
  const hits = new Map<Fault, { count: number; line: number; value: string | null }>();
  const feature = rule.needsFeature && !fieldOf(describe, rule.needsFeature.field) ? rule.needsFeature : undefined;
  let needFeature = 0;
  let bytes = 0;
  const inspect = (values: Row, data: Row, line: number): void => {
    for (const fault of faults) {
      const value = values[fault.field.name];
      if (value === undefined || !fault.test(value) || rule.omit?.(fault.field.name, data)) continue;
      const hit = hits.get(fault) ?? { count: 0, line, value };
      hits.set(fault, { ...hit, count: hit.count + 1 });
    }
  };
  const fresh =
    "SELECT line, data FROM rows JOIN content USING (n) WHERE tableId = ? AND action IN ('insert', 'adopt')";
  for (const { line, data } of stage.db.iterate<{ line: number; data: string }>(fresh, table.id)) {
    const row = JSON.parse(data) as Row;
    inspect(row, row, line);
    bytes += storageBytes(describe.name, row);
    if (feature?.when(row)) needFeature++;
  }
  stage.each(table, "r.action = 'update'", (row) => inspect(toUpdate(table, row).record, row.data, row.line));

  for (const [{ warning, field }, { count, line, value }] of hits) {
    const detail =
      warning === 'warning.tooLong' ? field.length : warning === 'warning.picklistValueLacking' ? value : undefined;
    findings.warn(
      messages.getMessage(warning, [
        `${describe.name}.${field.name}`,
        count,
        ...(detail ? [detail] : []),
        table.path,
        line,
      ]),
    );
  }
  if (feature && needFeature > 0)
    findings.problem(messages.createError('error.featureLacking', [placeOf(table), needFeature, feature.feature]));
  const unsupplied = describe.fields.filter(
    (field) => isRequired(describe, field) && !field.autoNumber && !table.fields.includes(field),
  );
  if (unsupplied.length > 0 && stage.count(table, "r.action = 'insert'") > 0) {
    findings.problem(
      messages.createError('error.requiredFieldMissing', [
        placeOf(table),
        unsupplied.map(({ name }) => name).join(', '),
      ]),
    );
  }
  return bytes;
}

function faultsOf({ describe }: Table, field: FieldDescribe): Fault[] {
  const faults: Fault[] = [];
  if (isRequired(describe, field) && field.type !== 'reference') {
    faults.push({ warning: 'warning.requiredValueEmpty', field, test: (value) => value === null });
  }
  if (TEXT_TYPES.has(field.type) && field.length > 0) {
    const test = (value: string | null): boolean =>
      value !== null && value.length > field.length && [...value.trim()].length > field.length;
    faults.push({ warning: 'warning.tooLong', field, test });
  }
  if (field.restrictedPicklist && field.picklistValues.length > 0) {
    const allowed = new Set(
      field.picklistValues.filter(({ active }) => active).map(({ value }) => value.toLowerCase()),
    );
    const choices = (value: string): string[] => (field.type === 'multipicklist' ? value.split(';') : [value]);
    const test = (value: string | null): boolean =>
      value !== null && choices(value).some((choice) => !allowed.has(choice.trim().toLowerCase()));
    faults.push({ warning: 'warning.picklistValueLacking', field, test });
  }
  return faults;
}

import { bundle } from '../../core/messages.ts';
import type { Row } from '../../core/row.ts';
import { fieldOf } from '../../schema/describe.ts';
import { isRequired } from '../../schema/fields.ts';
import { storageBytes } from '../../schema/rules.ts';
import { whereRows } from '../match/whereRows.ts';
import type { Action } from '../model/stagedRow.ts';
import { inserts, isWritten, placeOf, type Table } from '../model/table.ts';
import { isOmitted, toUpdate } from '../model/rowChanges.ts';
import type { CheckContext } from '../target/context.ts';
import { fieldChecksOf, type FieldCheck } from './fieldChecks.ts';
import { warnOfUnsentValues } from './unsentValues.ts';

const messages = bundle('load.check');

/** Reports the values that the target would reject, and returns the storage that the table's new records take. */
export function checkValues(context: CheckContext, table: Table): number {
  if (!isWritten(table)) return 0;
  const { stage, diagnostics } = context;
  const checks = fieldChecksOf(table);
  const failures = new Map<FieldCheck, { count: number; firstLine: number; firstValue: string | null }>();
  const checkRow = ({ n, line }: { n: number; line: number }, values: Row): void => {
    for (const check of checks) {
      const value = values[check.field.name];
      if (value === undefined || !check.fails(value)) continue;
      if (isOmitted(table, stage.staged.get(n), check.field.name)) continue;
      const failure = failures.get(check) ?? { count: 0, firstLine: line, firstValue: value };
      failure.count++;
      failures.set(check, failure);
    }
  };

  const lackedFeature = lackedFeatureOf(table);
  let needingFeature = 0;
  let firstRow: Row | undefined;
  let bytes = 0;
  for (const row of inserts(table) ? stage.toWrite.unmatched(table) : []) {
    firstRow ??= row.cells;
    if (lackedFeature?.when(row.cells, firstRow)) needingFeature++;
    if (row.action === 'none') continue;
    checkRow(row, row.cells);
    bytes += storageBytes(table.describe.name, row.cells);
  }
  for (const row of stage.actions.rowsWith(table, ['update'])) checkRow(row, toUpdate(table, row).record);

  for (const [{ warning, field, detail }, { count, firstLine, firstValue }] of failures) {
    const details = detail ? [detail(firstValue)] : [];
    const tokens = [`${table.describe.name}.${field.name}`, count, ...details, whereRows(context, table, firstLine)];
    diagnostics.warn(messages.getMessage(warning, tokens));
  }
  warnOfUnsentValues(context, table);
  warnOfDoubledAmounts(context, table);
  if (needingFeature > 0) {
    const tokens = [placeOf(table), needingFeature, lackedFeature!.feature];
    diagnostics.error(messages.createError('error.featureLacking', tokens));
  }
  checkRequiredFields(context, table);
  return bytes;
}

function warnOfDoubledAmounts({ stage, diagnostics }: CheckContext, table: Table): void {
  const { warnIfInserted } = table.rule;
  if (!warnIfInserted) return;
  const count = stage.totals.withAction(table, 'insert');
  if (count > 0) diagnostics.warn(messages.getMessage(warnIfInserted, [placeOf(table), count]));
}

/** A feature that the target lacks and some of the object's records need, such as person accounts. */
const lackedFeatureOf = ({ describe, rule: { needsFeature } }: Table): Table['rule']['needsFeature'] =>
  needsFeature && !fieldOf(describe, needsFeature.field) ? needsFeature : undefined;

/** Refuses inserts for which the file has no column of a required field. */
function checkRequiredFields({ stage, diagnostics }: CheckContext, table: Table): void {
  const { describe, rule } = table;
  const missing = describe.fields
    .filter((field) => isRequired(describe, field) && !field.autoNumber && !table.fields.includes(field))
    .map(({ name }) => name);
  const mayInsert: Action[] = rule.autoCreation?.orInsert ? ['insert', 'matchAfterParent'] : ['insert'];
  if (missing.length > 0 && stage.totals.withAction(table, ...mayInsert) > 0)
    diagnostics.error(messages.createError('error.requiredFieldMissing', [placeOf(table), missing.join(', ')]));
}

import { bundle } from '../../core/messages.ts';
import type { StagedRow } from '../model/stagedRow.ts';
import { isShifted, placeOf, type Table } from '../model/table.ts';
import { differsIn, fieldsOpenToUpdate, isLocked, isOmitted } from '../model/rowChanges.ts';
import type { CheckContext } from '../target/context.ts';

const messages = bundle('load.check');

const countOf = (rows: IteratorObject<unknown>): number => rows.reduce<number>((count) => count + 1, 0);

/** Warns of the values that a rule of a standard object keeps from being sent, so that a record will differ from its row. */
export function warnOfUnsentValues({ stage, diagnostics }: CheckContext, table: Table): void {
  const { warnIfOmitted, neverUnchecked = [], locks } = table.rule;
  const isInFile = (field: string): boolean => table.fields.some(({ name }) => name === field);
  const matchedRows = (): IteratorObject<StagedRow> => stage.actions.rowsWith(table, ['keep', 'update']);

  // For example, a converted lead that can only be loaded as an open one.
  if (warnIfOmitted && isInFile(warnIfOmitted.field)) {
    const { field, warning } = warnIfOmitted;
    const inserts = stage.toWrite.insertsWithCheckbox(table, field);
    const count = countOf(inserts.filter((row) => isOmitted(table, row, field)));
    if (count > 0) diagnostics.warn(messages.getMessage(warning, [placeOf(table), count]));
  }

  for (const field of neverUnchecked.filter(isInFile)) {
    const count = countOf(matchedRows().filter((row) => staysChecked(table, row, field)));
    if (count > 0) diagnostics.warn(messages.getMessage('warning.neverUnchecked', [placeOf(table), field, count]));
  }

  // For example, the subject of an email that has been sent.
  const lockedFields = locks ? [...matchedRows().flatMap((row) => firstLockedDifference(table, row))] : [];
  if (lockedFields.length > 0)
    diagnostics.warn(messages.getMessage('warning.locked', [placeOf(table), lockedFields.length, lockedFields.at(-1)]));
}

const staysChecked = (table: Table, row: StagedRow, field: string): boolean =>
  row.current?.[field] === 'true' &&
  isOmitted(table, row, field) &&
  fieldsOpenToUpdate(table, row).some(({ name }) => name === field);

/** The name of the first locked field in which the row differs from its record, if there is one. */
function firstLockedDifference(table: Table, row: StagedRow): string[] {
  // A locked date keeps the shift of the import that inserted it.
  const fields = fieldsOpenToUpdate(table, row).filter((field) => !isShifted(table, field));
  const differing = fields.find((field) => isLocked(table, row, field.name) && differsIn(table, row, field));
  return differing ? [differing.name] : [];
}

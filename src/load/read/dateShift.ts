/** How many days an import, or the verify after it, adds to the dates of a plan with `shiftDates`. */
import { bundle } from '../../core/messages.ts';
import { exportDayPath, readExportDay, today } from '../../csv/exportDay.ts';
import { addDays, daysBetween } from '../../transform/shiftDates/days.ts';
import type { FieldDescribe } from '../../schema/describe.ts';
import { fieldsOpenToUpdate, isLocked } from '../model/rowChanges.ts';
import type { StagedRow } from '../model/stagedRow.ts';
import { sameValue } from '../model/storedValues.ts';
import { isShifted, type Table } from '../model/table.ts';
import type { CheckContext } from '../target/context.ts';

const messages = bundle('shiftDates');

/** `asLastImport` is for a resumed job and for verify, which may run days after the import began. */
export function shiftDaysOf(context: CheckContext, { asLastImport }: { asLastImport: boolean }): number | undefined {
  const { plan, journal, diagnostics } = context;
  if (!plan.shiftDates) return undefined;
  const lastShift = journal.dateShiftsOf(plan).at(-1);
  if (asLastImport && lastShift !== undefined) return lastShift;

  // The first set's folder is the root, also while an org-to-org import reads its copy in `.subset/`.
  const { folder } = plan.sets[0]!;
  const from = plan.shiftDates.from ?? readExportDay(folder);
  if (from) return daysBetween(from, today());
  diagnostics.error(messages.createError('error.noExportDay', [exportDayPath(folder)]));
  return undefined;
}

/** A date that no import can update, such as a sent email's, keeps the shift of the import that inserted its record. */
export function keepsEarlierShift(
  { plan, journal }: CheckContext,
  table: Table,
  row: StagedRow,
  field: FieldDescribe,
): boolean {
  const date = row.data[field.name];
  if (!date || !isShifted(table, field)) return false;
  if (fieldsOpenToUpdate(table, row).includes(field) && !isLocked(table, row, field.name)) return false;
  const shifts = journal.dateShiftsOf(plan);
  return shifts.some((days) => sameValue(field, addDays(date, days - shifts.at(-1)!), row.current?.[field.name]));
}

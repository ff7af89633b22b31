import { bundle } from '../../core/messages.ts';
import { namesOf } from '../../schema/describe.ts';
import { whereRows } from '../match/whereRows.ts';
import { needsUpdate, takesUpdates } from '../model/rowChanges.ts';
import { isWritten } from '../model/table.ts';
import { namesSetAfter } from '../model/textIds.ts';
import type { CheckContext } from '../target/context.ts';

const messages = bundle('textIds');

/** Warns of the text that will still refer to the source org. Call once every set is matched. */
export function checkTextIds(context: CheckContext): void {
  const { stage, diagnostics } = context;
  for (const table of stage.tables.filter(isWritten)) {
    // Text that names a row of a later set seemed to need an update, until that set was matched too.
    const inDoubt = namesSetAfter(table, table.set.number) ? stage.actions.rowsWith(table, ['update']) : [];
    for (const row of inDoubt) if (!needsUpdate(table, row)) stage.actions.planNoWrite(row.n);
    const withUnchanged = !table.entry?.skipExistingRecords;
    const setOnce = namesOf(table.fields.filter((field) => !takesUpdates(table, field)));
    const nameOf = (field: string): string => `${table.describe.name}.${field}`;
    const where = (line: number): string => whereRows(context, table, line);
    for (const { field, count, id, line } of stage.textIds.untranslated(table, withUnchanged, setOnce))
      diagnostics.warn(messages.getMessage('warning.idsNotTranslated', [nameOf(field), count, id, where(line)]));
    for (const { field, count, line } of stage.textIds.images(table, withUnchanged))
      diagnostics.warn(messages.getMessage('warning.imagesNotCopied', [nameOf(field), count, where(line)]));
  }
}

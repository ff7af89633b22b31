/** Import loads every row of the files, whatever the plan's criteria say. This tells the user who has changed those. */
import { relative } from 'node:path';
import { bundle } from '../../core/messages.ts';
import type { ExportNote } from '../../csv/publish.ts';
import type { Context } from '../../org/context.ts';
import { exportJobOf, selectionFingerprint } from '../../plan/selectionFingerprint.ts';

const messages = bundle('sourceFolder');

export function noteChangedSelection({ plan, diagnostics }: Context, note: ExportNote | undefined): void {
  const job = exportJobOf(plan, plan.dir);
  const exportedWith = Object.values(note?.files ?? {}).find((file) => file.job === job)?.selection;
  if (exportedWith === undefined || exportedWith === selectionFingerprint(plan)) return;
  // A source folder is read without its subfolders, and its rows are linked by their ids.
  const folders = new Set(plan.sets.map(({ folder }) => relative('.', folder) || '.'));
  const flags = [...folders].map((folder) => `--source-folder "${folder}"`).join(' ');
  // The files lack the rows that an OFFSET has skipped, and a slice of them would skip as many again.
  const hasOffset = plan.sets.some(({ entries }) => entries.some(({ query }) => query.offset));
  const remedy =
    plan.csv.excludeIds || hasOffset
      ? messages.getMessage('remedy.exportAgain')
      : messages.getMessage('remedy.takeSlice', [flags]);
  diagnostics.info(messages.getMessage('note.selectionChanged', [remedy]));
}

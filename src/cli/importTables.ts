import type { DeletePreview, ImportResult } from '../job/import.ts';
import { bundle } from '../core/messages.ts';
import type { ObjectResult } from '../load/results/counts.ts';
import { showAutomation } from './automationTable.ts';
import { showChanges } from './changesTable.ts';
import { clearedLookupsSummary, showClearedLookups } from './clearedLookups.ts';
import type { Printer } from './planCommand.ts';

const messages = bundle('subset.import');

const COLUMNS = ['operation', 'read', 'inserted', 'updated', 'unchanged', 'deleted', 'skipped', 'failed'];
const CAUSES_SHOWN = 10;

export const deleteSummary = (previews: DeletePreview[]): string =>
  previews
    .flatMap(({ username, counts, clearedLookups }) => {
      const list = counts.map(({ object, rows, cascade }) =>
        messages.getMessage(cascade ? 'rowsByCascade' : 'rows', [rows, object]),
      );
      return [messages.getMessage('willDelete', [list.join(', '), username]), ...clearedLookupsSummary(clearedLookups)];
    })
    .join(' ');

export function showDeletes(out: Printer, previews: DeletePreview[]): void {
  for (const { username, counts, clearedLookups } of previews) {
    out.showTable({
      title: messages.getMessage('deletesTitle', [username]),
      data: counts.map(({ object, rows, cascade }) => ({
        object,
        rows,
        because: messages.getMessage(cascade ? 'byCascade' : 'byPlan'),
      })),
    });
    showClearedLookups(out, clearedLookups);
  }
}

/** A refresh plan lists every object that could block its deletes, and most have no rows. */
export const isEmptyDelete = ({ operation, read, deleted }: ObjectResult): boolean =>
  operation.includes('Delete') && read + deleted === 0;

/** The error of a skipped row ends with the error of its failed parent, so such rows are counted under that cause. */
function showCauses(out: Printer, failures: ImportResult['failures']): void {
  const failed = failures.filter(({ outcome }) => outcome === 'failed');
  const byCause = Map.groupBy(failures, (failure) => {
    if (failure.outcome === 'failed') return failure;
    const parents = failed.filter(({ error }) => failure.error.endsWith(error));
    return parents.length === 1 ? parents[0]! : failure;
  });
  for (const [cause, members] of [...byCause].slice(0, CAUSES_SHOWN)) {
    out.log(messages.getMessage('cause', [cause.rows, cause.object, cause.outcome, cause.error]));
    const children = members
      .filter((member) => member !== cause)
      .map(({ rows, object }) => messages.getMessage('rows', [rows, object]));
    if (children.length > 0) out.log(`  ${messages.getMessage('skippedChildren', [children.join(', ')])}`);
  }
  if (byCause.size > CAUSES_SHOWN) out.log(messages.getMessage('moreCauses', [CAUSES_SHOWN]));
}

export function showImport(out: Printer, result: ImportResult): void {
  const { sets, dryRun, failures, failedRowsFile, automation, apiCalls } = result;
  if (dryRun) showChanges(out, result);
  for (const { set, objects, cascades, clearedLookups = [] } of sets) {
    if (sets.length > 1) out.log(messages.getMessage('setTitle', [set]));
    const emptyDeletes = objects.filter(isEmptyDelete);
    const data = objects.filter((object) => !emptyDeletes.includes(object));
    if (data.length > 0)
      out.showTable({ data, columns: [{ key: 'name', name: 'Object' }, ...COLUMNS.map((key) => ({ key }))] });
    if (emptyDeletes.length > 0)
      out.log(`${messages.getMessage('nothingToDelete', [emptyDeletes.map(({ name }) => name).join(', ')])}\n`);
    const cascaded = cascades?.map(({ object, rows }) => messages.getMessage('rows', [rows, object])).join(', ');
    if (cascaded) out.log(messages.getMessage('cascades', [cascaded]));
    showClearedLookups(out, clearedLookups);
  }
  showAutomation(out, automation, { dryRun });
  showCauses(out, failures);
  if (failedRowsFile) out.log(messages.getMessage('someFailed', [failedRowsFile]));
  else if (sets.every(({ objects }) => objects.every(({ read, deleted }) => read + deleted === 0)))
    out.log(messages.getMessage('noRows'));
  else out.log(messages.getMessage(dryRun ? 'dryRunDone' : 'done', [apiCalls]));
}

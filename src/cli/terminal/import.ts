/** What import and copy print: the deletes that they ask about, and the result. */
import { bundle } from '../../core/messages.ts';
import type { CopyResult } from '../../job/copy.ts';
import type { DeletePreview, ImportResult } from '../../job/import.ts';
import { automationTable, clearedLookupsSummary, clearedLookupsTable, countsTable, isEmptyDelete } from '../jobView.ts';
import type { Printer } from '../planCommand.ts';
import { showChanges } from './changes.ts';

const messages = bundle('subset.import');
const copyMessages = bundle('subset.copy');

const CAUSES_SHOWN = 10;

/** `3 Contact, 12 Task by cascade` */
const rowList = (counts: Array<{ object: string; rows: number; cascade?: boolean }>): string =>
  counts
    .map(({ object, rows, cascade }) => messages.getMessage(cascade ? 'rowsByCascade' : 'rows', [rows, object]))
    .join(', ');

/** What the user is asked to agree to. */
export const deleteSummary = (previews: DeletePreview[]): string =>
  previews
    .flatMap(({ org, counts, clearedLookups }) => [
      messages.getMessage('willDelete', [rowList(counts), org]),
      ...clearedLookupsSummary(clearedLookups),
    ])
    .join(' ');

export function showDeletes(out: Printer, previews: DeletePreview[]): void {
  for (const { org, counts, clearedLookups } of previews) {
    const data = counts.map(({ object, rows, cascade }) => ({
      object,
      rows,
      because: messages.getMessage(cascade ? 'byCascade' : 'byPlan'),
    }));
    out.showTable({ title: messages.getMessage('deletesTitle', [org]), data });
    out.showTable(clearedLookupsTable(clearedLookups));
  }
}

/** Where each record is in the target, and then import's counts. */
export function showCopy(out: Printer, result: CopyResult): void {
  const [inTarget, notInTarget] = result.dryRun ? ['exists', 'wouldBeAdded'] : ['copied', 'notCopied'];
  for (const { sourceId, url } of result.records) {
    if (url) out.log(copyMessages.getMessage(`record.${inTarget}`, [sourceId, url]));
    else out.log(copyMessages.getMessage(`record.${notInTarget}`, [sourceId]));
  }
  out.log();
  // The plan has every object that such records might need, and the user has never seen it.
  const sets = result.sets.map((set) => ({ ...set, objects: set.objects.filter(({ read }) => read > 0) }));
  showClearFields(out, { ...result, sets });
  showImport(out, { ...result, sets });
}

/** Copy has no plan in which to read `privacy.clear`. */
function showClearFields(out: Printer, { privacy, sets }: CopyResult): void {
  const copied = new Set(sets.flatMap(({ objects }) => objects.map(({ name }) => name)));
  const clear = privacy?.fields.filter(
    ({ object, field }) => copied.has(object) && privacy.explanations[`${object}.${field}`]?.reason === 'listed',
  );
  if (!clear?.length) return;
  out.log(copyMessages.getMessage('clearFields'));
  for (const [object, fields] of Map.groupBy(clear, (one) => one.object))
    out.log(`  ${object}: ${fields.map(({ field }) => field).join(', ')}`);
  out.log();
}

export function showImport(out: Printer, result: ImportResult): void {
  const { sets, dryRun, failures, failedRowsFile, automation, apiCalls } = result;
  if (dryRun) showChanges(out, result);
  for (const { set, objects, cascades = [], clearedLookups = [] } of sets) {
    if (sets.length > 1) out.log(messages.getMessage('setTitle', [set]));
    out.showTable(countsTable(objects));
    const emptyDeletes = objects.filter(isEmptyDelete).map(({ name }) => name);
    if (emptyDeletes.length > 0) out.log(`${messages.getMessage('nothingToDelete', [emptyDeletes.join(', ')])}\n`);
    if (cascades.length > 0) out.log(messages.getMessage('cascades', [rowList(cascades)]));
    out.showTable(clearedLookupsTable(clearedLookups));
  }
  out.showTable(automationTable(automation, { dryRun }));
  showCauses(out, failures);
  const hasRows = sets.some(({ objects }) => objects.some(({ read, deleted }) => read + deleted > 0));
  if (failedRowsFile) out.log(messages.getMessage('someFailed', [failedRowsFile]));
  else if (hasRows) out.log(messages.getMessage(dryRun ? 'dryRunDone' : 'done', [apiCalls]));
  else out.log(messages.getMessage('noRows'));
}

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
    const children = members.filter((member) => member !== cause);
    if (children.length > 0) out.log(`  ${messages.getMessage('skippedChildren', [rowList(children)])}`);
  }
  if (byCause.size > CAUSES_SHOWN) out.log(messages.getMessage('moreCauses', [CAUSES_SHOWN]));
}

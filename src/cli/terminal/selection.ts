/** What estimate and export print. */
import { count, size } from '../../core/format.ts';
import { bundle } from '../../core/messages.ts';
import type { ExportChanges } from '../../export/changedRows.ts';
import type { EstimateResult } from '../../job/estimate.ts';
import type { ExportResult } from '../../job/export.ts';
import type { SetSelection } from '../../select/report/result.ts';
import type { Printer } from '../planCommand.ts';
import { privacyTotals } from '../report/privacyPage.ts';
import * as view from '../selectionView.ts';

const messages = bundle('selection');
const exportMessages = bundle('subset.export');

const MAX_JOINS_SHOWN = 15;
const MAX_HIERARCHIES_SHOWN = 3;

export function showEstimate(out: Printer, estimate: EstimateResult): void {
  const { sets, against, why, storageBytes, apiCalls } = estimate;
  if (against) out.log(view.fitVerdict(against, storageBytes));
  const figures = [count(view.totalOf(sets, 'uniqueRows')), size(storageBytes), count(apiCalls)];
  out.log(`${messages.getMessage('summary.estimate', figures)}\n`);
  if (why?.chain.length) out.showTable(view.whyTable(why));
  else if (why) out.log(`${view.whyNot(why)}\n`);
  for (const set of view.setsShown(sets)) {
    showRowsOf(out, set);
    out.showTable(view.largestTable(set));
    out.showTable(view.hierarchyTable(set, MAX_HIERARCHIES_SHOWN));
    if (set.joins.length > MAX_JOINS_SHOWN) out.log(`${messages.getMessage('joinsHidden', [set.joins.length])}\n`);
    else for (const table of view.joinTables(set)) out.showTable(table);
  }
}

export function showExport(out: Printer, { sets, files, changes, privacy, apiCalls }: ExportResult): void {
  out.log();
  for (const set of view.setsShown(sets)) showRowsOf(out, set);
  out.log(messages.getMessage('summary.export', [count(view.totalOf(sets, 'uniqueRows')), count(apiCalls)]));
  out.log(exportMessages.getMessage('filesWritten', [files.map(({ path }) => path).join(', ') || '-']));
  if (changes) showChangedFiles(out, changes);
  if (privacy?.failsClosed) {
    const { masked, dropped, clearText } = privacyTotals(privacy);
    out.log(exportMessages.getMessage('privacyTotals', [masked, dropped, clearText]));
  }
}

function showRowsOf(out: Printer, set: SetSelection): void {
  out.log([view.setHeading(set), ...view.setNotes(set), ''].join('\n'));
  out.showTable(view.objectTable(set));
}

function showChangedFiles(out: Printer, { added, changed, removed, files }: ExportChanges): void {
  if (files.length === 0) return out.log(exportMessages.getMessage('changes.none'));
  out.log(exportMessages.getMessage('changes.totals', [added, changed, removed]));
  out.showTable({ data: files.map(({ path, ...counts }) => ({ file: path, ...counts })) });
}

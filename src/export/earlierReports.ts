/** The reports of runs from before a plan got its masks. They hold real values, so they go with the unmasked files. */
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { bundle } from '../core/messages.ts';
import type { ExportNote } from '../csv/publish.ts';
import type { SourceContext } from '../source/recordSource.ts';
import { planCodeOf } from '../transform/mask/maskedColumn.ts';
import { hasMasks } from '../transform/mask/plan.ts';

const messages = bundle('exportFolder');
const pageMessages = bundle('importPage');

const CSV_REPORTS = ['changes.csv', 'failed-rows.csv'];

/**
 * The reports that the first export under new masks removes: those that import writes by itself. The user has chosen
 * the place of any other file in `reports/`, and of import's pages, so those are only named.
 */
export function reportsFromBeforeMasks({ plan, diagnostics }: SourceContext, job: string, note?: ExportNote): string[] {
  if (!hasMasks({ plan })) return [];
  const planCode = planCodeOf(plan);
  const earlier = Object.values(note?.files ?? {}).filter((file) => file.job === job);
  if (earlier.some(({ applied }) => applied?.fingerprints.includes(planCode))) return [];

  const folder = join(plan.dir, 'reports');
  const { reports = [], others = [] } = Object.groupBy(filesIn(folder), (path) =>
    CSV_REPORTS.includes(basename(path)) ? 'reports' : 'others',
  );
  for (const path of [...others, ...filesIn(plan.dir).filter(isImportPage)])
    diagnostics.info(messages.getMessage('warning.reportStays', [path]));
  return reports;
}

function filesIn(folder: string): string[] {
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return [];
  return readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && !entry.name.startsWith('.'))
    .map(({ name }) => join(folder, name));
}

function isImportPage(path: string): boolean {
  if (!/\.html?$/i.test(path)) return false;
  const page = readFileSync(path, 'utf8');
  return ['title', 'title.dryRun'].some((key) => page.includes(`<title>${pageMessages.getMessage(key, [''])}`));
}

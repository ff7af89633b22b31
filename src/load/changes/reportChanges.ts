import { accessSync, constants } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { bundle } from '../../core/messages.ts';
import { makeReportsFolder } from '../../csv/reportsFolder.ts';
import { writeSpreadsheetFile, type Cell } from '../../csv/spreadsheetFile.ts';
import type { CheckContext } from '../target/context.ts';
import { predictChanges, type Change, type StepWork } from './predictChanges.ts';

export type ChangeReport = {
  /** The first thousand. */
  changes: Change[];
  totalChanges: number;
  /** Has all the changes, with their values in full. Absent if the working directory cannot be written to. */
  changesFile?: string;
};

const messages = bundle('changes');

const MOST_LISTED = 1000;
const LONGEST_LISTED_VALUE = 1000;
const COLUMNS = ['Object', 'Key', 'Action', 'Field', 'From', 'To', 'TargetId'];

/** Writes `reports/changes.csv`, with a line for each field. Call it after the check, and before the first write. */
export async function reportChanges(context: CheckContext, steps: StepWork[]): Promise<ChangeReport> {
  const changesFile = changesFileIn(context);
  const report: ChangeReport = { changes: [], totalChanges: 0, changesFile };

  async function* lines(): AsyncGenerator<Cell[]> {
    for await (const { change, targetId } of predictChanges(context, steps)) {
      const { object, key, action, fields } = change;
      report.totalChanges++;
      if (report.changes.length < MOST_LISTED) report.changes.push(withShortValues(change));
      if (fields.length === 0) yield [object, key, action, null, null, null, targetId];
      for (const { field, from, to } of fields) yield [object, key, action, field, from, to, targetId];
    }
  }

  if (changesFile) await writeSpreadsheetFile(changesFile, COLUMNS, lines(), { bom: true });
  else await finished(Readable.from(lines()).resume());
  return report;
}

/** A dry run needs nothing else of the working directory than to read it, so it goes on in one that is read-only. */
function changesFileIn({ plan, diagnostics }: CheckContext): string | undefined {
  try {
    const folder = makeReportsFolder(plan.dir);
    accessSync(folder, constants.W_OK);
    return join(folder, 'changes.csv');
  } catch (error) {
    diagnostics.info(messages.getMessage('note.noChangesFile', [(error as Error).message]));
    return undefined;
  }
}

const withShortValues = (change: Change): Change => ({
  ...change,
  fields: change.fields.map(({ field, from, to }) => ({ field, from: shortCopy(from), to: shortCopy(to) })),
});

function shortCopy(value: string | null): string | null {
  if (value === null || value.length <= LONGEST_LISTED_VALUE) return value;
  // A slice would keep the whole text in memory, and could end in half an emoji.
  return `${Buffer.from(value.slice(0, LONGEST_LISTED_VALUE)).toString()}…`;
}

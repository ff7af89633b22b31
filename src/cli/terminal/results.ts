/** What results prints. */
import type { ResultsRequest, ResultsResult } from '../../job/results.ts';
import { bundle } from '../../core/messages.ts';
import { count } from '../../core/format.ts';
import type { Printer } from '../planCommand.ts';
import { argument } from '../printable.ts';
import { leadingColumns } from '../table.ts';

const messages = bundle('subset.results');

const ROWS_SHOWN = 50;

/** The rows or their file, and the command that goes on. */
export function showResults(out: Printer, result: ResultsResult, request: ResultsRequest, org: string): void {
  const { jobId, state, cursor, records = [], rowCount, filePath } = result;
  const command = (outputFile?: string): string =>
    [
      `sf subset results --target-org ${org} --job-id ${jobId}`,
      request.subsetSize && `--subset-size ${request.subsetSize}`,
      cursor && `--cursor ${cursor}`,
      outputFile && `--output-file ${argument(outputFile)} --line-ending ${request.lineEnding}`,
    ]
      .filter(Boolean)
      .join(' ');
  if (state === 'running') {
    out.warn(messages.getMessage('warning.stillRunning', [jobId, command(request.outputFile)]));
    return;
  }
  if (records.length > 0) showRows(out, records.slice(0, ROWS_SHOWN));
  if (filePath) out.log(messages.getMessage('written', [count(rowCount), filePath]));
  else if (rowCount > ROWS_SHOWN) out.log(messages.getMessage('shownInPart', [ROWS_SHOWN, count(rowCount)]));
  else out.log(messages.getMessage('shown', [rowCount]));
  if (cursor) out.log(messages.getMessage('more', [command(request.outputFile && nextFile(request.outputFile))]));
}

/** A job can have any number of columns, and a terminal that took them all would leave each a few letters. */
function showRows(out: Printer, data: Array<Record<string, unknown>>): void {
  const all = [...new Set(data.flatMap(Object.keys))].map((key) => ({ key, name: key }));
  const columns = leadingColumns(all, data, process.stdout.columns || undefined);
  out.showTable({ data, columns });
  const hidden = all.slice(columns.length).map(({ name }) => name);
  if (hidden.length > 0) out.log(messages.getMessage('columnsHidden', [hidden.join(', ')]));
}

/** `rows.csv`, `rows.part2.csv`, `rows.part3.csv`: the next subset must not replace this one. */
const nextFile = (file: string): string =>
  file.replace(
    /(?:\.part(\d+))?(\.\w+)?$/,
    (_, number = '1', extension = '') => `.part${Number(number) + 1}${extension}`,
  );

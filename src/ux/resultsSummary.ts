import type { ResultsRequest, ResultsResult } from '../job/results.ts';
import { bundle } from '../messages.ts';
import { count } from './figures.ts';
import type { Printer } from './planCommand.ts';
import { argument } from './printable.ts';

const messages = bundle('subset.results');

const ROWS_SHOWN = 50;

/** The rows or their file, and the command that goes on. `username` is unset for a login by bare token. */
export function showResults(
  out: Printer & { warn(text: string): unknown },
  { jobId, state, cursor, records = [], rowCount, filePath }: ResultsResult,
  request: ResultsRequest,
  username = '<org>',
): void {
  const command = (outputFile?: string): string =>
    [
      `sf subset results --target-org ${argument(username)} --job-id ${jobId}`,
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
  const data = records.slice(0, ROWS_SHOWN);
  const columns = [...new Set(data.flatMap(Object.keys))].map((key) => ({ key, name: key }));
  if (data.length > 0) out.showTable({ data, columns });
  if (filePath) out.log(messages.getMessage('written', [count(rowCount), filePath]));
  else if (rowCount > ROWS_SHOWN) out.log(messages.getMessage('shownInPart', [ROWS_SHOWN, count(rowCount)]));
  else out.log(messages.getMessage('shown', [rowCount]));
  if (cursor) out.log(messages.getMessage('more', [command(request.outputFile && nextFile(request.outputFile))]));
}

/** `rows.csv`, `rows.part2.csv`, `rows.part3.csv`: the next subset must not replace this one. */
const nextFile = (file: string): string =>
  file.replace(
    /(?:\.part(\d+))?(\.\w+)?$/,
    (_, number = '1', extension = '') => `.part${Number(number) + 1}${extension}`,
  );

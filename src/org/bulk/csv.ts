import { pipeline } from 'node:stream';
import { garbledAnswer } from '../errors.ts';
import type { Response } from '../http.ts';
import { rowMaker, type Row } from '../../core/row.ts';

/** Takes a result file. After a cut download `begin` is called anew, and the file's rows come again. */
export type Receiver = { begin?: () => void; rows: (rows: Row[], columns: string[]) => void };

const ROWS_AT_ONCE = 2000;

/** Streams a Bulk CSV file, with null for an empty cell. Returns the number of rows. */
export async function receiveCsv({ headers, body }: Response, receiver: Receiver, delimiter = ','): Promise<number> {
  // The stream may fail before the parser has loaded, and the pipeline still finds out.
  const stream = body.stream().on('error', () => {});
  const { parse, CsvError } = await import('csv-parse');
  const parser = pipeline(stream, parse({ delimiter, bom: true, record_delimiter: ['\n', '\r\n'] }), () => {});
  let columns: string[] | undefined;
  let toRow = rowMaker([]);
  let rows: Row[] = [];
  let count = 0;
  receiver.begin?.();
  try {
    for await (const cells of parser as AsyncIterable<string[]>) {
      if (!columns) {
        columns = cells;
        toRow = rowMaker(columns);
        continue;
      }
      count++;
      if (rows.push(toRow((index) => cells[index] || null)) < ROWS_AT_ONCE) continue;
      receiver.rows(rows, columns);
      rows = [];
    }
  } catch (error) {
    throw error instanceof CsvError ? garbledAnswer() : error;
  }
  if (count !== Number(headers['sforce-numberofrecords'] ?? count)) throw garbledAnswer();
  // Bulk 1.0 writes a sentence in place of the header when a query finds nothing.
  receiver.rows(rows, columns && columns[0] !== 'Records not found for this query' ? columns : []);
  return count;
}

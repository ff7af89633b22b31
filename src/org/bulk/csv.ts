import { pipeline } from 'node:stream';
import { PageFiller } from '../../core/chunks.ts';
import { unreadableResponse } from '../errors.ts';
import type { Response } from '../http.ts';
import { rowMaker, type Row } from '../../core/row.ts';

/** Takes a result file. After a cut download `begin` is called anew, and the file's rows come again. */
export type Receiver = { begin?: () => void; rows: (rows: Row[], columns: string[]) => void };

/** Streams a Bulk CSV file, with null for an empty cell. Returns the number of rows. */
export async function receiveCsv({ headers, body }: Response, receiver: Receiver, delimiter = ','): Promise<number> {
  const stream = body.stream();
  const { parse, CsvError } = await import('csv-parse');
  const parser = pipeline(stream, parse({ delimiter, bom: true, record_delimiter: ['\n', '\r\n'] }), () => {});
  let columns: string[] | undefined;
  let toRow = rowMaker([]);
  // Bulk 1.0 writes a sentence in place of the header when a query finds nothing.
  const header = (): string[] => (columns && columns[0] !== 'Records not found for this query' ? columns : []);
  const pages = new PageFiller((rows) => receiver.rows(rows, header()));
  receiver.begin?.();
  try {
    for await (const cells of parser as AsyncIterable<string[]>) {
      if (columns) {
        pages.add(toRow((index) => cells[index] || null));
      } else {
        columns = cells;
        toRow = rowMaker(columns);
      }
    }
  } catch (error) {
    throw error instanceof CsvError ? unreadableResponse() : error;
  }
  if (pages.rowCount !== Number(headers['sforce-numberofrecords'] ?? pages.rowCount)) throw unreadableResponse();
  pages.flush();
  return pages.rowCount;
}

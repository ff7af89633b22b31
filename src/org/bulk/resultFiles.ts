// Reads the result files of Bulk jobs, in CSV, JSON or XML. A file may hold a gigabyte, so all are streamed.
import { pipeline } from 'node:stream';
import { PageFiller } from '../../core/chunks.ts';
import { rowMaker, type Row } from '../../core/row.ts';
import { unreadableResponse } from '../errors.ts';
import type { Response } from '../http.ts';
import { streamJson } from '../json.ts';
import { textOf } from '../values.ts';
import { streamXml } from '../xml.ts';

/** Takes a result file. After a cut download `begin` is called anew, and the file's rows come again. */
export type Receiver = { begin?: () => void; rows: (rows: Row[], columns: string[]) => void };
/** Gives the receiver of a result file, by the file's name. */
export type ReceiverOf = (file: string) => Receiver;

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

type Tree = Record<string, unknown>;

/** For a Bulk 1.0 job that was made with JSON or XML. Returns the number of rows. */
export async function receiveRecords(
  { body }: Response,
  format: 'json' | 'xml',
  receiver: Receiver,
  rowOf: (record: Tree) => Row,
): Promise<number> {
  const columns = new Set<string>();
  const pages = new PageFiller((rows) => receiver.rows(rows, [...columns]));
  const add = (record: unknown): void => {
    const row = rowOf(record as Tree);
    for (const column in row) columns.add(column);
    pages.add(row);
  };
  receiver.begin?.();
  if (format === 'xml') await streamXml(body.stream().setEncoding('utf8'), (_name, record) => add(record));
  else await streamJson(body.stream(), (item, listPath) => (listPath.length === 0 ? add(item) : item));
  pages.flush();
  return pages.rowCount;
}

/** A record of a query as CSV would hold it: a parent's fields under dotted names. */
export const flatRow = (record: Tree): Row => flatten(record, '', {});

function flatten({ attributes: _json, type: _xml, ...fields }: Tree, prefix: string, row: Row): Row {
  for (const [name, found] of Object.entries(fields)) {
    // XML gives the Id twice.
    const value: unknown = Array.isArray(found) ? found[0] : found;
    if (value && typeof value === 'object') flatten(value as Tree, `${prefix}${name}.`, row);
    else row[prefix + name] = textOf(value);
  }
  return row;
}

/** The result of one write, in the columns and spelling of a CSV job's. */
export function saveResultRow({ id, success, created, errors = [] }: Tree): Row {
  type Failure = { statusCode: string; message: string; fields?: string | string[] };
  const spell = ({ statusCode, message, fields = [] }: Failure): string =>
    `${statusCode}:${message}:${[fields].flat().join(' ')} --`;
  return {
    Id: textOf(id),
    Success: textOf(success),
    Created: textOf(created),
    Error: ([errors].flat() as Failure[]).map(spell).join(' ') || null,
  };
}

// The result files of Bulk 1.0 jobs that were made with JSON or XML.
import { PageFiller } from '../../core/chunks.ts';
import type { Row } from '../../core/row.ts';
import type { Response } from '../http.ts';
import { streamJson } from '../json.ts';
import { textOf } from '../values.ts';
import { streamXml } from '../xml.ts';
import type { Receiver } from './csv.ts';

type Tree = Record<string, unknown>;

/** Streams a result file, which may hold a gigabyte. Returns the number of rows. */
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

import { fromJsonOrXml } from '../body.ts';
import type { Response } from '../http.ts';
import { textOf } from '../values.ts';
import type { Row } from '../../core/row.ts';
import type { Receiver } from './csv.ts';

type Tree = Record<string, unknown>;

/** How many characters are parsed at a time. */
const PIECE_LENGTH = 256 * 1024;

/** Streams a JSON or XML result file, which may hold a gigabyte. Returns the number of rows. */
export async function receiveRecords(
  { body }: Response,
  receiver: Receiver,
  rowsOf: (parsed: unknown) => Row[],
): Promise<number> {
  const columns = new Set<string>();
  let count = 0;
  const take = async (document: string): Promise<void> => {
    const rows = rowsOf(await fromJsonOrXml(document));
    for (const row of rows) for (const column in row) columns.add(column);
    receiver.rows(rows, [...columns]);
    count += rows.length;
  };
  receiver.begin?.();
  let text = '';
  for await (const chunk of body.stream().setEncoding('utf8') as AsyncIterable<string>) {
    text += chunk;
    const cut = text.length >= PIECE_LENGTH && (text.trimStart().startsWith('<') ? cutXml(text) : cutJson(text));
    if (!cut) continue;
    await take(cut.whole);
    text = cut.rest;
  }
  await take(text);
  return count;
}

/** The start of a list as a document of its whole records, and the start of a document of the others. */
type Cut = { whole: string; rest: string } | undefined;

function cutXml(text: string): Cut {
  // Records do not nest, and a value cannot hold a bare `<`.
  const [root, record] = text.includes('<queryResult') ? ['queryResult', '</records>'] : ['results', '</result>'];
  const end = text.lastIndexOf(record) + record.length;
  return end < record.length
    ? undefined
    : { whole: `${text.slice(0, end)}</${root}>`, rest: `<${root}>${text.slice(end)}` };
}

function cutJson(text: string): Cut {
  let [depth, comma] = [0, 0];
  // A string is one token, even if the text ends within it.
  for (const { 0: token, index } of text.matchAll(/"[^"\\]*(?:\\.[^"\\]*)*"?|[{},]/gs)) {
    if (token === '{') depth++;
    else if (token === '}') depth--;
    else if (token === ',' && depth === 0) comma = index;
  }
  return comma ? { whole: `${text.slice(0, comma)}]`, rest: `[${text.slice(comma + 1)}` } : undefined;
}

const listIn = (parsed: unknown, xmlName: string): Tree[] =>
  (Array.isArray(parsed) ? parsed : ((parsed as Tree | null)?.[xmlName] ?? [])) as Tree[];

/** The records of a JSON or XML query result as CSV would hold them: a parent's fields under dotted names. */
export function flatRows(parsed: unknown): Row[] {
  return listIn(parsed, 'records').map((record) => flatten(record, '', {}));
}

function flatten({ attributes: _json, type: _xml, '#text': _space, ...fields }: Tree, prefix: string, row: Row): Row {
  for (const [name, found] of Object.entries(fields)) {
    // XML gives the Id twice.
    const value: unknown = Array.isArray(found) ? found[0] : found;
    if (value && typeof value === 'object') flatten(value as Tree, `${prefix}${name}.`, row);
    else row[prefix + name] = textOf(value) || null;
  }
  return row;
}

/** The results of a JSON or XML write, in the columns and spelling of a CSV job's. */
export function saveResultRows(parsed: unknown): Row[] {
  type Failure = { statusCode: string; message: string; fields?: string | string[] };
  const spell = ({ statusCode, message, fields = [] }: Failure): string =>
    `${statusCode}:${message}:${[fields].flat().join(' ')} --`;
  return listIn(parsed, 'result').map(({ id, success, created, errors = [] }) => ({
    Id: textOf(id) || null,
    Success: textOf(success),
    Created: textOf(created),
    Error: ([errors].flat() as Failure[]).map(spell).join(' ') || null,
  }));
}

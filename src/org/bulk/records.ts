import { textOf, type Row } from '../values.ts';

type Tree = Record<string, unknown>;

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

import type { ObjectDescribe } from '../schema/describe.ts';
import type { RequestFailedError } from './errors.ts';
import type { Http, Request } from './http.ts';
import { atLeast } from './session.ts';
import { isNumeric, jsonNumber } from '../core/numbers.ts';
import type { Row } from '../core/row.ts';

export type RowError = { code: string; message: string; fields: string[] };
/** One for each row sent, in the same order. */
export type WriteResult = { id: string; error?: undefined } | { error: RowError };

/** A refused request, as the error of a record that it was to change. */
export function rowErrorOf({ errorCode, detail }: RequestFailedError): RowError {
  return { code: errorCode, message: detail, fields: [] };
}

/** How the error of a rejected record is shown, in reports and in results. */
export const errorText = ({ code, message }: Pick<RowError, 'code' | 'message'>): string => `${code}: ${message}`;

export type WriteOptions = { passDuplicateAlerts: boolean; allOrNone: boolean } & Pick<
  Request,
  'onLostResponse' | 'once'
>;

type SaveResult = {
  id: string;
  success: boolean;
  errors: Array<{ statusCode: string; message: string; fields?: string[] }>;
};

export const MAX_REST_ROWS = 200;
/** An older version ignores the duplicate rule header. */
const FIRST_TO_PASS_ALERTS = '52.0';

/** Writes up to 200 rows a call over REST. A field that a row lacks is left alone; null clears it. */
export class Writer {
  readonly #http: Http;
  readonly #path: string;

  constructor(http: Http, apiVersion: string) {
    this.#http = http;
    this.#path = `/services/data/v${atLeast(FIRST_TO_PASS_ALERTS, apiVersion)}/composite/sobjects`;
  }

  /** Throws `UnansweredError` when the rows may or may not have been saved. */
  insert(object: ObjectDescribe, rows: Row[], options: WriteOptions): Promise<WriteResult[]> {
    return this.#save('POST', object, rows, options);
  }

  /** Each row holds its `Id`. */
  update(object: ObjectDescribe, rows: Row[], options: WriteOptions): Promise<WriteResult[]> {
    return this.#save('PATCH', object, rows, options);
  }

  async delete(ids: string[]): Promise<WriteResult[]> {
    const path = `${this.#path}?allOrNone=false&ids=${ids.join(',')}`;
    return (await this.#http.json<SaveResult[]>({ method: 'DELETE', path, writes: true })).map(resultOf);
  }

  #save(method: 'POST' | 'PATCH', object: ObjectDescribe, rows: Row[], options: WriteOptions): Promise<WriteResult[]> {
    const jsonValues = jsonValuesOf(object);
    const records = rows.map((row) => ({ attributes: { type: object.name }, ...jsonValues(row) }));
    const results = this.#http.json<SaveResult[]>({
      method,
      path: this.#path,
      body: Buffer.from(JSON.stringify({ allOrNone: options.allOrNone, records })),
      headers: {
        'sforce-auto-assign': 'FALSE',
        ...(options.passDuplicateAlerts && { 'sforce-duplicate-rule-header': 'allowSave=true' }),
      },
      once: method === 'POST' || options.once,
      onLostResponse: options.onLostResponse,
      writes: true,
    });
    // Not awaited, so that this copy of the records is freed while the request is under way.
    return results.then((saved) => saved.map(resultOf));
  }
}

/** Makes the function that gives a row's values the types that the REST API expects. */
export function jsonValuesOf(object: ObjectDescribe): (row: Row) => Record<string, unknown> {
  const booleans = object.fields.filter(({ type }) => type === 'boolean').map(({ name }) => name);
  const datetimes = object.fields.filter(({ type }) => type === 'datetime').map(({ name }) => name);
  const numbers = object.fields.filter(({ type }) => isNumeric(type)).map(({ name }) => name);
  return (row) => {
    const record: Record<string, unknown> = { ...row };
    for (const name of booleans) if (name in row) record[name] = row[name] === 'true';
    for (const name of datetimes) if (row[name]) record[name] = row[name].replace('+0000', 'Z');
    for (const name of numbers) if (row[name]) record[name] = jsonNumber(row[name]);
    return record;
  };
}

function resultOf({ id, success, errors }: SaveResult): WriteResult {
  if (success) return { id };
  return {
    error: {
      code: errors[0]?.statusCode ?? 'UNKNOWN_EXCEPTION',
      message: errors.map(({ message }) => message).join(' '),
      fields: errors.flatMap(({ fields }) => fields ?? []),
    },
  };
}

import { parse } from 'csv-parse/sync';
import { decode, type Decoded } from '../dml/decode.ts';
import { ApiError, RowError } from '../errors.ts';
import { parseExactJson } from '../numbers.ts';
import type { SObject } from '../schema/schema.ts';
import { parseValue } from '../values.ts';
import { DELIMITERS, type Job, newline, type Upload } from './job.ts';

const XSD_TYPES = { number: 'double', datetime: 'dateTime' };

export function readUpload(job: Job, text: string): Upload {
  if (job.api === 'bulk2' && text.includes('\n') && /^[^\n]*\r\n/.test(text) !== (job.lineEnding === 'CRLF'))
    return {
      rows: [],
      problem: `ClientInputError : LineEnding is invalid on user data. Current LineEnding setting is ${job.lineEnding}`,
    };
  try {
    if (job.contentType === 'JSON') return { rows: [...parseExactJson(text)] };
    const [columns = [], ...rows] = parse(text, {
      delimiter: DELIMITERS[job.columnDelimiter],
      record_delimiter: job.api === 'bulk2' ? newline(job) : ['\r\n', '\n'],
      relax_column_count: true,
      skip_empty_lines: true,
    });
    return { columns, rows };
  } catch (error) {
    return { rows: [], problem: `InvalidBatch : Failed to parse ${job.contentType}. ${error.message}` };
  }
}

/** A column is a field, or a parent's key: `Account.Code__c`, or `Contact:Who.Email` for a polymorphic lookup. */
function readColumn(object: SObject, header: string) {
  const [, type, relationship, name] = /^(?:(\w+):)?(\w+)\.(\w+)$/.exec(header.trim()) ?? [];
  const column = relationship
    ? { lookup: object.relationship(relationship), type, name }
    : { field: object.field(header.trim()) };
  if (!column.lookup && (!column.field || column.field.kind === 'compound'))
    throw new ApiError('InvalidBatch', `Field name not found : ${header}`);
  return column;
}

function readCells(object: SObject, columns, cells: string[]): Decoded {
  const record = { object, values: {}, keys: [] };
  if (cells.length !== columns.length)
    return {
      ...record,
      error: new RowError('INVALID_FIELD', `Expected ${columns.length} columns but found ${cells.length}`),
    };
  for (const [index, column] of columns.entries()) {
    const cell = cells[index];
    const { field, lookup } = column;
    if (cell === '') continue;
    if (lookup && cell === '#N/A') record.values[lookup.name] = null;
    else if (lookup) record.keys.push({ ...column, value: cell });
    else if ((record.values[field.name] = parseValue(field, cell === '#N/A' ? null : cell)) === undefined) {
      const type = field.type === 'int' ? 'int' : (XSD_TYPES[field.kind] ?? field.kind);
      return {
        ...record,
        error: new RowError(
          'INVALID_FIELD',
          `Failed to deserialize field at col ${index}. Due to, '${cell}' is not a valid value for the type xsd:${type}`,
          [field.name],
        ),
      };
    }
  }
  return record;
}

/** A function from an uploaded row to a record. It throws for what fails the whole batch. */
export function rowReader(job: Job, object: SObject, { columns: headers }: Upload): (row) => Decoded {
  if (!headers) return (row) => decode(object, row);
  const columns = headers.map((header) => readColumn(object, header));
  const names = columns.map((column, index) => column.field?.name ?? headers[index]);
  const repeated = names.find((name, index) => names.indexOf(name) !== index);
  if (repeated) throw new ApiError('InvalidBatch', `Duplicate field name : ${repeated}`);
  if (/delete/i.test(job.operation) && names.join() !== 'Id')
    throw new ApiError('InvalidBatch', `The '${job.operation}' batch must contain only ids`);
  if (job.key && job.key.name !== 'Id' && !names.includes(job.key.name))
    throw new ApiError('InvalidBatch', `Missing external id field : ${job.key.name}`);
  return (cells) => readCells(object, columns, cells);
}

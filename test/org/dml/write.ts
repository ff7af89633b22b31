import type { OrgData } from '../data.ts';
import { reject, RowError } from '../errors.ts';
import type { Field } from '../schema/field.ts';
import type { Decoded } from './decode.ts';
import { deleteRow } from './remove.ts';
import { insertRow, type SaveOptions, updateRow, upsertRow } from './save.ts';

export type Operation = 'insert' | 'update' | 'upsert' | 'delete' | 'hardDelete';
export type RowResult = { id?: string; created?: boolean; error?: RowError };
export type WriteOptions = SaveOptions & {
  key?: Field;
  allOrNone?: boolean;
  /** Objects written so far in this transaction, where it spans several writes. */
  touched?: Set<Decoded['object']>;
  /** An injected fault: the error for a row, if it is to fail. */
  sabotage?: (index: number, count: number, record: Decoded) => RowError | undefined;
  /** In a busy org: the error for a row whose lock another write holds. */
  lockError?: (record: Decoded) => RowError | undefined;
};

const operations = {
  insert: insertRow,
  update: updateRow,
  upsert: upsertRow,
  delete: (data, record) => deleteRow(data, record.values.Id),
  hardDelete: (data, record) => deleteRow(data, record.values.Id, true),
};

function repeatedKeys(records: Decoded[], key: Field | undefined) {
  const keyOf = ({ values }: Decoded) => {
    const value = key && values[key.name];
    return typeof value === 'string' && key.kind === 'text' && !key.caseSensitive ? value.toLowerCase() : value;
  };
  const groups = Map.groupBy(records, keyOf);
  return new Set(
    [...groups].flatMap(([value, group]) => (value !== null && value !== undefined && group.length > 1 ? group : [])),
  );
}

function checkMixing(touched: Set<Decoded['object']>, object: Decoded['object']) {
  const other = [...touched].find((earlier) => Boolean(earlier.setup) !== Boolean(object.setup));
  if (other)
    reject(
      'MIXED_DML_OPERATION',
      `DML operation on setup object is not permitted after you have updated a non-setup object (or vice versa): ${object.name}, original object: ${other.name}`,
    );
  touched.add(object);
}

/** One transaction of up to 200 rows. Results are in the rows' order. */
export function write(
  data: OrgData,
  operation: Operation,
  records: Decoded[],
  options: WriteOptions = {},
): RowResult[] {
  const key = operation === 'update' ? records[0]?.object.byName.Id : options.key;
  const repeated = repeatedKeys(records, key);
  const touched = options.touched ?? new Set();
  const writeRow = (record: Decoded, index: number) => {
    try {
      const fault = record.error ?? options.lockError?.(record) ?? options.sabotage?.(index, records.length, record);
      if (fault) throw fault;
      if (repeated.has(record))
        reject(
          'DUPLICATE_VALUE',
          key.name === 'Id'
            ? `Duplicate id in list: ${record.values.Id}`
            : `Duplicate external id specified: ${record.values[key.name]}`,
          key.name,
        );
      if (record.object) checkMixing(touched, record.object);
      return data.store.atomically(() => operations[operation](data, record, options, key));
    } catch (error) {
      if (error instanceof RowError) return { error };
      throw error;
    }
  };
  const stands = (results: RowResult[]) => !options.allOrNone || results.every((result) => !result.error);
  const results = data.store.atomically(() => records.map(writeRow), stands);
  if (stands(results)) return results;
  const error = new RowError(
    'ALL_OR_NONE_OPERATION_ROLLED_BACK',
    'Record rolled back because not all records were valid and the request was using AllOrNone header',
  );
  return results.map((result) => (result.error ? result : { error }));
}

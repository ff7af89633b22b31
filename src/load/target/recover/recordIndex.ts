import { cached } from '../../../core/cached.ts';
import type { Row } from '../../../core/row.ts';
import type { FieldDescribe } from '../../../schema/describe.ts';
import { asStored, containsValue, holdsText } from '../../model/storedValues.ts';

const LONGEST_INDEXED_TEXT = 255;

/** Finds the records that have given values, without comparing every record. */
export class RecordIndex {
  readonly #records: Row[];
  readonly #byWord = new Map<FieldDescribe, Map<string, Row[]>>();

  constructor(records: Row[]) {
    this.#records = records;
  }

  /** The records that equal `values` in all of the fields. */
  equalTo(values: Row, fields: FieldDescribe[]): IteratorObject<Row> {
    return this.#narrow(values, fields).filter((record) => fields.every((field) => isEqual(field, values, record)));
  }

  /** Like `equalTo`, but a text may be in another letter case or have been added to, as by a trigger. */
  containing(values: Row, fields: FieldDescribe[]): IteratorObject<Row> {
    return this.#narrow(values, fields).filter((record) =>
      fields.every((field) => containsValue(field, values[field.name], record[field.name])),
    );
  }

  /** The records that have the rarest word of the values. */
  #narrow(values: Row, fields: FieldDescribe[]): IteratorObject<Row> {
    let fewest = this.#records;
    for (const field of fields.filter(({ length }) => !(length > LONGEST_INDEXED_TEXT))) {
      for (const word of wordsOf(field, values)) {
        const records = cached(this.#byWord, field, () => this.#indexOf(field)).get(word) ?? [];
        if (records.length < fewest.length) fewest = records;
      }
      if (fewest.length <= 1) break;
    }
    return fewest.values();
  }

  #indexOf(field: FieldDescribe): Map<string, Row[]> {
    const index = new Map<string, Row[]>();
    for (const record of this.#records) {
      for (const word of new Set(wordsOf(field, record))) cached(index, word, () => []).push(record);
    }
    return index;
  }
}

function valueOf(field: FieldDescribe, record: Row): string | undefined {
  const value = asStored(field, record[field.name]) ?? undefined;
  return field.unique && holdsText(field) && !field.caseSensitive ? value?.toLowerCase() : value;
}

function wordsOf(field: FieldDescribe, record: Row): string[] {
  const value = valueOf(field, record);
  if (value === undefined) return [];
  return holdsText(field) ? (value.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []) : [value];
}

export const isEqual = (field: FieldDescribe, one: Row, other: Row): boolean =>
  valueOf(field, one) === valueOf(field, other);

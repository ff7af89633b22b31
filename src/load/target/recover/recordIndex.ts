import type { Row } from '../../../core/row.ts';
import { holdsText, type FieldDescribe, type ObjectDescribe } from '../../../schema/describe.ts';
import { asStored, containsValue, sameValue, type Value } from '../../model/storedValues.ts';
import type { IndexedRecords } from '../../store/indexedRecords.ts';
import type { CheckContext } from '../context.ts';
import { filledFields } from './values.ts';

/** So many words narrow a search enough. The values of the records that have them are then compared in full. */
const WORDS_SEARCHED = 200;

/** Finds the records that have given values, without comparing every record. They stay on disk, since they may be many. */
export class RecordIndex {
  readonly #store: IndexedRecords;
  readonly #describe: ObjectDescribe;
  readonly #list: number;

  constructor({ stage }: CheckContext, describe: ObjectDescribe) {
    this.#store = stage.indexedRecords;
    this.#describe = describe;
    this.#list = stage.indexedRecords.beginList();
  }

  add(id: string, record: Row): void {
    this.#store.add(this.#list, id, record, wordsOf(record, filledFields(this.#describe, record)));
  }

  has(id: string): boolean {
    return this.#store.has(this.#list, id);
  }

  get(id: string): Row {
    return this.#store.get(this.#list, id);
  }

  /** The ids of the records that equal `values` in all of the fields, oldest first. */
  equalTo(values: Row, fields: FieldDescribe[]): IteratorObject<string> {
    return this.#search(values, fields, isEqual);
  }

  /** Like `equalTo`, but a text may be in another letter case or have been added to, as by a trigger. */
  containing(values: Row, fields: FieldDescribe[]): IteratorObject<string> {
    return this.#search(values, fields, containsValue);
  }

  #search(values: Row, fields: FieldDescribe[], fits: typeof isEqual): IteratorObject<string> {
    const ids = this.#store.idsWith(this.#list, wordsOf(values, fields).slice(0, WORDS_SEARCHED));
    const fitsIn = (id: string, field: FieldDescribe): boolean =>
      fits(field, values[field.name], this.#store.valueIn(this.#list, id, field.name));
    return ids.values().filter((id) => fields.every((field) => fitsIn(id, field)));
  }
}

/** Each word starts with its field's name, as in `Name_acme`. */
function wordsOf(record: Row, fields: FieldDescribe[]): string[] {
  return fields.flatMap((field) => {
    const text = asStored(field, record[field.name])?.toLowerCase();
    return [...new Set(text?.match(/[\p{L}\p{N}]+/gu))].map((word) => `${field.name}_${word}`);
  });
}

/** To a unique field that is not case-sensitive, `ACME` and `Acme` are one value. */
export function isEqual(field: FieldDescribe, one: Value, other: Value): boolean {
  const ignoresCase = field.unique && holdsText(field) && !field.caseSensitive;
  if (!ignoresCase) return sameValue(field, one, other);
  return asStored(field, one)?.toLowerCase() === asStored(field, other)?.toLowerCase();
}

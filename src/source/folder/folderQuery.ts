/** Answers the queries of selection and export from a source folder's tables. */
import { cached } from '../../core/cached.ts';
import { chunks, PAGE_ROWS } from '../../core/chunks.ts';
import { fullId } from '../../core/ids.ts';
import { bundle } from '../../core/messages.ts';
import { isText } from '../../csv/values.ts';
import { compileComparison, literalReader, type Test } from '../conditions/comparison.ts';
import { compileCondition } from '../conditions/evaluator.ts';
import { comparableForm, parseOrder, sortKeyMaker } from '../conditions/ordering.ts';
import { parseCondition, UnsupportedCondition, type Expression, type Subquery } from '../conditions/syntax.ts';
import type { QueryCondition, QuerySpec, ValueFilter } from '../recordSource.ts';
import { folderField, folderObject, type FolderField, type FolderObject } from './folderFields.ts';
import { recordOf, type FolderRecord } from './folderTable.ts';
import type { FolderTables } from './folderTables.ts';

const messages = bundle('sourceFolder');

type RecordTest = Test<FolderRecord>;

export class FolderQuery {
  readonly #tables: FolderTables;
  /** One moment for the whole run, so that every read agrees on what TODAY is. */
  readonly #now = new Date();
  readonly #soqlTests = new Map<string, Promise<RecordTest>>();

  constructor(tables: FolderTables) {
    this.#tables = tables;
  }

  /** Gives a function that lists the records. Use the list up before the next `await`: it holds a statement open. */
  async find(
    object: FolderObject,
    query: QuerySpec,
    within?: ValueFilter,
  ): Promise<() => IteratorObject<FolderRecord>> {
    const { where, order, includeDeleted = false, offset = 0, limit = Infinity } = query;
    const passes = await this.#allOf(object, where);
    const sortKeyOf = order && (await this.#sortKeyReader(object, order));
    const searched = within && (await folderField(this.#tables, object, within.field));
    await this.#tables.load(object.table);
    return () => {
      const candidates = searched ? search(object, searched, within.values) : object.table.records();
      const found = candidates.filter((record) => (includeDeleted || !record.isDeleted) && passes(record));
      return (sortKeyOf ? this.#sorted(found, sortKeyOf) : found).drop(offset).take(limit);
    };
  }

  #sorted(
    records: IteratorObject<FolderRecord>,
    sortKeyOf: (record: FolderRecord) => Uint8Array,
  ): IteratorObject<FolderRecord> {
    const { store } = this.#tables;
    const result = store.newNumber();
    const keyed = records.map((record) => ({ n: record.n, sortKey: sortKeyOf(record) }));
    for (const page of chunks(keyed, PAGE_ROWS)) store.addToResult(result, page);
    return store.takeResult(result).map(recordOf);
  }

  async #sortKeyReader(
    object: FolderObject,
    { soql, place }: NonNullable<QuerySpec['order']>,
  ): Promise<(record: FolderRecord) => Uint8Array> {
    const terms = await naming(place, `ORDER BY ${soql}`, () =>
      Promise.all(
        (soql ? parseOrder(soql) : []).map(async ({ path, ...direction }) => {
          const field = await folderField(this.#tables, object, path);
          const keyOf = sortKeyMaker({ ...field, ...direction });
          return (record: FolderRecord) => keyOf(field.valueIn(record));
        }),
      ),
    );
    return (record) => Buffer.concat([...terms.map((term) => term(record)), Buffer.from(record.id)]);
  }

  async #allOf(object: FolderObject, conditions: QueryCondition[]): Promise<RecordTest> {
    const tests = await Promise.all(conditions.map((condition) => this.#testOf(object, condition)));
    return (record) => tests.every((test) => test(record));
  }

  async #testOf(object: FolderObject, condition: QueryCondition): Promise<RecordTest> {
    const { describe, table } = object;
    switch (condition.kind) {
      case 'soql': {
        const { soql, place = describe.name } = condition;
        return cached(this.#soqlTests, `${describe.name} ${soql}`, () =>
          naming(place, `WHERE ${soql}`, () => this.#compile(object, parseCondition(soql))),
        );
      }
      case 'checkbox': {
        // These are export's own conditions, such as IsLatest. An earlier export has applied them, and left the column out.
        if (!table.has(condition.field)) return () => true;
        const valueIn = table.columnReader(condition.field, 'boolean');
        return (record) => valueIn(record) === String(condition.value);
      }
      case 'idIn': {
        const ids = new Set(condition.ids.map(fullId));
        return ({ id }) => ids.has(id);
      }
      case 'otherValue': {
        const field = await folderField(this.#tables, object, condition.field);
        const isKnown = compileComparison(field, '=', [null, ...condition.values]);
        return (record) => !isKnown(record);
      }
      case 'anyOf': {
        const tests = await Promise.all(condition.alternatives.map((all) => this.#allOf(object, all)));
        return (record) => tests.some((test) => test(record));
      }
    }
  }

  #compile(object: FolderObject, condition: Expression): Promise<RecordTest> {
    return compileCondition(condition, {
      field: (path) => folderField(this.#tables, object, path),
      soql: { now: this.#now, idsOf: (subquery) => this.#idsOf(subquery) },
    });
  }

  /** Puts the ids that a subquery selects into an index of the store, and gives a function that looks for one there. */
  async #idsOf({ object: name, field, where }: Subquery): Promise<Test<string>> {
    const tables = this.#tables;
    const { describe, table } = await folderObject(tables, name);
    const { valueIn } = await folderField(tables, { describe, table }, field);
    const passes = where ? await this.#compile({ describe, table }, where) : () => true;
    await tables.load(table);
    const records = table.records().filter((record) => !record.isDeleted && passes(record));
    const ids = records.map(valueIn).filter((id) => id !== null);
    const index = tables.store.newNumber();
    for (const page of chunks(ids, PAGE_ROWS)) tables.store.addToIndex(index, page);
    return (id) => tables.store.isInIndex(index, id);
  }
}

function search({ table }: FolderObject, field: FolderField, given: Iterable<string>): IteratorObject<FolderRecord> {
  const values = Iterator.from(given)
    .map((text) => (isText(field.type) ? text : literalReader.read(text, field.type)))
    .filter((value) => typeof value === 'string');
  if (table.has(field.name)) return table.search(field.name, field, values);
  const formOf = comparableForm(field);
  const wanted = new Set(values.map(formOf));
  return table.records().filter((record) => {
    const value = field.valueIn(record);
    return value !== null && wanted.has(formOf(value));
  });
}

/** If the work finds something that cannot be evaluated, the error quotes the clause and says where the plan has it. */
export async function naming<T>(place: string, clause: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof UnsupportedCondition)) throw error;
    throw messages.createError('error.notInSourceFolder', [place, clause, error.message]);
  }
}

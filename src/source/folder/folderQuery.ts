/** Answers the queries of selection and export from a source folder's tables. */
import { cached } from '../../core/cached.ts';
import { chunks, PAGE_ROWS } from '../../core/chunks.ts';
import type { Diagnostics } from '../../core/diagnostics.ts';
import { fullId } from '../../core/ids.ts';
import { bundle } from '../../core/messages.ts';
import { isText } from '../../csv/values.ts';
import { sameName } from '../../schema/describe.ts';
import { compileComparison, literalReader, type Test } from '../conditions/comparison.ts';
import { compileCondition } from '../conditions/evaluator.ts';
import { comparableForm, parseOrder, sortKeyMaker } from '../conditions/ordering.ts';
import { parseCondition, UnsupportedCondition, type Expression, type Subquery } from '../conditions/syntax.ts';
import type { QueryCondition, QuerySpec, ReadRequest } from '../recordSource.ts';
import { folderField, folderObject, type FolderField, type FolderObject } from './folderFields.ts';
import { recordOf, type FolderRecord } from './folderTable.ts';
import type { FolderTables } from './folderTables.ts';
import {
  FAILS,
  gapError,
  joined,
  noParent,
  PASSES,
  reasonFor,
  refusing,
  seenFromRelative,
  type Clause,
  type Gap,
  type OnGap,
  type Verdict,
} from './gaps.ts';

const messages = bundle('sourceFolder');

type RecordTest = (record: FolderRecord) => Verdict;

export class FolderQuery {
  readonly #tables: FolderTables;
  readonly #diagnostics: Diagnostics;
  /** One moment for the whole run, so that every read agrees on what TODAY is. */
  readonly #now = new Date();
  readonly #soqlTests = new Map<string, Promise<RecordTest>>();

  constructor(tables: FolderTables, diagnostics: Diagnostics) {
    this.#tables = tables;
    this.#diagnostics = diagnostics;
  }

  /** Gives a function that lists the records. Use the list up before the next `await`: it holds a statement open. */
  async find(
    object: FolderObject,
    { query, within, onUndecided }: Omit<ReadRequest, 'fields'>,
  ): Promise<() => IteratorObject<FolderRecord>> {
    const { where, order, includeDeleted = false, offset = 0, limit = Infinity } = query;
    const test = await this.#allOf(object, where);
    const sortKeyOf = order && (await this.#sortKeyReader(object, order));
    const searched = within && (await folderField(this.#tables, object, within.field));
    await this.#tables.load(object.table);
    let hasUncertain = false;
    const isTaken = (record: FolderRecord): boolean => {
      const { passes, gap } = test(record);
      if (!gap) return passes;
      if (onUndecided) {
        if (passes && gap.kind === 'noParent') return true;
        onUndecided(record.id, () => gapError(record.id, gap, gap.askedBy!));
        return false;
      }
      if (gap.kind !== 'noParent') return this.#skipOrRefuse(record, gap);
      hasUncertain ||= passes;
      return passes;
    };
    // A record that passes only because its parent is missing does no harm while a limit leaves it out.
    const assertCertain = (record: FolderRecord): FolderRecord => {
      const gap = hasUncertain && test(record).gap;
      if (gap) throw gapError(record.id, gap, gap.askedBy!);
      return record;
    };
    return () => {
      const candidates = searched ? search(object, searched, within.values) : object.table.records();
      const found = candidates.filter((record) => (includeDeleted || !record.isDeleted) && isTaken(record));
      return (sortKeyOf ? this.#sorted(found, sortKeyOf) : found).drop(offset).take(limit).map(assertCertain);
    };
  }

  #skipOrRefuse({ id }: FolderRecord, gap: Gap): false {
    if (gap.kind !== 'onlyKeys') throw gapError(id, gap, gap.askedBy!);
    this.#diagnostics.warn(messages.getMessage('warning.onlyKeysInFolder', [gap.askedBy!.place, reasonFor(gap)]));
    return false;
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
    const clause = { place, text: `ORDER BY ${soql}` };
    const terms = await naming(clause, () =>
      Promise.all(
        (soql ? parseOrder(soql) : []).map(async ({ path, ...direction }) => {
          const field = await folderField(this.#tables, object, path);
          const keyOf = sortKeyMaker({ ...field, ...direction });
          return (record: FolderRecord) => keyOf(field.valueIn(record, refusing(record.id, clause)));
        }),
      ),
    );
    return (record) => Buffer.concat([...terms.map((term) => term(record)), Buffer.from(record.id)]);
  }

  async #allOf(object: FolderObject, conditions: QueryCondition[]): Promise<RecordTest> {
    const tests = await Promise.all(conditions.map((condition) => this.#testOf(object, condition)));
    return joined('and', tests);
  }

  async #testOf(object: FolderObject, condition: QueryCondition): Promise<RecordTest> {
    const { describe, table } = object;
    switch (condition.kind) {
      case 'soql': {
        const { soql, place = describe.name } = condition;
        const clause = { place, text: `WHERE ${soql}` };
        return cached(this.#soqlTests, `${describe.name} ${soql}`, () =>
          naming(clause, () => this.#compile(object, parseCondition(soql), clause)),
        );
      }
      case 'checkbox': {
        // These are export's own conditions, such as IsLatest. An earlier export has applied them, and left the column out.
        if (!table.has(condition.field)) return () => PASSES;
        const valueIn = table.columnReader(condition.field, 'boolean');
        return (record) => (valueIn(record) === String(!condition.value) ? FAILS : PASSES);
      }
      case 'idIn': {
        const ids = new Set(condition.ids.map(fullId));
        return ({ id }) => (ids.has(id) ? PASSES : FAILS);
      }
      case 'otherValue': {
        const field = await folderField(this.#tables, object, condition.field);
        const isKnown = compileComparison({ ...field, valueIn: emptyIfMissing(field) }, '=', [
          null,
          ...condition.values,
        ]);
        return (record) => (isKnown(record) ? FAILS : PASSES);
      }
      case 'anyOf': {
        const tests = await Promise.all(condition.alternatives.map((all) => this.#allOf(object, all)));
        return joined('or', tests);
      }
    }
  }

  async #compile(object: FolderObject, condition: Expression, clause: Clause): Promise<RecordTest> {
    switch (condition.kind) {
      case 'and':
      case 'or':
        return joined(
          condition.kind,
          await Promise.all(condition.parts.map((part) => this.#compile(object, part, clause))),
        );
      case 'not': {
        const negated = await this.#compile(object, condition.part, clause);
        return (record) => {
          const { passes, gap } = negated(record);
          return { passes: !passes, gap };
        };
      }
      default:
        return this.#compileComparison(object, condition, clause);
    }
  }

  /** One comparison or semi-join. The evaluator knows nothing of gaps, so they are noted here while it runs. */
  async #compileComparison(object: FolderObject, comparison: Expression, clause: Clause): Promise<RecordTest> {
    let gaps: Gap[] = [];
    let standIn: string | null = null;
    const noteGap: OnGap = (gap) => {
      gaps.push(gap);
      return standIn;
    };
    const test = await compileCondition<FolderRecord>(comparison, {
      field: async (path) => {
        const field = await folderField(this.#tables, object, path);
        return { ...field, valueIn: (record) => field.valueIn(record, noteGap) };
      },
      soql: { now: this.#now, idsOf: (subquery) => this.#idsOf(subquery, clause, noteGap) },
    });
    const passesWith = (record: FolderRecord, value: string | null): boolean => {
      gaps = [];
      standIn = value;
      return test(record);
    };
    return (record) => {
      const passes = passesWith(record, null);
      const [gap] = gaps;
      if (!gap) return passes ? PASSES : FAILS;
      // `What.Type = 'Account'` fails for every custom object, whichever of them the parent is.
      const outcomes = new Set(gap.possibleValues?.map((value) => passesWith(record, value)));
      if (outcomes.size === 1) return outcomes.has(true) ? PASSES : FAILS;
      return { passes, gap: { ...gap, askedBy: clause } };
    };
  }

  /** Puts the ids that a subquery selects into an index of the store, and gives a function that looks for one there. */
  async #idsOf({ object: name, field, where }: Subquery, clause: Clause, onGap: OnGap): Promise<Test<string>> {
    const tables = this.#tables;
    const { describe, table } = await folderObject(tables, name);
    const { valueIn } = await folderField(tables, { describe, table }, field);
    const test = where ? await this.#compile({ describe, table }, where, clause) : () => PASSES;
    await tables.load(table);
    const uncertain = new Map<string, Verdict>();
    function* certainIds(): Generator<string> {
      for (const record of table.records().filter(({ isDeleted }) => !isDeleted)) {
        const { passes, gap } = test(record);
        const id = (passes || gap) && valueIn(record, refusing(record.id, clause));
        if (!id) continue;
        if (!gap) yield id;
        else if (!uncertain.get(id)?.passes) uncertain.set(id, { passes, gap });
      }
    }
    const index = tables.store.newNumber();
    for (const page of chunks(certainIds(), PAGE_ROWS)) tables.store.addToIndex(index, page);
    return (id) => {
      if (tables.store.isInIndex(index, id)) return true;
      const isMissing = sameName(field, 'Id') && id.slice(0, 3) === describe.keyPrefix && !table.record(id);
      if (isMissing) onGap(noParent(id, describe.name));
      const { passes, gap } = uncertain.get(id) ?? FAILS;
      if (gap) onGap(seenFromRelative(gap));
      return passes;
    };
  }
}

const emptyIfMissing =
  (field: FolderField) =>
  (record: FolderRecord): string | null =>
    field.valueIn(record, () => null);

function search(
  { describe, table }: FolderObject,
  field: FolderField,
  given: Iterable<string>,
): IteratorObject<FolderRecord> {
  const values = Iterator.from(given)
    .map((text) => (isText(field.type) ? text : literalReader.read(text, field.type)))
    .filter((value) => typeof value === 'string');
  if (table.hasInEveryFile(field.name)) return table.search(field.name, field, values);
  const formOf = comparableForm(field);
  const wanted = new Set(values.map(formOf));
  const clause = { place: describe.name, text: `WHERE ${field.name} IN (...)` };
  return table.records().filter((record) => {
    // A record with only keys is nobody's child.
    const value = field.valueIn(record, (gap) => (gap.kind === 'onlyKeys' ? null : refusing(record.id, clause)(gap)));
    return value !== null && wanted.has(formOf(value));
  });
}

/** If the work finds something that cannot be evaluated, the error quotes the clause and says where the plan has it. */
export async function naming<T>({ place, text }: Clause, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof UnsupportedCondition)) throw error;
    throw messages.createError('error.notInSourceFolder', [place, text, error.message]);
  }
}

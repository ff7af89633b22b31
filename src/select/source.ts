import { fieldOf } from '../schema/describe.ts';
import { ruleOf } from '../schema/rules.ts';
import type { Context } from '../org/context.ts';
import { QueryTooHeavyError } from '../org/errors.ts';
import type { OnRows } from '../org/reader.ts';
import { quote } from '../org/soql.ts';
import type { Row } from '../core/row.ts';
import { blaming } from './blame.ts';
import type { Condition } from './block.ts';
import type { Meter } from './meter.ts';
import { meeting, type Question } from './questions.ts';
import type { RowStore } from './store.ts';
import { linkColumns, type Table } from './tables.ts';

/** Limits a read to the rows whose `field` holds one of the ids. */
export type Within = { field: string; ids: Iterable<string> };

export type Reading = {
  /** `keys` reads what the walk itself needs, and `all` every column. */
  columns: 'keys' | 'all';
  /** Changes a row before it reaches the store. */
  prepare?: (object: string, row: Row) => Row;
};

export const idsOf = (rows: Row[], field = 'Id'): string[] => rows.flatMap((row) => row[field] ?? []);

/** The org, as the walk of one set reads it. Each page is handled in one transaction. */
export class Source {
  readonly context: Context;
  readonly store: RowStore;
  readonly meter: Meter;
  readonly reading: Reading;

  constructor(context: Context, store: RowStore, meter: Meter, reading: Reading) {
    this.context = context;
    this.store = store;
    this.meter = meter;
    this.reading = reading;
  }

  /** Reads some fields, and stores no row. */
  keys(question: Question, fields: string[], onRows: OnRows, within?: Within): Promise<void> {
    return this.#read(question, fields, within, (rows) => this.store.db.transaction(() => onRows(rows)));
  }

  /** Reads rows into the store. `cause` is the relationship that brings them, if one does. */
  rows(table: Table, question: Question, how: { cause?: string; within?: Within; then?: OnRows }): Promise<void> {
    const { columns: mode, prepare } = this.reading;
    const columns = mode === 'all' ? table.columns : ['Id'];
    const sizing = ruleOf(table.name).sizedBy?.filter((field) => fieldOf(table.describe, field)) ?? [];
    const fields = [...new Set([...columns, ...linkColumns(table), ...sizing])];
    return this.#read(question, fields, how.within, (rows) => {
      const added = this.store.db.transaction(() => {
        how.then?.(rows);
        return this.store.put(table, rows, columns, prepare && ((row) => prepare(table.name, row)));
      });
      this.meter.add(table, how.cause, added);
    });
  }

  /** Undefined if the rows are too many for the org to count. Bulk, or a list of ids, may still read them. */
  async count({ parts, ...select }: Question): Promise<number | undefined> {
    try {
      return await blaming(this.context, { ...select, parts }, this.context.org.read.count(select));
    } catch (error) {
      if (error instanceof QueryTooHeavyError) return undefined;
      throw error;
    }
  }

  hasExclusions(table: Table): boolean {
    return this.#exclusionsOf(table).length > 0;
  }

  /** Bars the excluded rows among those of a question. Only their ids are read. */
  async screen(table: Table, question: Question, field?: string, ids?: () => Iterable<string>): Promise<void> {
    const bar = (rows: Row[]): void => this.store.ledger.bar(idsOf(rows), 'excluded');
    await Promise.all(
      this.#exclusionsOf(table).map((exclusion) =>
        this.keys(meeting(question, exclusion), ['Id'], bar, field && ids ? { field, ids: ids() } : undefined),
      ),
    );
  }

  #read(
    { parts, asker, ...select }: Question,
    fields: string[],
    within: Within | undefined,
    onRows: OnRows,
  ): Promise<void> {
    const { read } = this.context.org;
    const onPage: OnRows = (rows) => {
      this.meter.throwIfFailed();
      onRows(rows);
    };
    return blaming(
      this.context,
      { ...select, parts },
      within
        ? read.eachIn({ ...select, fields }, within.field, Iterator.from(within.ids).map(quote), onPage)
        : read.each({ ...select, fields }, onPage),
    );
  }

  #exclusionsOf(table: Table): Condition[] {
    return this.store.bound.block?.exclusions.filter((exclusion) => exclusion.table === table) ?? [];
  }
}

import type { SfError } from '@salesforce/core';
import type { Context } from '../org/context.ts';
import { bundle } from '../core/messages.ts';
import { count as figure } from '../core/format.ts';
import type { Table } from './tables.ts';

const messages = bundle('select');

/** Ends a trial of `--fit` that has read far more than can fit. */
export class Overflow extends Error {}

/** `--max-rows`, and the rows of it that other sets have taken. */
export type RowLimit = { max: number; taken: number };

/** Counts the rows as they arrive, and stops a walk that has grown too large. */
export class Meter {
  /** Reading stops when the rows read since `restart` take more storage than this. */
  byteCeiling = Infinity;
  /** Reading stops when the store has more rows than this. */
  rowCeiling = Infinity;
  readonly #context: Context;
  readonly #limit: RowLimit;
  readonly #byCause = new Map<string, number>();
  #rows = 0;
  #bytes = 0;
  #failure?: { error: unknown };

  constructor(context: Context, limit: RowLimit) {
    this.#context = context;
    this.#limit = limit;
  }

  /** Throws if that makes too many. */
  add(table: Table, cause: string | undefined, added: { rows: number; bytes: number }): void {
    this.#rows += added.rows;
    this.#bytes += added.bytes;
    if (cause) this.#byCause.set(cause, (this.#byCause.get(cause) ?? 0) + added.rows);
    this.#context.progress.detail(messages.getMessage('progress.rows', [figure(this.#rows), table.name]));
    if (this.#bytes > this.byteCeiling) throw new Overflow();
    if (this.#rows > this.rowCeiling) throw this.tooManyRows(this.#rows, [...this.#byCause]);
  }

  /** Names the relationship that brought the most rows, unless the starting rows alone are too many. */
  tooManyRows(rows: number, byCause: Array<[string, number]>): SfError {
    const { max, taken } = this.#limit;
    const [largest] = byCause.toSorted((a, b) => b[1] - a[1]);
    const starting = byCause.reduce((left, [, brought]) => left - brought, rows);
    return largest && taken + starting <= max
      ? messages.createError('error.tooManyRows', [figure(max), largest[0], figure(largest[1])], [largest[0]])
      : messages.createError('error.tooManyStartingRows', [figure(max), figure(taken + starting)]);
  }

  /** Makes the reads that are still running end at their next page. */
  stop(error: unknown): void {
    if (!this.#failure || this.#failure.error instanceof Overflow) this.#failure = { error };
  }

  get stopped(): boolean {
    return this.#failure !== undefined;
  }

  throwIfStopped(): void {
    if (this.#failure) throw this.#failure.error;
  }

  /** An overflow ends only the reads of rows, each by itself, so that no list of keys is left half made. */
  throwIfFailed(): void {
    if (!(this.#failure?.error instanceof Overflow)) this.throwIfStopped();
  }

  restart(): void {
    this.#failure = undefined;
    this.#bytes = 0;
  }
}

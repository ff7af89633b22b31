import type { SfError } from '@salesforce/core/sfError';
import { bundle } from '../../core/messages.ts';
import type { Progress } from '../../org/context.ts';
import type { RecordTotals } from '../cache/recordStore.ts';
import type { SourceObject } from '../plan/boundSet.ts';
import type { SetSelection } from '../report/result.ts';

const messages = bundle('select');

/** Ends a trial of `--fit` that has read far more than can fit. */
export class TrialTooLargeError extends Error {}

/** `--max-rows`, and how many of those records the sets before this one have taken. */
export type RecordLimit = { max: number; taken: number };

/** Counts records as they arrive, and stops a traversal that has grown too large or in which a read has failed. */
export class SizeLimiter {
  /** Reading stops when the records read since `restart` take more storage than this. */
  maxBytes = Infinity;
  /** Reading stops when more records than this have been read. */
  maxRecords = Infinity;
  readonly #progress: Progress;
  readonly #limit: RecordLimit;
  readonly #recordsByCause = new Map<string, number>();
  #records = 0;
  #bytes = 0;
  #failure?: { error: unknown };

  constructor(progress: Progress, limit: RecordLimit) {
    this.#progress = progress;
    this.#limit = limit;
  }

  /** What `--max-rows` leaves for this set. */
  get recordsLeft(): number {
    return this.#limit.max - this.#limit.taken;
  }

  /** Counts the set's selected records against `--max-rows`, and throws if they are too many. */
  take({ objects, largest }: SetSelection): void {
    const total = objects.reduce((sum, { uniqueRows }) => sum + uniqueRows, 0);
    if (total > this.recordsLeft) throw this.#tooManyRecords(total, largest);
    this.#limit.taken += total;
  }

  /** Throws if that makes too many. `cause` is the relationship that brought the records. */
  add(object: SourceObject, added: RecordTotals, cause?: string): void {
    this.#records += added.records;
    this.#bytes += added.bytes;
    if (cause) this.#recordsByCause.set(cause, (this.#recordsByCause.get(cause) ?? 0) + added.records);
    this.#progress.detail(messages.getMessage('progress.rows', [this.#records, object.name]));
    if (this.#bytes > this.maxBytes) throw new TrialTooLargeError();
    if (this.#records <= this.maxRecords) return;
    const causes = [...this.#recordsByCause].map(([relationship, newRows]) => ({ relationship, newRows }));
    throw this.#tooManyRecords(this.#records, causes);
  }

  /** Names the relationship that brought the most records, unless the starting records alone are too many. */
  #tooManyRecords(total: number, causes: Array<{ relationship: string; newRows: number }>): SfError {
    const { max, taken } = this.#limit;
    const [largest] = causes.toSorted((a, b) => b.newRows - a.newRows);
    const starting = taken + causes.reduce((left, { newRows }) => left - newRows, total);
    if (!largest || starting > max) return messages.createError('error.tooManyStartingRows', [max, starting]);
    const { relationship, newRows } = largest;
    return messages.createError('error.tooManyRows', [max, relationship, newRows], [relationship]);
  }

  /** Makes the reads that are still running end at their next page. A real failure outranks a trial that was too large. */
  stop(error: unknown): void {
    if (!this.#failure || this.#failure.error instanceof TrialTooLargeError) this.#failure = { error };
  }

  throwIfStopped(): void {
    if (this.#failure) throw this.#failure.error;
  }

  /** A trial that is too large ends only the reads of records, each in `add`, so that no list of ids is left half read. */
  throwIfFailed(): void {
    if (!(this.#failure?.error instanceof TrialTooLargeError)) this.throwIfStopped();
  }

  restart(): void {
    this.#failure = undefined;
    this.#bytes = 0;
  }
}

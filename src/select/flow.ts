import { setImmediate as nextTick } from 'node:timers/promises';
import { atOrBelow } from '../schema/relationships.ts';
import { admit, fetchMissing, openEdges, pieceOf } from './fetch.ts';
import type { Itinerary, Step } from './itinerary.ts';
import type { Span } from './marks.ts';
import { relatedLimit } from './related.ts';
import type { Source } from './source.ts';
import type { Table } from './tables.ts';

/** Reads starting rows of some tables, and wants them. */
export type Launch = { tables: Table[]; run(): Promise<void> };

type Cursor = { step: Step; index: number; piece?: number; span: Span };

/**
 * Runs all steps of an itinerary at once until no row is new. Each step works through the marks in their order,
 * and asks the org only for what the store lacks. Whatever becomes known in one tick is asked for in one request.
 */
export class Flow {
  readonly #source: Source;
  readonly #cursors: Cursor[];
  readonly #below: (tables: Table[]) => Set<string>;
  /** The reads in flight, by what they are for, each with the objects that it may yet bring rows of. */
  readonly #jobs = new Map<unknown, Set<string>>();
  #wake = (): void => {};

  constructor(source: Source, { steps }: Itinerary) {
    const { last } = source.store.marks;
    const down = steps.flatMap(({ direction, relationship }) => (direction === 'down' && relationship) || []);
    this.#source = source;
    this.#cursors = steps.map((step, index) => ({ step, index, piece: pieceOf(source, step), span: [last, last] }));
    this.#below = (tables) =>
      atOrBelow(
        down,
        tables.map(({ name }) => name),
      );
  }

  async run(launches: Launch[]): Promise<void> {
    const { meter, store } = this.#source;
    for (const launch of launches) this.#start(launch, this.#below(launch.tables), launch.run());
    for (;;) {
      // The answers of one composite request all arrive before this.
      await nextTick();
      try {
        if (!meter.stopped) store.db.transaction(() => this.#advance());
      } catch (error) {
        meter.stop(error);
      }
      if (this.#jobs.size === 0) return meter.throwIfStopped();
      await new Promise<void>((resolve) => (this.#wake = resolve));
    }
  }

  #start(purpose: unknown, brings: Set<string>, job: Promise<void>): void {
    this.#jobs.set(purpose, brings);
    void job
      .catch((error: unknown) => this.#source.meter.stop(error))
      .finally(() => {
        this.#jobs.delete(purpose);
        this.#wake();
      });
  }

  #advance(): void {
    const { marks } = this.#source.store;
    const blocked = new Set<Cursor>();
    for (let moved = true; moved;) {
      moved = false;
      for (const table of marks.pending) moved = marks.promote(table) || moved;
      for (const cursor of this.#cursors) {
        if (blocked.has(cursor)) continue;
        const outcome = this.#follow(cursor);
        if (outcome === 'blocked') blocked.add(cursor);
        moved ||= outcome === 'moved';
      }
    }
    for (const cursor of blocked) this.#open(cursor);
    this.#fetchWanted();
  }

  /** Takes a step from the marks that it has not seen, if it can without the org. */
  #follow(cursor: Cursor): 'moved' | 'idle' | 'blocked' {
    const { marks } = this.#source.store;
    const { step, index, piece } = cursor;
    if (piece !== undefined && this.#jobs.has(piece)) return 'blocked';
    if (cursor.span[0] === cursor.span[1]) cursor.span = marks.spanAfter(cursor.span[1]);
    const [after, upTo] = cursor.span;
    if (after === upTo) return 'idle';
    if (piece !== undefined && marks.unopened(step, cursor.span, piece).length > 0) return 'blocked';
    marks.wantAlong(step, index, cursor.span, piece);
    cursor.span = [upTo, upTo];
    return 'moved';
  }

  #open(cursor: Cursor): void {
    const { marks } = this.#source.store;
    const { step, piece } = cursor;
    if (piece === undefined || this.#jobs.has(piece)) return;
    cursor.span = marks.spanAfter(cursor.span[0]);
    const parents = marks.unopened(step, cursor.span, piece);
    this.#start(piece, this.#below(step.into), openEdges(this.#source, step, piece, parents));
  }

  #fetchWanted(): void {
    const { marks, bound } = this.#source.store;
    // A row that may be on its way as a child or a starting row is not fetched as a parent too.
    const coming = new Set([...this.#jobs.values()].flatMap((objects) => [...objects]));
    const limited: Table[] = [];
    for (const table of marks.pending) {
      if (this.#jobs.has(table) || coming.has(table.name)) continue;
      const missing = marks.missing(table);
      if (missing.length === 0) marks.pending.delete(table);
      else if (relatedLimit(bound, table)) limited.push(table);
      else {
        const [largest = []] = [...Map.groupBy(missing, ({ step }) => step).values()].sort(
          (a, b) => b.length - a.length,
        );
        const cause = this.#cursors[largest[0]?.step ?? -1]?.step.name;
        const ids = missing.map(({ id }) => id);
        this.#start(table, new Set(), fetchMissing(this.#source, table, ids, cause));
      }
    }
    // Which rows a LIMIT lets in must not depend on which answer came first, so it waits for all the others.
    const [first] = limited.sort((a, b) => a.name.localeCompare(b.name, 'en'));
    if (first && this.#jobs.size === 0) this.#start(first, new Set(), admit(this.#source, first));
  }
}

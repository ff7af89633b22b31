import { setImmediate as nextTick } from 'node:timers/promises';
import { namesOf } from '../../schema/describe.ts';
import { atOrBelow, closure, type Relationship } from '../../schema/relationships.ts';
import type { ChildLinks } from '../cache/childLinks.ts';
import type { ArrivalRange } from '../cache/selection.ts';
import type { SourceObject } from '../plan/boundSet.ts';
import { relatedLimit } from '../plan/plainSet.ts';
import { startsFromPass, type TraversalStep } from '../plan/traversalPlan.ts';
import { childLinksOf, fetchByIds, fetchChildren, fetchWithinLimit } from './fetch.ts';
import type { SetReader } from './setReader.ts';

/** Records of some objects that are yet to be selected in a pass. */
type Inflow = Pick<TraversalStep, 'into' | 'pass'>;

/** Told, while reads are under way, of the objects whose selected records are final. */
export type OnComplete = (reader: SetReader, objects: SourceObject[]) => void;

/** A read, already under way, that queues starting records of some objects. */
export type StartingRead = Inflow & { done: Promise<void> };

/** How far a step has come: `range` holds the arrivals that it follows next, and is empty when it has caught up. */
type Cursor = { step: TraversalStep; links?: ChildLinks; range: ArrivalRange };

/** What a read is for: starting records, an object's queued records, or the children of a query with that id. */
type Purpose = StartingRead | SourceObject | number;

/**
 * Runs all steps of a traversal plan at once, until no record is new. Each round goes as far as the cache allows, and
 * then asks the source for all that is missing. Reads that start in one round share a request.
 */
export class Traversal {
  readonly #reader: SetReader;
  readonly #cursors: Cursor[];
  readonly #downward: Relationship[];
  /** The reads under way, each with the objects that it may yet bring records of. */
  readonly #reads = new Map<Purpose, Set<string>>();
  #onReadEnded = (): void => {};

  constructor(reader: SetReader) {
    const { steps } = reader.plan;
    const last = reader.cache.selection.lastArrival;
    this.#reader = reader;
    this.#cursors = steps.map((step) => ({
      step,
      links: childLinksOf(reader, step),
      range: { after: last, upTo: last },
    }));
    this.#downward = steps
      .filter(({ direction }) => direction === 'down')
      .flatMap(({ relationship }) => relationship ?? []);
  }

  async run(startingReads: StartingRead[], onComplete?: OnComplete): Promise<void> {
    const { limiter, cache } = this.#reader;
    for (const read of startingReads) this.#track(read, read.done, read.into);
    for (;;) {
      // Waiting a tick lets all responses of one composite request arrive, so that the next round sees them together.
      await nextTick();
      try {
        limiter.throwIfStopped();
        const waitingSteps = cache.transaction(() => this.#runRound());
        const starting = startingReads.filter((read) => this.#reads.has(read));
        if (this.#reads.size > 0) onComplete?.(this.#reader, this.#completeObjects([...starting, ...waitingSteps]));
      } catch (error) {
        limiter.stop(error);
      }
      if (this.#reads.size === 0) return limiter.throwIfStopped();
      await new Promise<void>((resolve) => {
        this.#onReadEnded = resolve;
      });
    }
  }

  /** `objects` are those whose records the read brings as starting records or as children. */
  #track(purpose: Purpose, read: Promise<void>, objects: SourceObject[] = []): void {
    this.#reads.set(purpose, atOrBelow(this.#downward, namesOf(objects)));
    void read
      .catch((error: unknown) => this.#reader.limiter.stop(error))
      .finally(() => {
        this.#reads.delete(purpose);
        this.#onReadEnded();
      });
  }

  /** Returns the steps that wait for children from the source. */
  #runRound(): TraversalStep[] {
    const { selection } = this.#reader.cache;
    const waiting = new Set<Cursor>();
    let hasMoved;
    do {
      hasMoved = false;
      for (const object of selection.queuedObjects) if (selection.selectStored(object)) hasMoved = true;
      for (const cursor of this.#cursors) {
        if (waiting.has(cursor)) continue;
        const outcome = this.#follow(cursor);
        if (outcome === 'needsSource') waiting.add(cursor);
        if (outcome === 'moved') hasMoved = true;
      }
    } while (hasMoved);
    for (const cursor of waiting) this.#startChildrenRead(cursor);
    this.#startQueuedReads();
    return [...waiting].map(({ step }) => step);
  }

  /** The objects that get no record from the reads, from the queue, or from the steps that would follow on those. */
  #completeObjects(reads: Inflow[]): SourceObject[] {
    const { bound, cache, plan } = this.#reader;
    const queued = cache.selection.queuedPasses().map(({ object, pass }) => ({ into: [bound.objects[object]!], pass }));
    const stepsAfter = ({ into, pass }: Inflow): Inflow[] =>
      plan.steps.filter((step) => startsFromPass(step, pass) && step.from.some((object) => into.includes(object)));
    const inflows = [...closure([...reads, ...queued], stepsAfter)];
    return bound.objects.filter((object) => !inflows.some(({ into }) => into.includes(object)));
  }

  /** Takes a step from the arrivals that it has not seen, if the cache has all that this needs. */
  #follow(cursor: Cursor): 'moved' | 'idle' | 'needsSource' {
    const { selection } = this.#reader.cache;
    const { step, links } = cursor;
    if (links && this.#reads.has(links.queryId)) return 'needsSource';
    if (isEmpty(cursor.range)) cursor.range = selection.rangeAfter(cursor.range.upTo);
    if (isEmpty(cursor.range)) return 'idle';
    if (links && selection.parentsToAsk(step, cursor.range, links).length > 0) return 'needsSource';
    selection.queueAlong(step, cursor.range, links);
    cursor.range.after = cursor.range.upTo;
    return 'moved';
  }

  #startChildrenRead(cursor: Cursor): void {
    const { selection } = this.#reader.cache;
    const { step, links } = cursor;
    if (!links || this.#reads.has(links.queryId)) return;
    cursor.range = selection.rangeAfter(cursor.range.after);
    const parents = selection.parentsToAsk(step, cursor.range, links);
    this.#track(links.queryId, fetchChildren(this.#reader, step, links, parents), step.into);
  }

  #startQueuedReads(): void {
    const { bound, cache } = this.#reader;
    // A record that may be on its way as a child or a starting record is not fetched as a parent too.
    const onTheirWay = new Set([...this.#reads.values()].flatMap((objects) => [...objects]));
    const withLimit: SourceObject[] = [];
    for (const object of cache.selection.queuedObjects) {
      if (this.#reads.has(object) || onTheirWay.has(object.name)) continue;
      const queued = cache.selection.queued(object);
      const ids = queued.map(({ id }) => id);
      if (ids.length === 0) cache.selection.queuedObjects.delete(object);
      else if (relatedLimit(bound, object)) withLimit.push(object);
      else this.#track(object, fetchByIds(this.#reader, object, ids, this.#commonestStep(queued)));
    }
    // Which records a LIMIT lets in must not depend on which response came first, so such a read waits for all others.
    const [first] = withLimit.sort((a, b) => a.name.localeCompare(b.name, 'en'));
    if (first && this.#reads.size === 0) this.#track(first, fetchWithinLimit(this.#reader, first));
  }

  #commonestStep(queued: Array<{ step: number | null }>): TraversalStep | undefined {
    const groups = [...Map.groupBy(queued, ({ step }) => step)].sort(([, a], [, b]) => b.length - a.length);
    return this.#cursors.find(({ step }) => step.index === groups[0]?.[0])?.step;
  }
}

const isEmpty = ({ after, upTo }: ArrivalRange): boolean => after === upTo;

import type { Difference } from '../load/model/difference.ts';

const MOST_LISTED = 1000;

/** Counts all the differences that verify finds, and keeps the first thousand. */
export class Differences {
  readonly listed: Difference[] = [];
  total = 0;
  readonly #counts = new Map<string, number>();

  readonly report = (difference: Difference): void => {
    const { set, object } = difference;
    this.#counts.set(`${set} ${object}`, this.countOf(set, object) + 1);
    this.total++;
    if (this.listed.length < MOST_LISTED) this.listed.push(difference);
  };

  countOf(set: number, object: string): number {
    return this.#counts.get(`${set} ${object}`) ?? 0;
  }
}

import type { Difference } from '../load/model/difference.ts';

const MOST_LISTED = 1000;

/** Counts all that verify finds, and keeps the first thousand. Values that the org changed are counted apart, and come last. */
export class Differences {
  total = 0;
  changedByOrg = 0;
  readonly #failures: Difference[] = [];
  readonly #orgChanges: Difference[] = [];
  readonly #counts = new Map<string, number>();

  readonly report = (difference: Difference): void => {
    const { set, object, kind } = difference;
    if (kind === 'changedByOrg') {
      this.changedByOrg++;
      if (this.changedByOrg <= MOST_LISTED) this.#orgChanges.push(difference);
      return;
    }
    this.#counts.set(`${set} ${object}`, this.countOf(set, object) + 1);
    this.total++;
    if (this.total <= MOST_LISTED) this.#failures.push(difference);
  };

  get listed(): Difference[] {
    return [...this.#failures, ...this.#orgChanges].slice(0, MOST_LISTED);
  }

  countOf(set: number, object: string): number {
    return this.#counts.get(`${set} ${object}`) ?? 0;
  }
}

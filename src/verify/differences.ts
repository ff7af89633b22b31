/** What verify finds to differ between the files and the org. */
export type Difference = {
  set: number;
  object: string;
  /**
   * `missing`: a row of the file is not in the org. `extra`: the org has a record that the plan deletes.
   * `changedByOrg`: automation changed the value while it was loaded, which is no failure.
   */
  kind: 'missing' | 'extra' | 'duplicate' | 'ambiguous' | 'value' | 'link' | 'changedByOrg';
  /** The row's key, or else its id in the file. */
  row: string;
  /** The row's name or subject, where `row` is an id. */
  name?: string;
  line?: number;
  targetId?: string;
  /** For a `duplicate`: the record that `targetId` repeats. */
  duplicateOf?: string;
  field?: string;
  expected?: string | null;
  actual?: string | null;
};

export type Report = (difference: Difference) => void;

/** What a `link` difference expects where the parent itself is missing from the org. */
export const MISSING_PARENT = '(new)';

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

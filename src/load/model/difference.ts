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

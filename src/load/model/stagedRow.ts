import type { Row } from '../../core/row.ts';

/** `adopt`: the row will exist once its parents do, and is found then. `none`: it is not there, and will not be. */
export type Action = 'insert' | 'update' | 'adopt' | 'keep' | 'none';
/** Holds what is foreseen until the row is sent, so the counts always add up. */
export type Outcome = 'inserted' | 'updated' | 'unchanged' | 'skipped' | 'failed';

/** `deferred`: on a cycle, so set afterwards. `unusable`: the parent exists, but the org would refuse it. */
export type Link = { parent: number; target: string | null; action: Action; state: null | 'deferred' | 'unusable' };

export type StagedRow = {
  n: number;
  tableId: number;
  line: number;
  sourceId: string | null;
  /** How the id map knows the row. */
  identity: string | null;
  action: Action;
  outcome: Outcome;
  /** Whether the org makes the row by itself. */
  made: number;
  target: string | null;
  /** Fields still to be set after the row is written. */
  later: string[];
  data: Row;
  /** The matched target row's values. */
  current?: Row;
  links: Record<string, Link | undefined>;
};

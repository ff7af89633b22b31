/** What estimate and export report of a selection. `--json` shows these types. */
import type { Integrity } from '../../plan/plan.ts';
import type { Direction } from '../plan/traversalPlan.ts';

export type { Direction };

/** One relationship, in one direction, in one phase. `rows` includes rows that were selected already. */
export type Join = { relationship: string; direction: Direction; rows: number };

export type ObjectCount = {
  name: string;
  /** The starting rows plus the rows of all joins into the object. */
  totalRows: number;
  /** The rows that an export writes. */
  uniqueRows: number;
  storageBytes: number;
};

export type GraphRelationship = {
  name: string;
  child: string;
  parents: string[];
  /** Whether selection follows it from parent to child. */
  onPath: boolean;
  /** Where its joins stand in `joins`, from 1. */
  joins: number[];
};

/** The values of a field in `cover` that occur, and that no record of the subset has. */
export type Uncovered = { field: string; values: string[] };

/** What one object set selects. */
export type SetSelection = {
  /** From 1, the top-level `objects` first. */
  set: number;
  /** The option used: `none` for a set without a `subset` block. */
  integrity: Integrity | 'none';
  fallback?: { from: Integrity; cause: string };
  /** In the order that selection makes them. */
  joins: Join[];
  objects: ObjectCount[];
  /** For each criterion with a hierarchy, its keys before and after traversal. */
  hierarchies?: Array<{ initial: string[]; final: string[] }>;
  /** The relationships that were the first to bring in the most rows, the largest first. */
  largest: Array<{ relationship: string; direction: Direction; newRows: number }>;
  graph: { starts: Array<{ object: string; rows: number }>; relationships: GraphRelationship[] };
  /** Under `--fit`: the starting rows kept, and whether that is all of them. */
  fit?: { startingRows: number; complete: boolean };
  /** Under `exclude`: rows left out because they require an excluded row, and optional lookups emptied. */
  excluded?: { droppedRows: number; emptiedLookups: number };
  /** Under `cover`. Empty if every value is in the subset. */
  uncovered?: Uncovered[];
};

export const storageOf = ({ objects }: SetSelection): number =>
  objects.reduce((sum, { storageBytes }) => sum + storageBytes, 0);

/** Of all sets together. Undefined if no criterion has `cover`. */
export const uncoveredOf = (sets: SetSelection[]): Uncovered[] | undefined =>
  sets.some(({ uncovered }) => uncovered) ? sets.flatMap(({ uncovered = [] }) => uncovered) : undefined;

/** One record on the way from a starting row to the record asked about. */
export type ChainLink = {
  object: string;
  id: string;
  /** The relationship that leads here from the link before. The first link has `origin` instead. */
  relationship?: string;
  direction?: Direction;
  /** The place in the plan that selects the starting row. */
  origin?: string;
};

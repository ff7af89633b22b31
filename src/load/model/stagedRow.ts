import type { Row } from '../../core/row.ts';
import type { PlaceholderId, TargetRecord } from './recordId.ts';

/** `matchAfterParent`: the row will exist once its parents do, and is found then. `none`: it is not there, and will not be. */
export type Action = 'insert' | 'update' | 'matchAfterParent' | 'keep' | 'none';
/** The actions that take a request. */
export type SentAction = Exclude<Action, 'keep' | 'none'>;
/** Holds what is predicted until the row is sent, so the counts always add up. */
export type Outcome = 'inserted' | 'updated' | 'unchanged' | 'skipped' | 'failed';

/**
 * Why a row depends on another.
 * - `lookup`: a field of the row points at it.
 * - `createdBy`: Salesforce creates the row's record when that one is inserted, as it does a person account's contact.
 * - `sameRecord`: it is the same record, in an earlier entry.
 * - `after`: no field points at it, but it must be written first, as a standard price before a product's other prices.
 * - `text`: a text field holds its id. The row waits for it, but is loaded even if that one fails.
 */
export type LinkKind = 'lookup' | 'text' | 'createdBy' | 'sameRecord' | 'after';

/** `deferred`: on a cycle, so set afterwards. `unusable`: the parent exists, but the org would refuse it. */
export type Link = {
  parent: number;
  target: string | null;
  placeholder: PlaceholderId | null;
  action: Action;
  state: null | 'deferred' | 'unusable';
};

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
  autoCreated: number;
  /** Whether `sf subset copy` has the row only as a parent. Such a row is added if it is missing, and never updated. */
  parentOnly: number;
  /** The id of the row's record in the target. */
  target: string | null;
  /** Set in place of `target` where the check matches the row to a record that an earlier set has yet to insert. */
  placeholder: PlaceholderId | null;
  /** Fields still to be set after the row is written. */
  deferredFields: string[];
  data: Row;
  /** The matched target row's values. */
  current?: TargetRecord;
  /** A lookup's link is under its field's name, a text link under `<field> <id>`, and any other under its kind. */
  links: Record<string, Link | undefined>;
};

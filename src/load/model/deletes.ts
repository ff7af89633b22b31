// The types of a delete: why a record goes, and what ties it to others.
import type { RecordId } from './recordId.ts';

/** Why a record is to be deleted. A record with any reason but `cascade` is called *named*. */
export type DeleteReason =
  /** A plan entry selects it. `index` is the entry's position in its set. */
  | { kind: 'entry'; set: number; index: number }
  /** The files add-on of the set removes it. */
  | { kind: 'files'; set: number }
  /** The import that is being undone inserted it. */
  | { kind: 'undo' }
  /** The same, but it has changed since, and undo has `--force`. */
  | { kind: 'forced' }
  /** CPQ's triggers created it, and the files hold such a record too. */
  | { kind: 'cpq' }
  /** The org deletes it along with its parent. */
  | { kind: 'cascade' };

/**
 * A part of a delete's records.
 * `exploring`: those whose children are being looked for.
 * `parents`: the named records that have children.
 */
export type DeleteScope = 'all' | 'named' | 'cascaded' | 'exploring' | 'parents';

/** What ties a child record to a parent that is to be deleted. */
export type DeleteLink = {
  /**
   * `cascade`: the org deletes the child too. `restrict`: the child blocks the delete. `lookup`: the org clears the field.
   * `companion`: no lookup, but the parent must go last, as a standard price does after the product's other prices.
   * Its `field` is the name of that rule.
   */
  kind: 'cascade' | 'restrict' | 'lookup' | 'companion';
  object: string;
  child: RecordId;
  field: string;
  parent: RecordId;
};

/** The records that CPQ's triggers created when an import set `field`, such as `Opportunity.SBQQ__Contracted__c`. */
export type CreatedByCpq = {
  field: string;
  records: Array<{ object: string; id: string }>;
  /** The latest save of any of them, or of their children, when the import first saw them. */
  lastSaved?: string;
};

export type DeleteCount = { object: string; rows: number; cascade: boolean };

/** A number of records of `object` that point, in `field`, at records to be deleted. */
export type LookupCount = { object: string; field: string; rows: number };

export type DeleteTotals = { selected: number; deleted: number; failed: number };

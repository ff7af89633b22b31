import type { Row } from '../../../core/row.ts';
import type { FieldDescribe } from '../../../schema/describe.ts';
import type { RecordId, TargetRecord } from '../../model/recordId.ts';
import type { Key } from '../../read/keys.ts';

export type OnRecords = (records: TargetRecord[]) => void;

/** `path` is the field's name, or the way to it through lookups, as in `Account.Name`. */
export type FieldFilter = { path: string; field: FieldDescribe; values: string[] };

/**
 * A read-only view of the target's records of one object. `LiveTarget` shows them as they are. `ProjectedTarget` shows
 * them as the job's earlier steps will leave them, which lets the check match a set before those steps have run.
 * A record may be handed over twice.
 */
export interface TargetView {
  /** Whether earlier steps will insert or update records of this object. */
  readonly hasPendingWrites: boolean;
  /** True once `checkIfEmpty` has shown that there is nothing to find. */
  readonly isEmpty: boolean;
  /** Spends one small query to spare all the searches, if the org has no such record. */
  checkIfEmpty(): Promise<void>;
  byIds(ids: RecordId[], onRecords: OnRecords): Promise<void>;
  /** The keys all have the same paths, and `fields` are the fields at those paths. Other records may come too. */
  byKeys(keys: Key[], fields: FieldDescribe[], onRecords: OnRecords): Promise<void>;
  /** The existing records with one of some values, such as the children of some parents. */
  byField(filter: FieldFilter, where: string | undefined, onRecords: OnRecords): Promise<void>;
  /** The existing records that meet a SOQL condition. */
  byCondition(where: string | undefined, onRecords: OnRecords): Promise<void>;
  /** The records that earlier steps will insert. */
  pendingInserts(): Iterable<TargetRecord>;
  /** The id that earlier steps will put in the id map for this row. */
  pendingMapping(identity: string): RecordId | undefined;
}

/** A record's values as text, to compare them with a row's cells. */
export function cellsOf(record: TargetRecord): Row {
  const cells: Row = {};
  for (const path in record) cells[path] = record[path]?.toString() ?? null;
  return cells;
}

import type { FieldDescribe, ObjectDescribe } from '../../schema/describe.ts';
import type { Deferral, Rule } from '../../schema/rule.ts';
import type { Row } from '../../core/row.ts';
import type { FileKind } from '../../plan/files.ts';
import { writesRows, type ApiSettings, type Entry, type ObjectSet } from '../../plan/plan.ts';
import { ruleOf } from '../../schema/rules.ts';
import type { StagedRow } from './stagedRow.ts';
import type { Value } from './storedValues.ts';

/** The rows of one plan entry, or the parents of one object that a set only points at, as the target sees them. */
export type Table = {
  id: number;
  set: ObjectSet;
  /** Under the target's names. Absent for parents that are only pointed at. */
  entry?: Entry;
  /** Set for the files, attachments or notes of `core:ExportFiles`, which have no entry of their own. */
  fileKind?: FileKind;
  /** How the rows travel, if no entry says. */
  api?: ApiSettings;
  describe: ObjectDescribe;
  rule: Rule;
  operation: 'Insert' | 'Update' | 'Upsert' | 'Readonly' | 'DeleteHierarchy';
  /** The CSV file, if there is one. */
  path?: string;
  columns: string[];
  /** Each column's header cell, as the file spells it. */
  headers?: Map<string, string>;
  /** A row of empty cells, if every row of the file has them all. Most are empty, so the stage keeps only the others. */
  blank?: Row;
  /** The columns whose dates `shiftDates` moves. */
  shiftedColumns?: string[];
  /** What identifies a row in the target, the best first. */
  keys: string[][];
  /** Whether the rows are also matched by their own id, unique fields, parents and values. */
  matchesFully?: boolean;
  /** The fields that the file supplies and the org accepts, lookups included. */
  fields: FieldDescribe[];
  /** The lookups that are written, or that a key needs. */
  lookups: Lookup[];
  deferrals: Deferral[];
  /** The fields whose text names staged rows, and the last set that holds one of those rows. Unset if there is none. */
  textLinks?: { fields: Set<string>; lastSet: number };
  /** The record type for rows that need one of its kind and lack their own. */
  substituteRecordType?: string;
  /** Whether the row's record holds what automation made of this value. Absent if the journal knows of no such value. */
  isChangedByOrg?: (row: StagedRow, field: FieldDescribe, value: Value) => boolean;
  /** New rows that go to the fallback owner, once the check has counted them. */
  ownersReplaced?: number;
  /** Records that Salesforce created under a new parent, and that were deleted because the file does not have them. */
  surplusDeleted?: number;
  /** An interrupted run has finished the table's set, so this run neither matches nor writes its rows. */
  wasLoadedEarlier?: boolean;
};

export type Lookup = {
  field: FieldDescribe;
  parents: string[];
  /** Paths in the parent, as the file's reference columns give them: `Name` for `Account.Name`. */
  paths: string[];
};

/** A table with no keys, fields or lookups yet. `file` is its CSV file, if it has one. */
export function newTable(
  { set, describe, operation }: Pick<Table, 'set' | 'describe' | 'operation'>,
  file?: Pick<Table, 'path' | 'columns'>,
): Omit<Table, 'id'> {
  const { path, columns = [] } = file ?? {};
  const rule = ruleOf(describe.name);
  return { set, describe, operation, rule, path, columns, keys: [], fields: [], lookups: [], deferrals: [] };
}

export const isWritten = ({ operation }: Table): boolean => writesRows(operation);

export const apiOf = ({ entry, api }: Table): ApiSettings => entry?.api ?? api ?? {};

/** An Upsert looks for its rows even where the object cannot be updated, and so runs as Insert. */
export const matchesByKey = ({ operation, entry }: Table): boolean =>
  operation !== 'Insert' || entry?.operation === 'Upsert';

export const inserts = ({ operation }: Table): boolean => operation === 'Insert' || operation === 'Upsert';

/** Rows such as products, which are matched fully and added if they are missing, but never overwritten. */
export const isReferenceData = ({ matchesFully, entry }: Table): boolean =>
  Boolean(matchesFully && entry?.skipExistingRecords);

/** Whether the field's value depends on the day of the import. */
export const isShifted = ({ shiftedColumns }: Table, { name }: FieldDescribe): boolean =>
  shiftedColumns?.includes(name) ?? false;

/** How messages name a table. */
export const placeOf = (table: Table): string => table.entry?.place ?? table.describe.name;

import type { RowInContext } from '../../schema/rules.ts';
import type { Row } from '../../core/row.ts';
import type { Entry, ObjectSet } from '../../plan/plan.ts';
import { Database } from '../../core/database.ts';
import { isWritten, type Table } from '../model/table.ts';
import type { StagedRow } from '../model/stagedRow.ts';
import { PendingDeletes } from './deletes/pendingDeletes.ts';
import { IndexedRecords } from './indexedRecords.ts';
import { Links } from './links.ts';
import { RowOutcomes } from './rows/rowOutcomes.ts';
import { EarlierRows } from './earlierRows.ts';
import { MatchCandidates } from './rows/matchCandidates.ts';
import { FoundRecords } from './foundRecords.ts';
import { FileRows } from './rows/fileRows.ts';
import { RowActions } from './rows/rowActions.ts';
import { RowMatches } from './rows/rowMatches.ts';
import { RowsToWrite } from './rows/rowsToWrite.ts';
import { RowWaits } from './rows/rowWaits.ts';
import { RowTotals } from './rows/rowTotals.ts';
import { StagedRows } from './rows/stagedRows.ts';
import { TargetFiles } from './targetFiles.ts';
import { UserForms } from './userForms.ts';
import { TextIds } from './textIds.ts';
import { ValueCandidates } from './valueCandidates.ts';
import { WriteQueues } from './writeQueue.ts';

const PAGES_AT_ONCE = 8;

/** A job's rows and the links between them, on disk. Everything that a lookup points at is a row here. */
export class Stage {
  readonly #db = new Database();
  readonly tables: Table[] = [];
  readonly totals = new RowTotals(this.#db);
  readonly staged = new StagedRows(this.#db, this.tables);
  readonly links = new Links(this.#db);
  readonly textIds = new TextIds(this.#db);
  readonly matches = new RowMatches(this.#db, this.staged);
  readonly actions = new RowActions(this.#db, this.staged);
  readonly candidates = new MatchCandidates(this.#db);
  readonly earlierRows = new EarlierRows(this.#db);
  readonly found = new FoundRecords(this.#db);
  readonly indexedRecords = new IndexedRecords(this.#db);
  readonly files = new FileRows(this.#db);
  readonly targetFiles = new TargetFiles(this.#db);
  readonly userForms = new UserForms(this.#db);
  readonly valueCandidates = new ValueCandidates(this.#db);
  readonly deletes = new PendingDeletes(this.#db);
  /** What DeleteSource entries delete from the source org. */
  readonly sourceDeletes = new PendingDeletes();
  readonly outcomes = new RowOutcomes(this.#db);
  readonly toWrite = new RowsToWrite(this.#db, this.staged);
  readonly waits = new RowWaits(this.#db);
  readonly writeQueues = new WriteQueues(this.#db);
  /** During the check: whether the target has no record of an object, for the objects that were asked about. */
  readonly emptiness = new Map<string, { isEmpty: boolean; askedAt: number }>();
  /** The tables whose rows may not have all the records that the id map holds of their object. */
  readonly lackingMappedRecords = new Set<Table>();
  /** The user who owns the records whose own owner the target lacks, if the plan names one. */
  fallbackOwner?: string;
  /** Whether the object has a trigger, flow or workflow rule that stays on, or may have one that the org does not list. */
  mayCreateRecords?: (object: string) => boolean;

  constructor() {
    // Never committed: scratch space needs no commit, and each one would write its pages out.
    this.#db.exec('BEGIN');
  }

  addTable(table: Omit<Table, 'id'>): Table {
    const added = { ...table, id: this.tables.length };
    this.tables.push(added);
    return added;
  }

  /** The tables of the set's entries and their parents. Those of its files are loaded by a step of their own. */
  tablesOf(set: ObjectSet): Table[] {
    return this.tables.filter((table) => table.set === set && !table.fileKind);
  }

  /** The tables that write this table's object before it does, in its own set or an earlier one. */
  earlierLoadsOf(table: Table): Table[] {
    return this.tables.filter((other) => other.id < table.id && other.describe === table.describe && isWritten(other));
  }

  /** Undefined for an entry that reads no file, or whose object the target lacks. */
  tableOfEntry({ place }: Entry): Table | undefined {
    return this.tables.find(({ entry }) => entry?.place === place);
  }

  tableOf(row: { tableId: number }): Table {
    return this.tables[row.tableId]!;
  }

  /** The table's share, by its size, of the pages that may be in memory while all tables ask the org at once. */
  pagesAtOnce(table: Table): number {
    return Math.ceil((PAGES_AT_ONCE * this.staged.count(table)) / this.staged.total) || 1;
  }

  /** The row as the standard objects' rules read it. */
  inContext(row: StagedRow): RowInContext {
    const values = ({ data, links }: StagedRow): Row => {
      const cells = { ...data };
      for (const field in links) cells[field] = `#${links[field]?.parent}`;
      return cells;
    };
    return {
      row: values(row),
      parent: (field) => row.links[field] && values(this.staged.get(row.links[field].parent)),
    };
  }

  close(): void {
    this.sourceDeletes.close();
    this.#db.close();
  }
}

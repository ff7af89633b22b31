import { cached } from '../../../core/cached.ts';
import type { Row } from '../../../core/row.ts';
import type { FieldDescribe } from '../../../schema/describe.ts';
import {
  isPlaceholder,
  matchedId,
  placeholderFor,
  type PlaceholderId,
  type RecordId,
  type TargetRecord,
} from '../../model/recordId.ts';
import type { Action, StagedRow } from '../../model/stagedRow.ts';
import { isWritten, type Table } from '../../model/table.ts';
import { columnsOf, hasColumn, keyIn, type Key } from '../../read/keys.ts';
import { fieldsOpenToUpdate, valueToWrite } from '../../model/rowChanges.ts';
import type { CheckContext } from '../../target/context.ts';
import type { IdIndex } from '../../store/foundRecords.ts';
import type { Stage } from '../../store/stage.ts';
import type { FieldFilter } from './keyQueries.ts';
import { LiveTarget } from './liveTarget.ts';

type OnRecords = (records: TargetRecord[]) => void;

/** The steps before a set, none of which has run. */
export type EarlierSteps = {
  /** The delete steps with a lower number count as done. */
  before: number;
  /** The tables of the earlier sets, matched and with their actions planned. */
  tables: Table[];
  /** The running user, who owns the records that are inserted with no owner. */
  userId?: string;
};

/**
 * A read-only view of the target's records of one table's object, with the inserts, updates and deletes of the earlier
 * steps applied. That lets the check match a set before those steps have run. With no such steps, it shows the records as
 * they are. A record may be handed over twice.
 */
export class TargetView {
  readonly #live: LiveTarget;
  readonly #stage: Stage;
  readonly #table: Table;
  readonly #earlier: EarlierSteps;
  /** The earlier tables that write this object. */
  readonly #writers: Table[];
  readonly #hasDeletes: boolean;
  /** The lookups whose parent an earlier step may delete. */
  readonly #clearable: FieldDescribe[];
  /** Each writer's index of keys, by the writer and the key's paths. */
  readonly #keyIndexes = new Map<string, IdIndex>();

  constructor(context: CheckContext, table: Table, earlier: EarlierSteps = { before: 0, tables: [] }) {
    const losesRecords = (object: string): boolean => context.stage.deletes.deletesObjectBefore(object, earlier.before);
    this.#stage = context.stage;
    this.#table = table;
    this.#earlier = earlier;
    this.#writers = earlier.tables.filter((other) => other.describe === table.describe && isWritten(other));
    this.#hasDeletes = losesRecords(table.describe.name);
    this.#clearable = table.lookups.filter(({ parents }) => parents.some(losesRecords)).map(({ field }) => field);
    this.#live = new LiveTarget(context, { ...table, fields: [...table.fields, ...this.#clearable] });
  }

  /** Whether earlier steps will insert or update records of this object. */
  get hasPendingWrites(): boolean {
    return this.#writers.length > 0;
  }

  /** True once `checkIfEmpty` has shown that there is nothing to find. */
  get isEmpty(): boolean {
    return this.#live.isEmpty && !this.hasPendingWrites;
  }

  /** Spends one small query to spare all the searches, if the org has no such record. */
  checkIfEmpty(): Promise<void> {
    return this.#live.checkIfEmpty();
  }

  byIds(ids: RecordId[], onRecords: OnRecords): Promise<void> {
    onRecords(this.#projectAll(ids.filter(isPlaceholder).map((id) => this.#inserted(id))));
    return this.#live.byIds(ids, (records) => onRecords(this.#projectAll(records)));
  }

  /** The keys all have the same paths, and `fields` are the fields at those paths. Other records may come too. */
  async byKeys(keys: Key[], fields: FieldDescribe[], onRecords: OnRecords): Promise<void> {
    const gainingKey = this.#recordsGiven(keys);
    await this.#live.byKeys(keys, fields, (records) => {
      for (const { Id } of records) gainingKey.delete(Id!);
      onRecords(this.#projectAll(records));
    });
    for (const [id, key] of gainingKey) {
      // A part of the key that the earlier file lacks, such as a formula, is taken to fit.
      if (isPlaceholder(id)) onRecords(this.#projectAll([{ ...columnsOf(key), ...this.#inserted(id) }]));
    }
    await this.#live.byIds([...gainingKey.keys()], (records) => onRecords(this.#projectAll(records)), keys[0]!.paths);
  }

  /** The existing records with one of some values, such as the children of some parents. */
  byField(filter: FieldFilter, where: string | undefined, onRecords: OnRecords): Promise<void> {
    return this.#live.byField(filter, where, (records) => onRecords(this.#projectAll(records)));
  }

  /** The existing records that meet a SOQL condition. */
  byCondition(where: string | undefined, onRecords: OnRecords): Promise<void> {
    return this.#live.byCondition(where, (records) => onRecords(this.#projectAll(records)));
  }

  /** The records that earlier steps will insert. */
  *pendingInserts(): Generator<TargetRecord> {
    for (const writer of this.#writers) {
      for (const row of this.#stage.actions.rowsWith(writer, ['insert']))
        yield* this.#projectAll([this.#inserted(placeholderFor(row.n))]);
    }
  }

  /** The id that earlier steps will put in the id map for this row. */
  pendingMapping(identity: string): RecordId | undefined {
    const rows = this.#writers.flatMap((writer) => this.#stage.earlierRows.withIdentity(writer, identity));
    const last = rows.findLast((row) => !row.filtered && (matchedId(row) !== null || row.action === 'insert'));
    return last && idAfterLoad(last);
  }

  /** The records to which the earlier sets may give one of these keys, each with that key. */
  #recordsGiven(keys: Key[]): Map<RecordId, Key> {
    const records = new Map<RecordId, Key>();
    if (!this.hasPendingWrites) return records;
    const distinct = new Map(keys.map((key) => [key.joined.toLowerCase(), key]));
    for (const writer of this.#writers) {
      const written = [...writer.fields, ...this.#table.fields].map(({ name }) => name);
      const paths = keys[0]!.paths.filter((path) => hasColumn(writer.columns, path) || written.includes(path));
      const index = cached(this.#keyIndexes, `${writer.id} ${paths.join()}`, () => this.#indexKeys(writer, paths));
      for (const key of distinct.values()) {
        const known = keyIn(columnsOf(key), paths);
        for (const id of known ? index.idsWith(known.joined.toLowerCase()) : []) records.set(id, key);
      }
    }
    return records;
  }

  #indexKeys(writer: Table, paths: string[]): IdIndex {
    const index = this.#stage.found.newIndex();
    // A key such as `Account.Name` changes with the parent, even if the row itself is not written.
    const followsParent = paths.some((path) => path.includes('.'));
    const actions: Action[] = followsParent ? ['insert', 'update', 'keep'] : ['insert', 'update'];
    for (const row of this.#stage.actions.rowsWith(writer, actions)) {
      const record =
        row.action === 'insert'
          ? this.#inserted(placeholderFor(row.n), row)
          : this.#write({ ...row.data }, row, writer.fields);
      const key = keyIn(cellsOf(record), paths);
      if (key) index.add(key.joined.toLowerCase(), idAfterLoad(row));
    }
    return index;
  }

  /** A record as an earlier set will insert it. */
  #inserted(id: PlaceholderId, row = this.#stage.staged.get(id)): TargetRecord {
    const { fields } = this.#stage.tableOf(row);
    const record: TargetRecord = { ...row.data, Id: id, CreatedDate: null };
    for (const field of new Set([...fields, ...this.#table.fields])) {
      if (field.createable) setField(record, field, this.#defaultOf(field));
    }
    return this.#write(record, row, fields);
  }

  #projectAll(records: TargetRecord[]): TargetRecord[] {
    const remaining = this.#hasDeletes ? records.filter(({ Id }) => !this.#isDeleted(Id!)) : records;
    const mayChange = this.hasPendingWrites || this.#clearable.length > 0;
    return mayChange ? remaining.map((record) => this.#updated(record)) : remaining;
  }

  /** The record once the earlier sets have updated it, and the earlier deletes have cleared its lookups. */
  #updated(stored: TargetRecord): TargetRecord {
    const record = { ...stored };
    for (const n of this.#stage.earlierRows.changing(record.Id!, this.#writers)) {
      const row = this.#stage.staged.get(n);
      const table = this.#stage.tableOf(row);
      const keepsUpdatedParent = ({ name }: FieldDescribe): boolean => {
        const link = row.links[name];
        return link?.action === 'update' && matchedId(link) === row.current?.[name];
      };
      this.#write(record, row, [...fieldsOpenToUpdate(table, row), ...table.fields.filter(keepsUpdatedParent)]);
    }
    for (const field of this.#clearable) {
      const parent = record[field.name];
      if (parent && this.#isDeleted(parent)) setField(record, field, null);
    }
    return record;
  }

  #isDeleted(id: RecordId): boolean {
    return this.#stage.deletes.isDeletedBefore(id, this.#earlier.before);
  }

  #write(record: TargetRecord, row: StagedRow, fields: FieldDescribe[]): TargetRecord {
    for (const field of fields) {
      const value = valueToWrite(this.#stage.tableOf(row), row, field);
      if (value !== undefined) setField(record, field, value, row.data);
    }
    return record;
  }

  #defaultOf({ name, defaultValue, picklistValues }: FieldDescribe): string | null {
    if (name === 'OwnerId') return this.#stage.fallbackOwner ?? this.#earlier.userId ?? null;
    return picklistValues.find((entry) => entry.defaultValue)?.value ?? defaultValue?.toString() ?? null;
  }
}

const idAfterLoad = (row: Pick<StagedRow, 'n' | 'target' | 'placeholder'>): RecordId =>
  matchedId(row) ?? placeholderFor(row.n);

/** Setting `AccountId` also sets paths such as `Account.Name`, as far as the row's `cells` give them. */
function setField(
  record: TargetRecord,
  { name, relationshipName }: FieldDescribe,
  value: RecordId | null,
  cells: Row = {},
): void {
  record[name] = value;
  if (!relationshipName) return;
  for (const path of Object.keys({ ...record, ...cells }).filter((key) => key.startsWith(`${relationshipName}.`))) {
    if (value === null) record[path] = null;
    else if (path in cells) record[path] = cells[path]!;
  }
}

/** A record's values as text, to compare them with a row's cells. */
function cellsOf(record: TargetRecord): Row {
  const cells: Row = {};
  for (const path in record) cells[path] = record[path]?.toString() ?? null;
  return cells;
}

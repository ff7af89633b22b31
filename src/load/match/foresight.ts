import type { FieldDescribe } from '../../schema/describe.ts';
import type { OrgClient } from '../../org/client.ts';
import { quote } from '../../org/soql.ts';
import type { Row } from '../../core/row.ts';
import { ENOUGH, FileKeys } from '../read/fileKeys.ts';
import { keyIn, type Key } from '../read/keys.ts';
import { NOT_YET, openFields, wanted } from '../records.ts';
import { idsOf, type Stage, type StagedRow } from '../store/stage.ts';
import { isWritten, type Table } from '../model/table.ts';
import { FieldSearch } from './fieldSearch.ts';
import { isPromised, promisedIdOf, promisedRow } from './promised.ts';

/** What the check knows of the steps before a set, none of which has run. `userId` owns the rows that name no owner. */
export type Earlier = { tables: Table[]; userId: string };

/** Shows the target's rows of one table's object as the steps before that table will have left them. */
export class Foresight {
  /** The earlier tables that write the object. */
  readonly writers: Table[];
  /** The delete steps before this one count as done. */
  readonly goneBefore: number;
  readonly search: FieldSearch;
  readonly #stage: Stage;
  readonly #table: Table;
  readonly #userId?: string;
  readonly #fileKeys: FileKeys;
  readonly #indexed = new Set<string>();
  /** The earlier sets' tables whose rows this one must not take for its own, whether or not they have run. */
  readonly #rivals: Table[];
  /** The lookups that a delete may clear. */
  readonly clearable: FieldDescribe[];

  constructor(stage: Stage, table: Table, goneBefore: number, earlier?: Earlier) {
    this.#stage = stage;
    this.#table = table;
    this.search = new FieldSearch(stage.found);
    this.goneBefore = goneBefore;
    this.#userId = earlier?.userId;
    this.#fileKeys = new FileKeys(stage);
    this.writers = earlier?.tables.filter((other) => other.describe === table.describe && isWritten(other)) ?? [];
    // A plan that names the key of rows which it only links to, or deletes, means any row that has it.
    const needsOwnRow = isWritten(table) || (table.operation === 'Readonly' && !table.entry?.externalId);
    this.#rivals = stage.tables.filter(
      (other) =>
        needsOwnRow && other.describe === table.describe && isWritten(other) && other.set.number < table.set.number,
    );
    const isDoomed = (object: string): unknown =>
      stage.db.get('SELECT 1 FROM doomed WHERE step < ? AND object = ?', goneBefore, object);
    this.clearable = earlier
      ? table.lookups.flatMap(({ field, parents }) => (parents.some(isDoomed) ? field : []))
      : [];
    for (const { id } of this.writers) {
      stage.db.run(
        `INSERT OR IGNORE INTO fileKeys SELECT ?, identity, n, NULL FROM rows
         WHERE tableId = ? AND NOT filtered AND (target IS NOT NULL OR action = 'insert')`,
        `${id} remembered`,
        id,
      );
    }
  }

  /** The id that the earlier sets will have put in the id map. */
  mapped(identity: string): string | undefined {
    const sql = 'SELECT n FROM fileKeys WHERE list = ? AND folded = ?';
    const [last] = this.writers
      .flatMap(({ id }) => this.#stage.db.get<{ n: number }>(sql, `${id} remembered`, identity) ?? [])
      .reverse();
    return last && this.#idsOf([last.n], 'true')[0];
  }

  /** Whether an earlier set gives the target row to another source record, as their Salesforce ids show. */
  isAnothers(id: string, { identity, sourceId }: Pick<StagedRow, 'identity' | 'sourceId'>): boolean {
    if (this.#rivals.length === 0 || !identity || identity !== sourceId) return false;
    const holders = this.#stage.db.all<{ identity: string }>(
      `SELECT identity FROM rows WHERE (target = ? OR n = ?) AND +tableId IN ${idsOf(this.#rivals)}
         AND identity = sourceId AND NOT filtered`,
      id,
      isPromised(id) ? promisedRow(id) : null,
    );
    return holders.length > 0 && holders.every((holder) => holder.identity !== identity);
  }

  /** The ids of the rows that the earlier sets may give this key. */
  given(key: Key): string[] {
    const numbers = this.writers.flatMap((writer) => [
      ...this.#fileKeys.find(writer, key),
      ...this.#unlinked(writer, key),
    ]);
    const changing = key.paths.some((path) => path.includes('.'))
      ? "action IN ('insert', 'update', 'keep')"
      : "action IN ('insert', 'update')";
    return numbers.length > 0 ? this.#idsOf(numbers, changing) : [];
  }

  /** Gives `onRows` the rows with these ids as they will be, be they in the org or yet to be inserted. */
  async read(org: OrgClient, fields: string[], ids: string[], onRows: (rows: Row[]) => void): Promise<void> {
    onRows(ids.filter(isPromised).map((id) => this.promised(id)));
    const real = ids.filter((id) => !isPromised(id)).map(quote);
    await org.read.eachIn({ object: this.#table.describe.name, fields }, 'Id', real, (rows) =>
      onRows(rows.map((row) => this.applied(row))),
    );
  }

  /** Whether an earlier step deletes the record. */
  isDeleted(id: string): boolean {
    return this.#stage.db.get('SELECT 1 FROM doomed WHERE id = ? AND step < ?', id, this.goneBefore) !== undefined;
  }

  /** The records that the earlier sets will insert. */
  *pendingRecords(): Generator<Row> {
    for (const writer of this.writers)
      for (const page of this.#stage.pages(writer, "r.action = 'insert'"))
        yield* page.map(({ n }) => this.promised(promisedIdOf(n)));
  }

  /** A row that is yet to be inserted. */
  promised(Id: string): Row {
    const row = this.#stage.row(promisedRow(Id));
    const { fields } = this.#stage.tableOf(row);
    const record: Row = { ...row.data, Id };
    for (const field of new Set([...fields, ...this.#table.fields]))
      if (field.createable) setField(record, field, this.#defaultOf(field));
    return this.applied(this.#write(record, row, fields));
  }

  /** The record once the earlier sets have updated it, and the earlier deletes have cleared its lookups. */
  applied(stored: Row): Row {
    if (this.writers.length + this.clearable.length === 0) return stored;
    const { db } = this.#stage;
    const record = { ...stored };
    // A key through a lookup changes with its parent too.
    const updates = `SELECT n FROM rows r WHERE target = ? AND +tableId IN ${idsOf(this.writers)} AND (action = 'update'
      OR EXISTS (SELECT 1 FROM links l JOIN rows p ON p.n = l.parent WHERE l.child = r.n AND p.action = 'update')) AND NOT filtered ORDER BY n`;
    for (const { n } of db.all<{ n: number }>(updates, record.Id!)) {
      const row = this.#stage.row(n);
      const table = this.#stage.tableOf(row);
      const staysLinked = ({ name }: FieldDescribe): boolean =>
        row.links[name]?.action === 'update' && row.links[name].target === row.current?.[name];
      this.#write(record, row, [...openFields(table, row), ...table.fields.filter(staysLinked)]);
    }
    for (const field of this.clearable) {
      if (db.get('SELECT 1 FROM doomed WHERE id = ? AND step < ?', record[field.name] ?? null, this.goneBefore))
        setField(record, field, null);
    }
    return record;
  }

  /** The new rows that will have the key because a lookup in it stays empty, although their file names a parent. */
  #unlinked(writer: Table, { paths, joined }: Key): number[] {
    if (!paths.some((path) => path.includes('.'))) return [];
    const { db } = this.#stage;
    const list = `${writer.id} unlinked ${paths.join()}`;
    if (!this.#indexed.has(list)) {
      this.#indexed.add(list);
      const lacksParent =
        "SELECT 1 FROM links l JOIN rows p ON p.n = l.parent WHERE l.child = r.n AND p.action = 'none'";
      this.#stage.each(writer, `r.action = 'insert' AND EXISTS (${lacksParent})`, ({ n }) => {
        const key = keyIn(this.promised(promisedIdOf(n)), paths);
        if (key) db.run('INSERT OR IGNORE INTO fileKeys VALUES (?, ?, ?, NULL)', list, key.joined.toLowerCase(), n);
      });
    }
    const sql = `SELECT n FROM fileKeys WHERE list = ? AND folded = ? LIMIT ${ENOUGH}`;
    return db.all<{ n: number }>(sql, list, joined.toLowerCase()).map(({ n }) => n);
  }

  #idsOf(numbers: number[], condition: string): string[] {
    const sql = `SELECT n, target FROM json_each(?) CROSS JOIN rows ON n = value WHERE ${condition}`;
    return this.#stage.db
      .all<{ n: number; target: string | null }>(sql, JSON.stringify(numbers))
      .map(({ n, target }) => target ?? promisedIdOf(n));
  }

  #write(record: Row, row: StagedRow, fields: FieldDescribe[]): Row {
    for (const field of fields) {
      const value = wanted(this.#stage.tableOf(row), row, field);
      if (value === undefined) continue;
      setField(record, field, value === NOT_YET ? promisedIdOf(row.links[field.name]!.parent) : value, row.data);
    }
    return record;
  }

  #defaultOf({ name, defaultValue, picklistValues }: FieldDescribe): string | null {
    if (name === 'OwnerId') return this.#stage.fallbackOwner ?? this.#userId ?? null;
    return picklistValues.find((entry) => entry.defaultValue)?.value ?? defaultValue?.toString() ?? null;
  }
}

/** A lookup's parent brings its key along, as far as `cells` give it. */
function setField(record: Row, { name, relationshipName }: FieldDescribe, value: string | null, cells: Row = {}): void {
  record[name] = value;
  if (!relationshipName) return;
  for (const path of Object.keys({ ...record, ...cells }).filter((key) => key.startsWith(`${relationshipName}.`))) {
    if (value === null) record[path] = null;
    else if (path in cells) record[path] = cells[path]!;
  }
}

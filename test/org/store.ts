import { DatabaseSync } from 'node:sqlite';
import { decimal, wireNumber } from './numbers.ts';
import type { Field } from './schema/field.ts';
import type { Schema, SObject } from './schema/schema.ts';
import { toPlain, toStored } from './values.ts';

export const ignoresCase = (field: Field) => field.kind === 'text' && !field.caseSensitive;
export const isAscii = (text: string) => !/[\u0080-\uffff]/.test(text);

function tableSql(object: SObject) {
  const columns = object.stored
    .filter(({ name }) => name !== 'IsDeleted')
    .map(
      (field) =>
        `${field.column}${ignoresCase(field) ? ' COLLATE NOCASE' : ''}${field.kind === 'boolean' ? ' DEFAULT 0' : ''}`,
    );
  const indexes = object.stored
    .filter((field) =>
      field.kind === 'id'
        ? !/^(CreatedBy|LastModifiedBy|Owner|RecordType)Id$/.test(field.name)
        : field.externalId || field.unique,
    )
    .map(({ name, column }) =>
      name === 'Id'
        ? `CREATE UNIQUE INDEX "${object.name}.Id" ON ${object.table} (Id);`
        : `CREATE INDEX "${object.name}.${name}" ON ${object.table} (${column}) WHERE ${column} IS NOT NULL;`,
    );
  return `CREATE TABLE ${object.table} (IsDeleted DEFAULT 0, ${columns.join()}); ${indexes.join('')}`;
}

/** The rows, one SQLite table for each object, with no rule applied. */
export class Store {
  db: DatabaseSync;
  /** Bytes of storage in use. */
  used = { data: 0, files: 0 };
  #statements = new Map();

  constructor(schema: Schema, file = ':memory:') {
    this.db = new DatabaseSync(file);
    this.db.exec(
      'PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF; PRAGMA cache_size = -262144; PRAGMA temp_store = MEMORY; PRAGMA locking_mode = EXCLUSIVE',
    );
    this.db.exec(`BEGIN; ${schema.objects.map(tableSql).join('')} COMMIT`);
    // SQLite itself folds ASCII letters only.
    this.db.function('fold', { deterministic: true }, (text) => (text === null ? null : String(text).toLowerCase()));
    this.db.function('wire', { deterministic: true }, (number) => wireNumber(decimal(number)));
  }

  statement(sql: string) {
    let statement = this.#statements.get(sql);
    if (!statement) this.#statements.set(sql, (statement = this.db.prepare(sql)));
    return statement;
  }

  /** Runs the work, and undoes it if it throws or `keep` turns down its result. */
  atomically<T>(work: () => T, keep: (result: T) => boolean = () => true): T {
    const used = { ...this.used };
    let kept = false;
    this.statement('SAVEPOINT work').run();
    try {
      const result = work();
      kept = keep(result);
      return result;
    } finally {
      if (!kept) {
        this.statement('ROLLBACK TO work').run();
        this.used = used;
      }
      this.statement('RELEASE work').run();
    }
  }

  insert(object: SObject, row) {
    const values = [];
    let columns = '';
    for (const name in row) {
      const field = object.byName[name];
      const value = row[name];
      if (!field || value === null || value === undefined || value === false) continue;
      columns += columns ? `,${field.column}` : field.column;
      values.push(toStored(field, value));
    }
    this.statement(`INSERT INTO ${object.table} (${columns}) VALUES (?${',?'.repeat(values.length - 1)})`).run(
      ...values,
    );
    if (!row.IsDeleted) this.account(object, row, 1);
  }

  update(object: SObject, id: string, changes) {
    const fields = Object.keys(changes)
      .map((name) => object.byName[name])
      .filter(Boolean);
    if (!fields.length) return;
    this.statement(
      `UPDATE ${object.table} SET ${fields.map((field) => `${field.column} = ?`).join()} WHERE Id = ?`,
    ).run(...fields.map((field) => toStored(field, changes[field.name])), id);
  }

  /** Moves a row to the recycle bin, or erases it. */
  remove(object: SObject, row, erase = false) {
    const action =
      erase || !object.byName.IsDeleted ? `DELETE FROM ${object.table}` : `UPDATE ${object.table} SET IsDeleted = 1`;
    this.statement(`${action} WHERE Id = ?`).run(row.Id);
    this.account(object, row, -1);
  }

  account(object: SObject, row, sign: number) {
    const bytes =
      object.name === 'EmailMessage' ? Buffer.byteLength(`${row.TextBody ?? ''}${row.HtmlBody ?? ''}`) : object.storage;
    this.used.data += sign * bytes;
    if (object.blob) this.used.files += sign * (row[object.blob.name]?.length ?? 0);
  }

  /** Plain rows, in the order they were made. */
  select(object: SObject, where: string, ...parameters) {
    const columns = (object.columns ??= object.stored.map((field) => field.column).join());
    const statement = this.statement(`SELECT ${columns} FROM ${object.table} WHERE ${where} ORDER BY rowid`);
    statement.setReturnArrays(true);
    return statement.all(...parameters).map((values) => {
      const row = {};
      object.stored.forEach((field, index) => (row[field.name] = toPlain(field, values[index])));
      return row;
    });
  }

  /** `live`, `deleted`, or undefined for an id that the table never held. */
  state(object: SObject, id: string) {
    const row = this.statement(`SELECT IsDeleted FROM ${object.table} WHERE Id = ?`).get(id);
    return row && (row.IsDeleted ? 'deleted' : 'live');
  }

  /** The live rows whose field holds the value. */
  idsWhere(object: SObject, field: Field, value): string[] {
    const stored = toStored(field, value);
    const test = ignoresCase(field) && !isAscii(stored) ? `fold(${field.column}) = fold(?)` : `${field.column} = ?`;
    return this.statement(`SELECT Id FROM ${object.table} WHERE ${test} AND IsDeleted = 0`)
      .all(stored)
      .map((row) => row.Id);
  }

  count(object: SObject, where = 'IsDeleted = 0'): number {
    return this.statement(`SELECT count(*) AS total FROM ${object.table} WHERE ${where}`).get().total;
  }
}

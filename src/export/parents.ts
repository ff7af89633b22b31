import { fieldOf, lookupOf, sameName, type ObjectDescribe } from '../schema/describe.ts';
import { defaultKey, referenceKeys } from '../schema/keys.ts';
import type { Lookup } from '../schema/relationships.ts';
import { ruleOf } from '../schema/rules.ts';
import type { Context } from '../org/context.ts';
import { quote } from '../org/soql.ts';
import type { Row } from '../core/row.ts';
import { echoesOf, pathsOf, showsLeftOut } from '../select/echoes.ts';
import { guardedObjects, screenEchoes } from '../select/exclusion.ts';
import type { RowStore } from '../select/store.ts';
import { firstStep, type Table } from '../select/tables.ts';
import type { SetMasker } from '../transform/mask/export.ts';
import { FEW_PARENTS } from '../transform/mask/columns.ts';

/** An object that a set's lookups point at. */
export type Parent = {
  describe: ObjectDescribe;
  /** Present if the set exports the object. */
  table?: Table;
  /** What a child's reference columns repeat. */
  key: string[];
  /** The columns of its own file, for an object that the set does not list. */
  columns?: string[];
};

/** A lookup whose parents are named by key, with the parents that its rows point at. */
export type Reference = Lookup & { table: Table; byPrefix: Map<string, Parent> };

/** Read-only in most orgs, but a target that allows audit fields takes them. */
const AUDIT_LOOKUP = /^(CreatedBy|LastModifiedBy|Converted(Account|Contact|Opportunity))Id$/;

const isLoadable = ({ describe, key }: Table, { field }: Lookup): boolean =>
  field.createable ||
  field.updateable ||
  AUDIT_LOOKUP.test(field.name) ||
  (ruleOf(describe.name).carry?.includes(field.name) ?? false) ||
  key.some((part) => part === field.name || lookupOf(describe, firstStep(part)) === field);

/** The rows that a set points at. Those that it does not hold are read by id, keys only. */
export class Parents {
  readonly references: Reference[];
  readonly #context: Context;
  readonly #store: RowStore;
  readonly #masker: SetMasker;
  readonly #parents = new Map<string, Promise<Parent | undefined>>();
  /** The SQL name of the rows read here. */
  readonly #fetched: string;

  constructor(context: Context, store: RowStore, masker: SetMasker) {
    this.#context = context;
    this.#store = store;
    this.#masker = masker;
    this.#fetched = `set${store.bound.set.number}_parents`;
    this.references = store.bound.tables.flatMap((table) =>
      table.lookups.flatMap((lookup) => (isLoadable(table, lookup) ? { ...lookup, table, byPrefix: new Map() } : [])),
    );
  }

  get all(): Parent[] {
    return [...new Set(this.references.flatMap(({ byPrefix }) => [...byPrefix.values()]))];
  }

  /** Needs no rows, so it can run beside the walk. */
  async describe(): Promise<void> {
    const names = this.references.flatMap(({ parents }) => (parents.length > FEW_PARENTS ? [] : parents));
    await Promise.all(names.map((name) => this.#parent(name)));
  }

  async fetch(): Promise<void> {
    const { db } = this.#store;
    db.exec(`DROP TABLE IF EXISTS ${this.#fetched};
      CREATE TABLE ${this.#fetched} (n INTEGER PRIMARY KEY, object TEXT, id TEXT UNIQUE, data TEXT);
      CREATE INDEX ${this.#fetched}_by_object ON ${this.#fetched} (object)`);
    await Promise.all(this.references.map((reference) => this.#gather(reference)));
    await Promise.all(this.all.map((parent) => this.#read(parent)));
  }

  /** Gives a function that finds a parent's key by its id. */
  keyFinder({ table }: Parent): (id: string) => Row | undefined {
    const held = table && this.#store.keyFinder(table);
    const sql = `SELECT data FROM ${this.#fetched} WHERE id = ? AND data IS NOT NULL`;
    const outside = (id: string): Row | undefined => {
      const found = this.#store.db.get<{ data: string }>(sql, id);
      return found && (JSON.parse(found.data) as Row);
    };
    return (id) => held?.(id) ?? outside(id);
  }

  /** The rows that were read here, in Id order. */
  *outsideRows({ describe }: Parent): Generator<Row> {
    const sql = `SELECT data FROM ${this.#fetched} WHERE object = ? AND data IS NOT NULL ORDER BY id`;
    for (const { data } of this.#store.db.iterate<{ data: string }>(sql, describe.name)) yield JSON.parse(data) as Row;
  }

  /** Finds the lookup's parent objects, and notes the ids that the set does not hold. */
  async #gather({ table, field, parents, byPrefix }: Reference): Promise<void> {
    const store = this.#store;
    const id = `r."${field.name}"`;
    const from = `FROM ${store.held(table)} AND ${id} IS NOT NULL`;
    const isPolymorphic = field.referenceTo.length > 1;
    const sql = `SELECT DISTINCT substr(${id}, 1, 3) AS prefix ${from}`;
    const prefixes = isPolymorphic ? store.db.all<{ prefix: string }>(sql).map(({ prefix }) => prefix) : [];
    const names = isPolymorphic ? await this.#objectsWith(prefixes, parents) : parents;
    for (const parent of await Promise.all(names.map((name) => this.#parent(name)))) {
      if (!parent) continue;
      const prefix = isPolymorphic ? (parent.describe.keyPrefix ?? '') : '';
      byPrefix.set(prefix, parent);
      store.db.run(
        `INSERT OR IGNORE INTO ${this.#fetched} (object, id) SELECT ?, id FROM (SELECT DISTINCT ${id} AS id ${from} AND ${id} GLOB ?) AS wanted
         WHERE NOT ${parent.table ? store.holds(parent.table, 'wanted.id') : 'FALSE'} AND NOT ${store.ledger.leavesOut('wanted.id')}`,
        parent.describe.name,
        `${prefix}*`,
      );
    }
  }

  /** Which of `names` the ids' prefixes belong to. The org's list of objects is large, so it is the last resort. */
  async #objectsWith(prefixes: string[], names: string[]): Promise<string[]> {
    const described = (await Promise.all(this.#parents.values())).flatMap((parent) => parent?.describe ?? []);
    const known = [...this.#store.bound.tables.map(({ describe }) => describe), ...described];
    const suffices =
      names.length <= FEW_PARENTS || prefixes.every((p) => known.some(({ keyPrefix }) => keyPrefix === p));
    const objects = suffices ? known : await this.#context.org.catalog.objects();
    return names.filter((name) => objects.some((o) => o.name === name && prefixes.includes(o.keyPrefix ?? '')));
  }

  #parent(name: string): Promise<Parent | undefined> {
    let parent = this.#parents.get(name);
    if (!parent) this.#parents.set(name, (parent = this.#bind(name)));
    return parent;
  }

  async #bind(name: string): Promise<Parent | undefined> {
    const { org, plan } = this.#context;
    const { tables, set } = this.#store.bound;
    const table = tables.find((candidate) => candidate.name === name);
    if (table) return { describe: table.describe, table, key: table.key };
    const describe = await org.catalog.describe(name);
    if (!describe?.queryable) return undefined;
    const existing = async (paths: string[]): Promise<string[]> => {
      const resolved = await Promise.all([...new Set(paths)].map((path) => org.catalog.resolvePath(describe, path)));
      return resolved.flatMap((end) => end?.path ?? []);
    };
    const fromFile = set.entries.find(({ object, useSourceCsvFile }) => useSourceCsvFile && sameName(object, name));
    if (fromFile) return { describe, key: await existing(fromFile.externalId ?? defaultKey(describe)) };
    const { tieBreak } = ruleOf(name);
    const keys = await existing([
      ...defaultKey(describe),
      ...referenceKeys(describe).flat(),
      ...(tieBreak ? [tieBreak] : []),
    ]);
    const carried = ruleOf(name).carry?.filter((field) => fieldOf(describe, field)) ?? [];
    // Without ids only the keys tell two users of one name apart.
    const key = plan.csv.excludeIds ? keys : defaultKey(describe).filter((part) => keys.includes(part));
    return { describe, key, columns: [...new Set(['Id', ...keys, ...carried])] };
  }

  async #read({ describe, key, columns = ['Id', ...key] }: Parent): Promise<void> {
    const { db, ledger, bound } = this.#store;
    const { extras, mask } = await this.#masker.bind(describe, columns);
    const echoes = await echoesOf(this.#context.org.catalog, describe, columns, guardedObjects(bound));
    const pages = db.pages<{ n: number; id: string }>(
      `SELECT n, id FROM ${this.#fetched} WHERE object = ?`,
      describe.name,
    );
    const ids = pages.flatMap((page) => page.map(({ id }) => quote(id)));
    const read = { object: describe.name, fields: [...new Set([...columns, ...extras, ...pathsOf(echoes)])] };
    await this.#context.org.read.eachIn(read, 'Id', ids, (rows) =>
      db.transaction(() => {
        for (const row of rows)
          db.run(`UPDATE ${this.#fetched} SET data = ? WHERE id = ?`, JSON.stringify(mask(row)), row.Id ?? '');
      }),
    );
    const valueAt = (path: string): string => `data ->> '$."${path}"'`;
    const own = `object = '${describe.name}'`;
    await screenEchoes(
      this.#context,
      this.#store,
      echoes,
      (path) => `SELECT ${valueAt(path)} AS id FROM ${this.#fetched} WHERE ${own}`,
    );
    const emptied = echoes.map(
      (echo) => `, '$."${echo.column}"', iif(${showsLeftOut(ledger, echo, valueAt)}, NULL, ${valueAt(echo.column)})`,
    );
    if (echoes.length > 0) db.run(`UPDATE ${this.#fetched} SET data = json_set(data${emptied.join('')}) WHERE ${own}`);
  }
}

/** The object of the row that a lookup's cell points at. Undefined if the plan narrows the lookup to others. */
export const parentOf = ({ byPrefix }: Reference, id: string): Parent | undefined =>
  byPrefix.get('') ?? byPrefix.get(id.slice(0, 3));

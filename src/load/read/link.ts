import { fullId } from '../../core/ids.ts';
import type { Run } from '../run.ts';
import { idsOf, type StagedRow } from '../store/stage.ts';
import { inserts, isWritten, type Lookup, type Table } from '../model/table.ts';
import type { FileKeys } from './fileKeys.ts';
import { columnsOf, hasColumn, keyIn, type Key } from './keys.ts';
import { chooseAmong } from './namesakes.ts';
import { addKey, outsideTable, standIn } from './outside.ts';
import { impliedColumns, referencesOf, type Reference } from './reference.ts';

/** Points each of the table's links at a staged row. */
export async function linkRows(run: Run, table: Table, fileKeys: FileKeys): Promise<void> {
  for (const lookup of table.lookups) await new Linker(run, table, lookup, fileKeys).linkAll();
}

/** The fields by which people name a parent, the best first. */
const NAMES = ['DeveloperName', 'Name'];

/** Whether a table's rows have what it takes to be loaded, or else found in the target. */
const standsAlone = (table: Table): boolean =>
  isWritten(table) || table.keys.some((paths) => paths.every((path) => hasColumn(table.columns, path)));

/** Finds one lookup's parents: the row with that id, else the one with that key, else a stand-in for the target's. */
class Linker {
  readonly #run: Run;
  readonly #table: Table;
  readonly #lookup: Lookup;
  readonly #fileKeys: FileKeys;
  /** The tables of the lookup's parents. Where an object is listed twice, the entry that makes its rows comes first. */
  readonly #inFiles: Table[];

  constructor(run: Run, table: Table, lookup: Lookup, fileKeys: FileKeys) {
    this.#run = run;
    this.#table = table;
    this.#lookup = lookup;
    this.#fileKeys = fileKeys;
    this.#inFiles = run.stage
      .tablesOf(table.set)
      .filter(({ describe }) => lookup.parents.includes(describe.name))
      .sort((a, b) => Number(inserts(b)) - Number(inserts(a)));
  }

  async linkAll(): Promise<void> {
    const { stage } = this.#run;
    const { name } = this.#lookup.field;
    for (const table of this.#inFiles) this.#lendKey(table);
    this.#linkPlainIds();
    const unlinked = 'EXISTS (SELECT 1 FROM links WHERE child = r.n AND field = ? AND parent IS NULL)';
    const link = 'UPDATE links SET parent = ? WHERE child = ? AND field = ?';
    for (const page of stage.pages(this.#table, unlinked, name)) {
      const references = await referencesOf(this.#run, this.#lookup, page, this.#inFiles);
      stage.db.transaction(() =>
        references.forEach((one) => stage.db.run(link, this.#parentOf(one), one.child.n, name)),
      );
    }
  }

  /** An unlisted parent's rows are looked for by the key that their children use, if that is none of the usual ones. */
  #lendKey(table: Table): void {
    const { paths } = this.#lookup;
    if (table.entry || table.rule.readonly || !paths.every((path) => hasColumn(table.columns, path))) return;
    const isUsual = table.keys.some((key) => key.every((path) => paths.includes(path)));
    if (paths.length > 0 && !isUsual) addKey(table, paths, { first: true });
  }

  /** The common case, in one statement. Short made-up ids may recur in another object's file, so they wait. */
  #linkPlainIds(): void {
    const tables = this.#inFiles.filter(standsAlone);
    const oneObject = new Set(this.#inFiles.map(({ describe }) => describe)).size === 1;
    this.#run.stage.db.run(
      `UPDATE links SET parent = (SELECT n FROM rows p WHERE p.sourceId = links.sourceId AND +p.tableId IN ${idsOf(tables)}
         ORDER BY p.filtered, p.tableId NOT IN ${idsOf(tables.filter(inserts))}, p.n LIMIT 1)
       WHERE field = ? AND child IN (SELECT n FROM rows WHERE tableId = ?)
         AND ${oneObject ? 'sourceId IS NOT NULL' : 'length(sourceId) = 18'}`,
      this.#lookup.field.name,
      this.#table.id,
    );
  }

  #parentOf(reference: Reference): number {
    const tables = this.#inFiles.filter(({ describe }) => reference.objects.includes(describe.name));
    const withId = this.#withId(tables, reference);
    const withKey = withId.length === 1 ? [] : this.#withKey(tables, reference);
    const withBoth = withId.filter(({ n }) => withKey.some((row) => row.n === n));
    const candidates = [withBoth, withId, withKey].find((rows) => rows.length > 0) ?? [];
    const parent = chooseAmong(this.#run, candidates, this.#lookup, reference);
    if (!parent) return this.#standIn(reference, reference.keys[0]);

    const table = this.#run.stage.tableOf(parent);
    if (standsAlone(table)) return parent.n;
    const key = reference.keys[0] ?? this.#nameOf(parent);
    return key ? this.#standIn({ ...reference, likeliest: table.describe }, key) : parent.n;
  }

  #withId(tables: Table[], { id }: Reference): StagedRow[] {
    if (!id) return [];
    const { stage } = this.#run;
    const sql = 'SELECT n FROM rows WHERE sourceId = ? AND +tableId = ?';
    return stage.rows(tables.flatMap((table) => stage.db.all<{ n: number }>(sql, id, table.id).map(({ n }) => n)));
  }

  #withKey(tables: Table[], { id, keys }: Reference): StagedRow[] {
    const { stage } = this.#run;
    // Unless the plan names the key, a row with a real id of its own is another row, whatever it is called.
    const isAnother = (row: StagedRow): boolean =>
      Boolean(id && fullId(id) && row.identity && !stage.tableOf(row).entry?.externalId);
    for (const key of keys) {
      const numbers = tables.flatMap((table) => this.#find(table, key));
      const rows = stage.rows(numbers).filter((row) => !isAnother(row));
      if (rows.length > 0) return rows;
    }
    return [];
  }

  /** Sets that share a file each fill their own columns for a parent, so for an unlisted one an empty cell may say nothing. */
  #find(table: Table, key: Key): number[] {
    const found = this.#fileKeys.find(table, ownKeyIn(key, table) ?? key);
    if (found.length > 0 || table.entry || table.rule.readonly || this.#isJoined()) return found;
    const filled = key.paths.filter((_, index) => key.values?.[index]);
    const rest = filled.length < key.paths.length && keyIn(columnsOf(key), filled);
    return rest ? this.#fileKeys.find(table, rest) : [];
  }

  #isJoined(): boolean {
    return this.#table.columns.some((column) => column.startsWith(`${this.#lookup.field.relationshipName}.$$`));
  }

  /** A name for a file's row that lacks part of its key, such as a record type without its object. */
  #nameOf(parent: StagedRow): Key | undefined {
    const { describe, entry, keys } = this.#run.stage.tableOf(parent);
    const implied = impliedColumns(this.#table, this.#lookup, describe.name);
    const row = { ...implied, ...parent.data };
    const byName = entry?.externalId ? [] : NAMES.map((name) => [name, ...Object.keys(implied)]);
    return [...keys, ...byName].map((paths) => keyIn(row, paths)).find(Boolean);
  }

  #standIn({ id, likeliest }: Reference, named?: Key): number {
    // With no key, this stand-in for a parent of an object that is left out matches nothing.
    if (!likeliest) return standIn(this.#run, outsideTable(this.#run, this.#table.set, this.#table.describe), id);
    const table = outsideTable(this.#run, this.#table.set, likeliest);
    const listed = this.#inFiles.find(({ describe, entry }) => describe === likeliest && entry?.externalId);
    const own = named && listed && ownKeyIn(named, listed);
    const key = own ?? named;
    // A key that the plan or a `$$` column spells out must fit whole. Split columns may only describe the parent.
    if (key) addKey(table, key.paths, { first: own !== undefined || this.#isJoined() });
    return standIn(this.#run, table, id, key);
  }
}

/** The entry's own key, if the child gives all of it. Further columns then only describe the parent. */
function ownKeyIn(key: Key, { entry, keys }: Table): Key | undefined {
  const planned = entry && keys.at(-1);
  return planned && keyIn(columnsOf(key), planned);
}

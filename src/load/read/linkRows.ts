import { fullId } from '../../core/ids.ts';
import type { CheckContext } from '../target/context.ts';
import type { StagedRow } from '../model/stagedRow.ts';
import { inserts, isWritten, type Lookup, type Table } from '../model/table.ts';
import type { FileKeys } from './fileKeys.ts';
import { columnsOf, hasColumn, keyIn, type Key } from './keys.ts';
import { chooseAmong } from './duplicateKeys.ts';
import { addKey, referenceOnlyTable, referencedParent } from './referenceOnly.ts';
import { impliedColumns, referencesOf, type ParentReference } from './parentReference.ts';

/** Points each of the table's links at a staged row. */
export async function linkRows(context: CheckContext, table: Table, fileKeys: FileKeys): Promise<void> {
  for (const lookup of table.lookups) await new Linker(context, table, lookup, fileKeys).linkAll();
}

/** The fields by which people name a parent, the best first. */
const NAMES = ['DeveloperName', 'Name'];

/** Whether a table's rows have what it takes to be loaded, or else found in the target. */
const isLoadableOrFindable = (table: Table): boolean =>
  isWritten(table) || table.keys.some((paths) => paths.every((path) => hasColumn(table.columns, path)));

/** Finds one lookup's parents: the row with that id, else the one with that key, else a row that stands for the target's record. */
class Linker {
  readonly #context: CheckContext;
  readonly #table: Table;
  readonly #lookup: Lookup;
  readonly #fileKeys: FileKeys;
  /** The tables of the lookup's parents. Where an object is listed twice, the entry that makes its rows comes first. */
  readonly #inFiles: Table[];

  constructor(context: CheckContext, table: Table, lookup: Lookup, fileKeys: FileKeys) {
    this.#context = context;
    this.#table = table;
    this.#lookup = lookup;
    this.#fileKeys = fileKeys;
    this.#inFiles = context.stage
      .tablesOf(table.set)
      .filter(({ describe }) => lookup.parents.includes(describe.name))
      .sort((a, b) => Number(inserts(b)) - Number(inserts(a)));
  }

  async linkAll(): Promise<void> {
    const { stage } = this.#context;
    const { name } = this.#lookup.field;
    for (const table of this.#inFiles) this.#adoptChildrensKey(table);
    this.#linkPlainIds();
    for (const page of stage.staged.unlinked(this.#table, name)) {
      for (const reference of await referencesOf(this.#context, this.#lookup, page, this.#inFiles))
        stage.links.setParent(reference.child.n, name, this.#parentOf(reference));
    }
  }

  /** An unlisted parent's rows are looked for by the key that their children use, if that is none of the usual ones. */
  #adoptChildrensKey(table: Table): void {
    const { paths } = this.#lookup;
    if (table.entry || table.rule.readonly || !paths.every((path) => hasColumn(table.columns, path))) return;
    const isUsual = table.keys.some((key) => key.every((path) => paths.includes(path)));
    if (paths.length > 0 && !isUsual) addKey(table, paths, { first: true });
  }

  /** The common case, in one statement. A made-up id such as `1` may recur in another object's file, so that waits. */
  #linkPlainIds(): void {
    const parents = this.#inFiles.filter(isLoadableOrFindable);
    const objects = new Set(this.#inFiles.map(({ describe }) => describe));
    this.#context.stage.links.setParentsById(this.#table, this.#lookup.field.name, parents, {
      preferred: parents.filter(inserts),
      onlyFullIds: objects.size !== 1,
    });
  }

  #parentOf(reference: ParentReference): number {
    const tables = this.#inFiles.filter(({ describe }) => reference.objects.includes(describe.name));
    const withId = reference.id ? this.#context.stage.staged.withSourceId(tables, reference.id) : [];
    const withKey = withId.length === 1 ? [] : this.#withKey(tables, reference);
    const withBoth = withId.filter(({ n }) => withKey.some((row) => row.n === n));
    const candidates = [withBoth, withId, withKey].find((rows) => rows.length > 0) ?? [];
    const parent = chooseAmong(this.#context, candidates, this.#lookup, reference);
    if (!parent) return this.#outsideFiles(reference, reference.keys[0]);

    const table = this.#context.stage.tableOf(parent);
    if (isLoadableOrFindable(table)) return parent.n;
    const key = reference.keys[0] ?? this.#nameOf(parent);
    return key ? this.#outsideFiles({ ...reference, likeliest: table.describe }, key) : parent.n;
  }

  #withKey(tables: Table[], { id, keys }: ParentReference): StagedRow[] {
    const { stage } = this.#context;
    // Unless the plan names the key, a row with a real id of its own is another row, whatever it is called.
    const isAnother = (row: StagedRow): boolean =>
      Boolean(id && fullId(id) && row.identity && !stage.tableOf(row).entry?.externalId);
    for (const key of keys) {
      const numbers = tables.flatMap((table) => this.#find(table, key));
      const rows = stage.staged.getAll(numbers).filter((row) => !isAnother(row));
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
    const { describe, entry, keys } = this.#context.stage.tableOf(parent);
    const implied = impliedColumns(this.#table, this.#lookup, describe.name);
    const row = { ...implied, ...parent.data };
    const byName = entry?.externalId ? [] : NAMES.map((name) => [name, ...Object.keys(implied)]);
    return [...keys, ...byName].map((paths) => keyIn(row, paths)).find(Boolean);
  }

  #outsideFiles({ id, likeliest }: ParentReference, named?: Key): number {
    const table = referenceOnlyTable(this.#context, this.#table.set, likeliest ?? this.#table.describe);
    // The parent's object is left out, so its row gets no key and matches nothing.
    if (!likeliest) return referencedParent(this.#context, table, id);
    const listed = this.#inFiles.find(({ describe, entry }) => describe === likeliest && entry?.externalId);
    const own = named && listed && ownKeyIn(named, listed);
    const key = own ?? named;
    // A key that the plan or a `$$` column spells out must fit whole. Split columns may only describe the parent.
    if (key) addKey(table, key.paths, { first: own !== undefined || this.#isJoined() });
    return referencedParent(this.#context, table, id, key);
  }
}

/** The entry's own key, if the child gives all of it. Further columns then only describe the parent. */
function ownKeyIn(key: Key, { entry, keys }: Table): Key | undefined {
  const planned = entry && keys.at(-1);
  return planned && keyIn(columnsOf(key), planned);
}

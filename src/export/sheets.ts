import { fieldOf, type ObjectDescribe } from '../schema/describe.ts';
import { rowMaker, type Row } from '../core/row.ts';
import type { ObjectSet } from '../plan/plan.ts';
import type { RowStore } from '../select/store.ts';
import type { Table } from '../select/tables.ts';
import type { SetMasker } from '../transform/mask/export.ts';
import { parentOf, type Parent, type Parents, type Reference } from './parents.ts';

/** What one set puts into one object's CSV file. */
export type Sheet = {
  set: ObjectSet;
  object: string;
  /** False for parents that the set only points at. */
  isLoaded: boolean;
  columns: string[];
  /** The columns that the plan spells out, in its order. */
  named: string[];
  /** The masks that its rows have been through. */
  masks: string[];
  /** In Id order, each with its `Id` even if that is no column. */
  rows(): Iterable<Row>;
};

/** One set's rows once they are all read. `columns` are those of each table that belong in its file. */
export type SetRows = { store: RowStore; parents: Parents; masker: SetMasker; columns: Map<Table, string[]> };

const CACHED_PARENTS = 2000;

const isId = (object: ObjectDescribe, path: string): boolean =>
  path === 'Id' || /(\.Id|\.\w+Id)$/.test(path) || fieldOf(object, path)?.type === 'reference';

/** Rows that are matched by Id, or that have files, keep it even when the plan excludes ids. */
const keepsId = (table: Table | undefined): boolean =>
  table?.entries.some(({ externalId, files }) => files || externalId?.some((part) => /^id$/i.test(part))) ?? false;

/** A lookup that has no relationship name, such as an occurrence's series, has no key columns and can only be an id. */
export const needsId = (store: RowStore, { table, field }: Reference): boolean =>
  !field.relationshipName &&
  store.db.get(`SELECT 1 FROM ${store.held(table)} AND r."${field.name}" IS NOT NULL`) !== undefined;

/** The parts of a parent's key that its children's files show. */
export function shownKey({ describe, key, table }: Parent, excludeIds: boolean): string[] {
  if (!excludeIds) return key.filter((part) => part !== 'Id');
  return key.filter((part) => (part === 'Id' ? keepsId(table) : !isId(describe, part)));
}

/** Fills a row's `Account.Name` columns from the row that `AccountId` points at. */
function referenceColumns(
  parents: Parents,
  reference: Reference,
  excludeIds: boolean,
): { columns: string[]; fill: (row: Row) => void } | [] {
  const { name, relationshipName } = reference.field;
  const isPolymorphic = reference.parents.length > 1;
  if (!relationshipName || (isPolymorphic && !excludeIds)) return [];
  const columnOf = (part: string): string => `${relationshipName}.${part}`;
  const typed = isPolymorphic ? ['_type'] : [];
  const cellFinder = (parent: Parent): ((id: string) => Row | undefined) => {
    const parts = [...typed, ...shownKey(parent, excludeIds)];
    const [findKey, toRow] = [parents.keyFinder(parent), rowMaker(parts.map(columnOf))];
    return (id) => {
      const key = findKey(id);
      return key && toRow((index) => (index < typed.length ? parent.describe.name : key[parts[index] ?? '']));
    };
  };
  const found = [...reference.byPrefix.values()];
  const finders = new Map<Parent | undefined, ReturnType<typeof cellFinder>>(
    found.map((parent) => [parent, cellFinder(parent)]),
  );
  const cache = new Map<string, Row>();
  const cellsOf = (id: string): Row => finders.get(parentOf(reference, id))?.(id) ?? {};
  return {
    columns: [...typed, ...found.flatMap((parent) => shownKey(parent, excludeIds))].map(columnOf),
    fill(row: Row) {
      const id = row[name];
      if (!id) return;
      let cells = cache.get(id);
      if (!cells) {
        if (cache.size === CACHED_PARENTS) cache.clear();
        cache.set(id, (cells = cellsOf(id)));
      }
      Object.assign(row, cells);
    },
  };
}

/** The sheets of a set's entries, and those of the parents outside it that some row points at. */
export async function sheetsOf({ store, parents, masker, columns }: SetRows, excludeIds: boolean): Promise<Sheet[]> {
  const { set, tables } = store.bound;
  const byIdOnly = excludeIds ? parents.references.filter((reference) => needsId(store, reference)) : [];
  const sheet = async (
    describe: ObjectDescribe,
    table: Table | undefined,
    all: string[],
    rows: () => Iterable<Row>,
  ): Promise<Sheet> => {
    const parent = parents.all.find((candidate) => candidate.describe === describe);
    const key = excludeIds && table && parent ? shownKey(parent, true) : [];
    // With no ids, SFDMU finds a parent with a composite key only through this column.
    const joined = key.length > 1 ? [`$$${key.join('$')}`] : [];
    const isLinked = (column: string): boolean =>
      byIdOnly.some((reference) =>
        column === 'Id'
          ? reference.parents.includes(describe.name)
          : reference.table === table && reference.field.name === column,
      );
    const isKept = (column: string): boolean =>
      !excludeIds ||
      column.includes('.') ||
      isLinked(column) ||
      (column === 'Id' ? keepsId(table) : !isId(describe, column));
    const kept = [...new Set([...all.filter(isKept), ...joined])];
    const { origins, redeem } = await masker.bind(describe, kept);
    return {
      set,
      object: describe.name,
      isLoaded: table !== undefined,
      columns: kept.length > 0 ? kept : ['Id'],
      named:
        table?.entries.flatMap(({ query }) =>
          query.fields.flatMap(({ name }) => fieldOf(describe, name)?.name ?? []),
        ) ?? [],
      masks: origins,
      *rows() {
        for (const row of rows()) {
          redeem(row);
          for (const column of joined) row[column] = key.flatMap((part) => row[part] ?? []).join(';');
          yield row;
        }
      },
    };
  };

  const listed = tables.map((table) => {
    const references = parents.references
      .filter((reference) => reference.table === table)
      .flatMap((reference) => referenceColumns(parents, reference, excludeIds));
    const all = [...(columns.get(table) ?? []), ...references.flatMap((reference) => reference.columns)];
    return sheet(table.describe, table, all, function* () {
      for (const row of store.rows(table)) {
        for (const { fill } of references) fill(row);
        yield row;
      }
    });
  });
  const outside = parents.all.flatMap((parent) => {
    const [first] = parents.outsideRows(parent);
    return parent.columns && first
      ? sheet(parent.describe, undefined, parent.columns, () => parents.outsideRows(parent))
      : [];
  });
  return Promise.all([...listed, ...outside]);
}

/** Lays out a set's records as columns and rows, with the keys of their parents. */
import type { Row } from '../core/row.ts';
import type { ObjectSet } from '../plan/plan.ts';
import { fieldOf, type ObjectDescribe } from '../schema/describe.ts';
import type { RecordStore } from '../select/cache/recordStore.ts';
import type { SourceObject } from '../select/plan/boundSet.ts';
import type { ExportTransform } from '../transform/rowTransform.ts';
import {
  hasKeyColumns,
  isLoadableField,
  parentObjectOf,
  type ParentLookup,
  type ParentObject,
} from './parentObjects.ts';
import type { SetExport } from './setExport.ts';

/** What one set puts into one object's CSV file. Several sets may share a file. */
export type CsvPart = {
  set: ObjectSet;
  object: string;
  /** False for the keys of parents that the set only points at. */
  isLoaded: boolean;
  columns: string[];
  /** The columns that the plan's queries name, in their order. */
  namedColumns: string[];
  /** The masks that its rows have been through. */
  masks: string[];
  /** In Id order, each with its `Id` even if that is no column. */
  rows(): Iterable<Row>;
};

const holdsIds = (object: ObjectDescribe, path: string): boolean =>
  /\.\w*Id$/.test(path) || fieldOf(object, path)?.type === 'reference';

/** Whether a file without ids has a column. It keeps `Id` for records that are matched by Id, or that have files. */
function staysWithoutIds(describe: ObjectDescribe, listed: SourceObject | undefined, column: string): boolean {
  if (column !== 'Id') return !holdsIds(describe, column);
  return (
    listed?.entries.some(({ externalId, files }) => files || externalId?.some((part) => /^id$/i.test(part))) ?? false
  );
}

/** A lookup with no relationship name, such as `Opportunity.ContactId`, has no key columns, so its ids must stay. */
export const needsIds = (records: RecordStore, { child, field }: ParentLookup): boolean =>
  !field.relationshipName && records.parentPrefixes(child, field.name).length > 0;

/** The parts of a parent's key that its children's files show. */
export const shownKey = ({ describe, key, listed }: ParentObject, excludeIds: boolean): string[] =>
  key.filter((part) => (excludeIds ? staysWithoutIds(describe, listed, part) : part !== 'Id'));

/** The part for an object that the set lists. */
export function listedPart(exported: SetExport, object: SourceObject): Promise<CsvPart> {
  const { reader, lookups, columns } = exported;
  const { excludeIds } = reader.context.plan.csv;
  const keys = lookups
    .filter((lookup) => lookup.child === object && hasKeyColumns(lookup, excludeIds))
    .map((lookup) => parentKeyColumns(exported, lookup, excludeIds));
  function* rows(): Generator<Row> {
    for (const record of reader.cache.records.all(object)) {
      for (const { fill } of keys) fill(record);
      yield record;
    }
  }
  return csvPart(exported, object.describe, [...columns.get(object)!, ...keys.flatMap((key) => key.columns)], rows);
}

/** The parts for the objects that the set does not list, and that some record points at. */
export function outsideParts(exported: SetExport): Promise<CsvPart[]> {
  const parts = exported.parents.flatMap((parent) => {
    const rows = (): Iterable<Row> => exported.recordsOf(parent).outside();
    const [first] = rows();
    return parent.columns && first ? csvPart(exported, parent.describe, parent.columns, rows) : [];
  });
  return Promise.all(parts);
}

/** Gives the row's cells their final text, in place. */
export function resolved(transform: ExportTransform, row: Row): Row {
  if (transform.dependsOnOrder) for (const column in row) row[column] &&= transform.resolve(row[column]);
  return row;
}

async function csvPart(
  exported: SetExport,
  describe: ObjectDescribe,
  allColumns: string[],
  records: () => Iterable<Row>,
): Promise<CsvPart> {
  const { reader, parents } = exported;
  const { transform } = exported.run;
  const { excludeIds } = reader.context.plan.csv;
  const listed = reader.bound.objects.find((object) => object.describe === describe);
  const columns = new Set(excludeIds ? withoutIds(exported, describe, listed, allColumns) : allColumns);

  // With no ids, SFDMU finds a parent that has a composite key only through a column such as `$$Name$Site`.
  const asParent = excludeIds && listed ? parents.find((parent) => parent.listed === listed) : undefined;
  const key = asParent ? shownKey(asParent, true) : [];
  const compositeColumn = key.length > 1 ? `$$${key.join('$')}` : undefined;
  if (compositeColumn) columns.add(compositeColumn);

  const { fingerprints } = await transform.bind(reader.bound.set, describe, [...columns]);
  // Import refuses damaged text only where it loads the cell, or finds a record by it.
  const usedColumns = [...columns].filter((column) => {
    const field = fieldOf(describe, column);
    return !listed || listed.key.includes(column) || (field && isLoadableField(describe, field));
  });
  const refuseDamage = await reader.context.source.damageCheck?.(describe, usedColumns);
  const namedFields = listed?.entries.flatMap(({ query }) => query.fields) ?? [];
  return {
    set: reader.bound.set,
    object: describe.name,
    isLoaded: listed !== undefined,
    columns: columns.size > 0 ? [...columns] : ['Id'],
    namedColumns: namedFields.flatMap(({ name }) => fieldOf(describe, name)?.name ?? []),
    masks: fingerprints,
    *rows() {
      for (const row of records()) {
        resolved(transform, row);
        refuseDamage?.(row);
        if (compositeColumn) row[compositeColumn] = key.flatMap((part) => row[part] ?? []).join(';');
        yield row;
      }
    },
  };
}

/** For `excludeIdsFromCSVFiles`. Both ends of a lookup that can link only by id keep their column. */
function withoutIds(
  { reader, lookups }: SetExport,
  describe: ObjectDescribe,
  listed: SourceObject | undefined,
  columns: string[],
): string[] {
  const byIdOnly = lookups.filter((lookup) => needsIds(reader.cache.records, lookup));
  const linked = byIdOnly.filter(({ child }) => child === listed).map(({ field }) => field.name);
  if (byIdOnly.some((lookup) => lookup.parents.includes(describe.name))) linked.push('Id');
  return columns.filter(
    (column) => column.includes('.') || linked.includes(column) || staysWithoutIds(describe, listed, column),
  );
}

/** The columns such as `Account.Name`, and a function that fills them from the record that `AccountId` points at. */
function parentKeyColumns(
  exported: SetExport,
  lookup: ParentLookup,
  excludeIds: boolean,
): { columns: string[]; fill: (row: Row) => void } {
  const { name, relationshipName } = lookup.field;
  const columnOf = (part: string): string => `${relationshipName}.${part}`;
  const typeColumns = lookup.parents.length > 1 ? [columnOf('_type')] : [];
  const keyColumns = new Map(
    lookup.parentObjects.map((parent) => [
      parent,
      shownKey(parent, excludeIds).map((part) => ({ part, column: columnOf(part) })),
    ]),
  );
  return {
    columns: [...typeColumns, ...[...keyColumns.values()].flat().map(({ column }) => column)],
    fill(row) {
      const id = row[name];
      const parent = id && parentObjectOf(lookup, id);
      const key = parent && exported.recordsOf(parent).keyOf(id);
      if (!key) return;
      for (const column of typeColumns) row[column] = parent.describe.name;
      for (const { part, column } of keyColumns.get(parent)!) row[column] = key[part] ?? null;
    },
  };
}

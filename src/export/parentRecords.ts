import type { Row } from '../core/row.ts';
import { idPrefixIn } from '../select/plan/boundSet.ts';
import {
  emptyDerivedColumns,
  findDerivedColumns,
  lookupPathsOf,
  type DerivedColumn,
} from '../select/plan/derivedColumns.ts';
import { excludableObjects } from '../select/plan/excludable.ts';
import { rejectExcludedSources } from '../select/run/exclusion.ts';
import type { SetReader } from '../select/run/setReader.ts';
import type { ExportTransform } from '../transform/rowTransform.ts';
import type { ParentLookup, ParentObject } from './parentObjects.ts';
import type { ParentStore } from './store/parentStore.ts';

/** The keys of the records that a set points at. Those outside the set, such as users, are read here by id. */
export class ParentRecords {
  readonly lookups: ParentLookup[];
  readonly objects: ParentObject[];
  readonly store: ParentStore;
  readonly #reader: SetReader;
  readonly #derivedColumns = new Map<ParentObject, DerivedColumn[]>();

  constructor(reader: SetReader, store: ParentStore, lookups: ParentLookup[]) {
    this.#reader = reader;
    this.store = store;
    this.lookups = lookups;
    this.objects = [...new Set(lookups.flatMap(({ parentObjects }) => parentObjects))];
  }

  async readOutside(transform: ExportTransform): Promise<void> {
    await Promise.all(this.objects.map((parent) => this.#read(parent, transform)));
  }

  /** Gives a function that finds a parent's key by its id, inside the set or outside. */
  keyFinder(parent: ParentObject): (id: string) => Row | undefined {
    const findSelected = parent.listed && this.#reader.cache.records.keyFinder(parent.listed);
    const findOutside = (id: string): Row | undefined => {
      const record = this.store.get(parent.describe.name, id);
      return record && this.#withoutExcluded(parent, record);
    };
    return (id) => findSelected?.(id) ?? findOutside(id);
  }

  /** In Id order. */
  outside(parent: ParentObject): IteratorObject<Row> {
    return this.store.all(parent.describe.name).map((record) => this.#withoutExcluded(parent, record));
  }

  #withoutExcluded(parent: ParentObject, record: Row): Row {
    const columns = this.#derivedColumns.get(parent) ?? [];
    return emptyDerivedColumns(record, columns, record, this.#reader.cache.rejections.isLeftOut);
  }

  async #read(parent: ParentObject, transform: ExportTransform): Promise<void> {
    const { context, cache, bound } = this.#reader;
    const { describe, key, columns = ['Id', ...key] } = parent;
    const ids = cache.queries.scratchList();
    for (const { child, field, parentObjects } of this.lookups) {
      if (parentObjects.includes(parent))
        cache.records.listOutsideParents(ids, child, field.name, idPrefixIn(field, describe));
    }

    const { extraColumns, apply } = await transform.bind(bound.set, describe, columns);
    const derived = await findDerivedColumns(context.source, describe, columns, excludableObjects(bound));
    this.#derivedColumns.set(parent, derived);
    const fields = [...new Set([...columns, ...extraColumns, ...lookupPathsOf(derived)])];
    const request = { query: { object: describe.name, where: [] }, fields, within: { field: 'Id', values: ids } };
    await context.source.read(request, (records) => this.store.add(describe.name, records.map(apply)));

    await rejectExcludedSources(this.#reader, derived, (list, path, prefix) =>
      list.append(
        this.store.all(describe.name).flatMap((record) => (record[path]?.startsWith(prefix) ? [record[path]] : [])),
      ),
    );
  }
}

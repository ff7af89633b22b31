import { cached } from '../core/cached.ts';
import type { Row } from '../core/row.ts';
import type { SourceLookup } from '../schema/relationships.ts';
import type { IdList } from '../select/cache/idList.ts';
import { idPrefixIn, type SourceObject } from '../select/plan/boundSet.ts';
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
import {
  hasKeyColumns,
  loadableLookups,
  ParentObjects,
  type ParentLookup,
  type ParentObject,
} from './parentObjects.ts';
import type { ParentStore } from './store/parentStore.ts';

const CACHED_KEYS = 10_000;

/** The keys of the records that a set points at. Those outside the set, such as users, are read here by id. */
export class ParentRecords {
  readonly store: ParentStore;
  readonly #reader: SetReader;
  readonly #transform: ExportTransform;
  readonly #parentObjects: ParentObjects;
  readonly #lookupsByChild = new Map<SourceObject, ParentLookup[]>();
  readonly #derivedColumns = new Map<ParentObject, DerivedColumn[]>();
  readonly #recentKeys = new Map<string, Row | undefined>();
  /** The ids for the next read of each object. Its reads run in turn, so that no record is read twice. */
  readonly #wanted = new Map<ParentObject, IdList>();
  readonly #lastRead = new Map<ParentObject, Promise<void>>();

  constructor(reader: SetReader, store: ParentStore, transform: ExportTransform) {
    this.#reader = reader;
    this.store = store;
    this.#transform = transform;
    this.#parentObjects = new ParentObjects(reader.context, reader.bound);
  }

  /** Those that `findLookups` has found. */
  get lookups(): ParentLookup[] {
    return this.#reader.bound.objects.flatMap((child) => this.#lookupsByChild.get(child) ?? []);
  }

  get objects(): ParentObject[] {
    return [...new Set(this.lookups.flatMap(({ parentObjects }) => parentObjects))];
  }

  async describeLikely(): Promise<void> {
    await this.#parentObjects.describeLikely();
  }

  /** Finds the objects that the child's records point at. All of those records must be selected. */
  async findLookups(child: SourceObject): Promise<void> {
    if (this.#lookupsByChild.has(child)) return;
    this.#lookupsByChild.set(child, await this.#parentObjects.lookupsOf(child, this.#reader.cache.records));
  }

  /** False while a parent whose key the child's file repeats may yet be selected. `complete` objects get no more records. */
  areSelectedFor(child: SourceObject, complete: SourceObject[]): boolean {
    const { bound, cache, context } = this.#reader;
    const isPending = (parent: SourceObject, { field, parents }: SourceLookup): boolean =>
      parents.includes(parent.name) &&
      !complete.includes(parent) &&
      cache.records.hasOutsideParents(child, field.name, idPrefixIn(field, parent.describe));
    return !loadableLookups(child)
      .filter((lookup) => hasKeyColumns(lookup, context.plan.csv.excludeIds))
      .some((lookup) => bound.objects.some((parent) => isPending(parent, lookup)));
  }

  /** Reads the parents of the child's records that are not selected. */
  async readOutside(child: SourceObject): Promise<void> {
    await this.#readThrough(this.#lookupsByChild.get(child)!, (lookup, parent) => this.#mayNeedOutside(lookup, parent));
  }

  /** Reads parents such as users for the child's first records. Those of its later records are often the same ones. */
  async readAhead(child: SourceObject): Promise<void> {
    const lookups = await this.#parentObjects.lookupsOf(child, this.#reader.cache.records);
    await this.#readThrough(lookups, (_lookup, { listed }) => !listed);
  }

  /** The key of a parent inside the set or outside. */
  keyOf(parent: ParentObject, id: string): Row | undefined {
    if (this.#recentKeys.size > CACHED_KEYS) this.#recentKeys.clear();
    return cached(this.#recentKeys, id, () => {
      const selected = parent.listed && this.#reader.cache.records.keyOf(parent.listed, id);
      if (selected) return selected;
      const outside = this.store.get(parent.describe.name, id);
      return outside && this.#withoutExcluded(parent, outside);
    });
  }

  /** In Id order. */
  outside(parent: ParentObject): IteratorObject<Row> {
    return this.store.all(parent.describe.name).map((record) => this.#withoutExcluded(parent, record));
  }

  #withoutExcluded(parent: ParentObject, record: Row): Row {
    const columns = this.#derivedColumns.get(parent) ?? [];
    return emptyDerivedColumns(record, columns, record, this.#reader.cache.rejections.isLeftOut);
  }

  /** Of an object that the set lists, only the key is read. A subset has all such parents that the source returned. */
  #mayNeedOutside(lookup: ParentLookup, { listed }: ParentObject): boolean {
    const { bound, cache, context } = this.#reader;
    if (!listed) return true;
    return hasKeyColumns(lookup, context.plan.csv.excludeIds) && (!bound.block || cache.rejections.hasAbsent);
  }

  async #readThrough(
    lookups: ParentLookup[],
    isWanted: (lookup: ParentLookup, parent: ParentObject) => boolean,
  ): Promise<void> {
    const { queries, records } = this.#reader.cache;
    const reads = [];
    for (const lookup of lookups) {
      for (const parent of lookup.parentObjects.filter((candidate) => isWanted(lookup, candidate))) {
        const ids = cached(this.#wanted, parent, () => queries.scratchList());
        records.listOutsideParents(ids, lookup.child, lookup.field.name, idPrefixIn(lookup.field, parent.describe));
        const read = Promise.resolve(this.#lastRead.get(parent)).then(() => this.#readWanted(parent));
        this.#lastRead.set(parent, read);
        reads.push(read);
      }
    }
    await Promise.all(reads);
  }

  async #readWanted(parent: ParentObject): Promise<void> {
    const { context, bound } = this.#reader;
    const { describe, key, columns = ['Id', ...key] } = parent;
    const wanted = this.#wanted.get(parent);
    if (!wanted) return;
    const { extraColumns, apply } = await this.#transform.bind(bound.set, describe, columns);
    const derived = await findDerivedColumns(context.source, describe, columns, excludableObjects(bound));
    this.#derivedColumns.set(parent, derived);
    const fields = [...new Set([...columns, ...extraColumns, ...lookupPathsOf(derived)])];
    this.#wanted.delete(parent);
    const ids = Iterator.from(wanted).filter((id) => !this.store.get(describe.name, id));
    const request = { query: { object: describe.name, where: [] }, fields, within: { field: 'Id', values: ids } };
    await context.source.read(request, (records) => this.store.add(describe.name, records.map(apply)));

    await rejectExcludedSources(this.#reader, derived, (list, path, prefix) =>
      list.append(
        this.store.all(describe.name).flatMap((record) => (record[path]?.startsWith(prefix) ? [record[path]] : [])),
      ),
    );
  }
}

import { cached } from '../core/cached.ts';
import type { Row } from '../core/row.ts';
import type { IdList } from '../select/cache/idList.ts';
import { idPrefixIn } from '../select/plan/boundSet.ts';
import {
  emptyDerivedColumns,
  findDerivedColumns,
  lookupPathsOf,
  type DerivedColumn,
} from '../select/plan/derivedColumns.ts';
import { excludableObjects } from '../select/plan/excludable.ts';
import { rejectExcludedSources } from '../select/run/exclusion.ts';
import type { ParentLookup, ParentObject } from './parentObjects.ts';
import type { SetExport } from './setExport.ts';
import type { ParentStore } from './store/parentStore.ts';

const CACHED_KEYS = 500;

/** The keys of one object's records that a set points at. Those outside the set, such as users, are read here by id. */
export class ParentRecords {
  readonly store: ParentStore;
  readonly #set: SetExport;
  readonly #parent: ParentObject;
  #recentKeys = new Map<string, Row | undefined>();
  #derivedColumns: DerivedColumn[] = [];
  /** The ids for the next read. The reads run in turn, so that no record is read twice. */
  #wanted?: IdList;
  #lastRead = Promise.resolve();

  constructor(set: SetExport, parent: ParentObject) {
    this.#set = set;
    this.#parent = parent;
    this.store = set.run.workspace.parentsOf(set.reader.bound.set.number, parent.describe.name);
  }

  /** Reads the records that a lookup points at, and that are not selected. */
  readOutside({ child, field }: ParentLookup): Promise<void> {
    const { queries, records } = this.#set.reader.cache;
    this.#wanted ??= queries.scratchList();
    records.listOutsideParents(this.#wanted, child, field.name, idPrefixIn(field, this.#parent.describe));
    this.#lastRead = this.#lastRead.then(() => this.#readWanted());
    return this.#lastRead;
  }

  /** The key of a record inside the set or outside. */
  keyOf(id: string): Row | undefined {
    // Not `clear`: V8 would keep each later generation of keys until its next full collection.
    if (this.#recentKeys.size > CACHED_KEYS) this.#recentKeys = new Map();
    return cached(this.#recentKeys, id, () => {
      const { listed } = this.#parent;
      const selected = listed && this.#set.reader.cache.records.keyOf(listed, id);
      if (selected) return selected;
      const outside = this.store.get(id);
      return outside && this.#withoutExcluded(outside);
    });
  }

  /** In Id order. */
  outside(): IteratorObject<Row> {
    return this.store.all().map((record) => this.#withoutExcluded(record));
  }

  #withoutExcluded(record: Row): Row {
    return emptyDerivedColumns(record, this.#derivedColumns, record, this.#set.reader.cache.rejections.isLeftOut);
  }

  async #readWanted(): Promise<void> {
    const { reader, run } = this.#set;
    const { context, bound } = reader;
    const { describe, key, columns = ['Id', ...key] } = this.#parent;
    if (!this.#wanted) return;
    const { extraColumns, apply } = await run.transform.bind(bound.set, describe, columns);
    this.#derivedColumns = await findDerivedColumns(context.source, describe, columns, excludableObjects(bound));
    const fields = [...new Set([...columns, ...extraColumns, ...lookupPathsOf(this.#derivedColumns)])];
    const ids = Iterator.from(this.#wanted).filter((id) => !this.store.get(id));
    this.#wanted = undefined;
    const request = { query: { object: describe.name, where: [] }, fields, within: { field: 'Id', values: ids } };
    await context.source.read(request, (records) => this.store.add(records.map(apply)));

    await rejectExcludedSources(reader, this.#derivedColumns, (list, path, prefix) =>
      list.append(this.store.all().flatMap((record) => (record[path]?.startsWith(prefix) ? [record[path]] : []))),
    );
  }
}

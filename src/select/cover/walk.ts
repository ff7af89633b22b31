import type { Row } from '../../core/row.ts';
import { REST_PAGE_RECORDS } from '../../org/callCost.ts';
import type { QuerySpec } from '../../source/recordSource.ts';
import type { CoverStore, Level } from '../cache/coverStore.ts';
import { idPrefixIn, objectNamed } from '../plan/boundSet.ts';
import { anyRecord, childRecords } from '../plan/queries.ts';
import type { SetReader } from '../run/setReader.ts';
import { endsOf, type CoverField, type Hop, type Route } from './fields.ts';

type OnRow = (record: Row) => void;

/** Up to this many ids are always sent as lists. */
const MAX_LISTED_IDS = 5 * REST_PAGE_RECORDS;
/** One call of a Bulk query returns about this many times the ids that one list can ask about. */
const BULK_ADVANTAGE = 20;

/** Stands for a record that has no value in the field. */
export const BLANK = '';

/** A multi-select picklist has several values in one record. */
export function valuesIn(record: Row, { path, type }: CoverField): string[] {
  const value = record[path] ?? BLANK;
  return type === 'multipicklist' ? value.split(';') : [value];
}

/** Follows routes through the source's records, and keeps only ids and lookups. */
export class Walker {
  readonly #reader: SetReader;
  readonly #store: CoverStore;

  constructor(reader: SetReader, store: CoverStore) {
    this.#reader = reader;
    this.#store = store;
  }

  /** From some starting records to the field's values. Each record that is reached has its starting record as origin. */
  async toValues(ids: string[], route: Route, field: CoverField): Promise<Level> {
    let level = this.#store.newLevel();
    for (const id of ids) this.#store.addStart(level, id, id);
    for (const hop of route) level = await this.#follow(level, hop, 'forward');
    const query = anyRecord(objectNamed(this.#reader.bound, field.object));
    await this.#readAmong(level, 'Id', query, ['Id', field.path], (record) => {
      for (const value of valuesIn(record, field)) this.#store.addValue(level, record.Id!, value);
    });
    return level;
  }

  /** The records of a query that have another value than the known ones. Each has its value as origin. */
  async withOtherValues(query: QuerySpec, field: CoverField, known: string[]): Promise<Level> {
    const level = this.#store.newLevel();
    // SOQL compares a multi-select picklist as a whole, so the single values say nothing about it.
    const values = field.type === 'multipicklist' ? [] : known;
    const where = [...query.where, { kind: 'otherValue' as const, field: field.path, type: field.type, values }];
    const isKnown = new Set(known);
    await this.#reader.readFields({ query: { ...query, where }, fields: ['Id', field.path] }, (records) => {
      for (const record of records) {
        for (const value of valuesIn(record, field))
          if (!isKnown.has(value)) this.#store.addStart(level, record.Id!, value);
      }
    });
    await this.#removeExcluded(level, field.object);
    return level;
  }

  /** From the end of a route back to its start, and there only to the records of `candidates`. */
  async backToCandidates(end: Level, route: Route, candidates: QuerySpec): Promise<Level> {
    let level = end;
    for (const hop of route.toReversed()) level = await this.#follow(level, hop, 'backward');
    const result = this.#store.newLevel();
    await this.#readAmong(level, 'Id', candidates, ['Id'], ({ Id }) => this.#store.addLink(result, Id!, Id!));
    this.#store.followLinks(level, result, false);
    return result;
  }

  async #follow(from: Level, hop: Hop, way: 'forward' | 'backward'): Promise<Level> {
    const { bound } = this.#reader;
    const { relationship, direction } = hop;
    const lookup = relationship.field.name;
    const toChildren = (direction === 'down') === (way === 'forward');
    const [near, far] = toChildren ? [lookup, 'Id'] : ['Id', lookup];
    const query =
      direction === 'down' ? childRecords(bound, relationship) : anyRecord(objectNamed(bound, relationship.child));
    // Going down, the order of a cap tells which children it keeps.
    const order = way === 'forward' ? query.order : undefined;
    const prefix = idPrefixIn(relationship.field, relationship.edges[0]!.parent);

    const to = this.#store.newLevel();
    await this.#readAmong(from, near, { ...query, order }, ['Id', lookup], (child) => {
      if (child[lookup]?.startsWith(prefix)) this.#store.addLink(to, child[near]!, child[far]!);
    });
    this.#store.followLinks(from, to, order !== undefined);
    await this.#removeExcluded(to, way === 'forward' ? endsOf(hop).to : endsOf(hop).from);
    return to;
  }

  /** Reads the records whose `field` has an id of the level. Where that takes fewer calls, it reads the others too. */
  async #readAmong(level: Level, field: string, query: QuerySpec, fields: string[], use: OnRow): Promise<void> {
    const ids = this.#store.countIds(level);
    const total = ids > MAX_LISTED_IDS && !query.order ? await this.#reader.context.source.count(query) : undefined;
    const readsAll = total !== undefined && total <= ids * BULK_ADVANTAGE;
    const within = readsAll ? undefined : { field, values: this.#store.ids(level) };
    await this.#reader.readFields({ query, fields, within }, (records) => records.forEach(use));
  }

  async #removeExcluded(level: Level, objectName: string): Promise<void> {
    const reader = this.#reader;
    const object = objectNamed(reader.bound, objectName);
    if (!reader.hasExclusions(object)) return;
    // Each condition of `exclude` goes through the ids once.
    const within = { field: 'Id', values: { [Symbol.iterator]: () => this.#store.ids(level) } };
    await reader.rejectExcluded(object, { query: anyRecord(object), within });
    for (const id of this.#store.ids(level)) if (reader.cache.rejections.isLeftOut(id)) this.#store.remove(level, id);
  }
}

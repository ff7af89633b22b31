import { idsIn, type Row } from '../../core/row.ts';
import type { OnRows } from '../../org/reader.ts';
import type { ReadRequest, RecordSource, SourceContext } from '../../source/recordSource.ts';
import type { SelectionCache, SetCache } from '../cache/selectionCache.ts';
import type { Cover } from '../cover/cover.ts';
import {
  linkColumns,
  type BoundBlock,
  type BoundCriterion,
  type BoundSet,
  type SourceObject,
} from '../plan/boundSet.ts';
import { inBothLengths, withPlainIds } from '../plan/idLookups.ts';
import { anyRecord, withCondition } from '../plan/queries.ts';
import type { TraversalPlan } from '../plan/traversalPlan.ts';
import { readingOneVersion } from './articleVersions.ts';
import { SizeLimiter, type RecordLimit } from './sizeLimiter.ts';

/** An export reads every column, and passes each record through this before it reaches the disk. */
export type ExportReading = (object: SourceObject, record: Row) => Row;

type RecordsRequest = Omit<ReadRequest, 'fields'> & {
  /** The relationship that brings these records, for the error of `--max-rows`. */
  cause?: string;
  /** Sees each page, untransformed, in the transaction that stores it. */
  onPage?: OnRows;
};

/** Reads from the source into one set's cache. Each page is handled in one transaction. */
export class SetReader {
  readonly context: SourceContext;
  readonly plan: TraversalPlan;
  readonly bound: BoundSet;
  readonly cache: SetCache;
  readonly limiter: SizeLimiter;
  /** Unset for an estimate, which reads only ids and lookups. */
  readonly forExport?: ExportReading;
  /** What each criterion with `cover` has chosen, before the traversal starts. */
  readonly covers = new Map<BoundCriterion, Cover>();
  readonly #readSource: RecordSource['read'];

  constructor(
    context: SourceContext,
    plan: TraversalPlan,
    cache: SelectionCache,
    limit: RecordLimit,
    forExport?: ExportReading,
  ) {
    this.context = context;
    this.plan = plan;
    this.bound = plan.bound;
    this.#readSource = readingOneVersion(context.source, plan.bound);
    this.cache = cache.forSet(plan);
    this.limiter = new SizeLimiter(context.progress, limit);
    this.forExport = forExport;
  }

  /** Reads some fields, and stores no record. */
  readFields(request: ReadRequest, onPage: OnRows): Promise<void> {
    const object = this.#objectOf(request);
    return this.#read(request, (records) => {
      const page = object ? records.map((record) => withPlainIds(object, record)) : records;
      this.cache.transaction(() => onPage(page));
    });
  }

  /** Reads records into the record store. */
  readRecords(object: SourceObject, { cause, onPage, ...request }: RecordsRequest): Promise<void> {
    const columns = this.forExport ? object.columns : ['Id'];
    const fields = [...new Set([...columns, ...linkColumns(object), ...object.sizedBy])];
    const transform = (record: Row): Row => this.forExport?.(object, record) ?? record;
    return this.#read({ ...request, fields }, (records) => {
      const added = this.cache.transaction(() => {
        onPage?.(records.map((record) => withPlainIds(object, record)));
        return this.cache.records.add(object, records, columns, transform);
      });
      this.limiter.add(object, added, cause);
    });
  }

  hasExclusions(object: SourceObject): boolean {
    return this.#exclusionsOf(object).length > 0;
  }

  /** Rejects those of a query's records that `exclude` names. Only their ids are read. */
  async rejectExcluded(
    object: SourceObject,
    { query, within, onUndecided = () => {} }: Pick<ReadRequest, 'query' | 'within' | 'onUndecided'>,
  ): Promise<void> {
    const reject: OnRows = (records) => this.cache.rejections.add(idsIn(records), 'excluded');
    const reads = this.#exclusionsOf(object).map((exclusion) =>
      this.readFields({ query: withCondition(query, exclusion), fields: ['Id'], within, onUndecided }, reject),
    );
    await Promise.all(reads);
  }

  /** The last check of records whose values are about to leave the source. Throws if it cannot tell whether one is excluded. */
  async rejectExcludedAmong(object: SourceObject, ids: Iterable<string>): Promise<void> {
    const refusals = new Map<string, () => Error>();
    await this.rejectExcluded(object, {
      query: anyRecord(object),
      within: { field: 'Id', values: ids },
      onUndecided: (id, refusal) => refusals.set(id, refusal),
    });
    // Another of the object's conditions may have excluded the record.
    for (const [id, refusal] of refusals) if (!this.cache.rejections.isLeftOut(id)) throw refusal();
  }

  #read(request: ReadRequest, onPage: OnRows): Promise<void> {
    const object = this.#objectOf(request);
    const within = object && request.within ? inBothLengths(object, request.within) : request.within;
    return this.#readSource({ ...request, within }, (records) => {
      this.limiter.throwIfFailed();
      onPage(records);
    });
  }

  #objectOf({ query }: ReadRequest): SourceObject | undefined {
    return this.bound.objects.find(({ name }) => name === query.object);
  }

  #exclusionsOf(object: SourceObject): BoundBlock['exclusions'] {
    return this.bound.block?.exclusions.filter((exclusion) => exclusion.object === object) ?? [];
  }
}

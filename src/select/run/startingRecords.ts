import type { Edge } from '../../schema/rank.ts';
import type { QuerySpec } from '../../source/recordSource.ts';
import type { IdList } from '../cache/idList.ts';
import { objectNamed, type BoundCriterion, type SourceObject } from '../plan/boundSet.ts';
import { anyRecord, criterionRecords, entryRecords, inOrder, ownRecords, withCondition } from '../plan/queries.ts';
import type { StartingPoint } from '../plan/traversalPlan.ts';
import { joinCriteria, type JoinMember } from './andedCriteria.ts';
import { HierarchyReader } from './hierarchy.ts';
import { appendFirstAmong, readAllRecords, readIds } from './idLists.ts';
import type { SetReader } from './setReader.ts';
import type { StartingRead } from './traversal.ts';

/** One object's starting records from one starting point: the first `quota` ids of a list, once that is read. */
type StartingList = { point: StartingPoint; object: SourceObject; ids?: IdList; quota: number };

/** Finds the starting records of a set. */
export class StartingRecords {
  readonly lists: StartingList[];
  readonly #reader: SetReader;
  readonly #isOrdered: boolean;
  readonly #criterionIds = new Map<BoundCriterion, Promise<IdList>>();

  /** With `isOrdered`, every list has the same order in every run, so that `--fit` can take its first part. */
  constructor(reader: SetReader, isOrdered: boolean) {
    this.#reader = reader;
    this.#isOrdered = isOrdered;
    this.lists = reader.plan.startingPoints.flatMap((point) =>
      point.objects.map((object) => ({ point, object, quota: Infinity })),
    );
  }

  get listsOfCriteria(): StartingList[] {
    return this.lists.filter(({ point }) => point.kind === 'criteria');
  }

  /** Takes only so many of the criteria's records: the first of each list in turn, then the second, and so on. */
  limitTo(count: number): void {
    const lists = this.listsOfCriteria;
    for (const [index, list] of lists.entries()) list.quota = Math.max(0, Math.ceil((count - index) / lists.length));
  }

  /** Whether the quotas are known to leave out no record of the criteria. */
  get takesAll(): boolean {
    return this.listsOfCriteria.every(({ ids, quota }) => ids?.isComplete && ids.length <= quota);
  }

  countSelected({ ids, quota }: StartingList): number {
    return ids ? this.#reader.cache.selection.countSelected(ids, quota) : 0;
  }

  /** Starts to read every list as far as its quota, and to queue those records. */
  startReads(): StartingRead[] {
    const { selection } = this.#reader.cache;
    return this.#reader.plan.startingPoints.flatMap((point, index) => {
      const lists = this.lists.filter((list) => list.point === point);
      const needed = Math.max(...lists.map(({ quota }) => quota));
      if (needed === 0) return [];
      const done = this.#readPoint(point, `starting point ${index}`, needed).then((idsByObject) => {
        for (const list of lists) {
          list.ids = idsByObject.get(list.object)!;
          selection.queueStartingRecords(list.object, list.ids, list.quota, point.pass, index);
        }
      });
      return { into: point.objects, pass: point.pass, done };
    });
  }

  async #readPoint(point: StartingPoint, caller: string, needed: number): Promise<Map<SourceObject, IdList>> {
    if (point.kind === 'criteria' && point.criteria.length > 1) return this.#readAnded(point.criteria, point.routes);
    return new Map([[point.objects[0]!, await this.#readSingle(point, caller, needed)]]);
  }

  #readSingle(point: StartingPoint, caller: string, needed: number): Promise<IdList> {
    const reader = this.#reader;
    const object = point.objects[0]!;
    // Under `exclude` the ids come first, so that no value of an excluded record is read.
    const read = reader.hasExclusions(object) ? readIds : readAllRecords;
    if (point.kind === 'entry') return read(reader, { object, query: entryRecords(object, point.entry), caller });

    const criterion = point.criteria[0]!;
    if (criterion.hierarchy ?? criterion.cover) return this.#idsOf(criterion);
    const request = { object, query: this.#queryOf(criterion), caller };
    // One id more than is taken shows whether the list ends there.
    return this.#isOrdered ? readIds(reader, request, needed + 1) : read(reader, request);
  }

  #queryOf(criterion: BoundCriterion): QuerySpec {
    const query = criterionRecords(this.#reader.bound, criterion);
    return this.#isOrdered || criterion.limit !== undefined ? inOrder(query, criterion) : query;
  }

  /** The records that a criterion selects by itself. Several ORed groups may share the criterion, and so the read. */
  #idsOf(criterion: BoundCriterion): Promise<IdList> {
    const ids = this.#criterionIds.get(criterion) ?? this.#readCriterion(criterion);
    this.#criterionIds.set(criterion, ids);
    ids.catch(() => this.#criterionIds.delete(criterion));
    return ids;
  }

  async #readCriterion(criterion: BoundCriterion): Promise<IdList> {
    const reader = this.#reader;
    const { object, hierarchy, place } = criterion;
    const cover = reader.covers.get(criterion);
    if (cover) return cover.ids;
    const query = this.#queryOf(criterion);
    if (!hierarchy) return readIds(reader, { object, query, caller: place });
    const list = reader.cache.queries.list(place, query);
    if (list.isComplete) return list;
    const members = await new HierarchyReader(reader, criterion, hierarchy).readFinalList();
    list.clear();
    await appendFirstAmong(reader, list, query, members);
    list.markComplete();
    return list;
  }

  async #readAnded(criteria: BoundCriterion[], routes: Edge[]): Promise<Map<SourceObject, IdList>> {
    const { bound, cache } = this.#reader;
    const group = criteria.map(({ position }) => position).join(' AND ');
    const results = new Map(
      criteria.map(({ object }) => [object, cache.queries.list(object.name, group, this.#isOrdered)]),
    );
    if ([...results.values()].every((list) => list.isComplete)) return results;

    // A limit, an order or a hierarchy applies before the join, so such a criterion is read by itself first.
    const isReadFirst = ({ hierarchy, limit, orderBy }: BoundCriterion): boolean =>
      Boolean(hierarchy) || limit !== undefined || (this.#isOrdered && Boolean(orderBy));
    const memberFor = async (object: SourceObject): Promise<JoinMember> => {
      const own = criteria.filter((criterion) => criterion.object === object);
      const query = own.reduce(withCondition, own.length > 0 ? ownRecords(bound, object) : anyRecord(object));
      const among = await Promise.all(own.filter(isReadFirst).map((criterion) => this.#idsOf(criterion)));
      return { object, query, among, result: results.get(object) };
    };
    const onRoutes = routes.flatMap(({ child, parent }) => [
      objectNamed(bound, child.name),
      objectNamed(bound, parent.name),
    ]);
    const members = await Promise.all([...new Set([...results.keys(), ...onRoutes])].map(memberFor));
    await joinCriteria(this.#reader, members, routes);
    return results;
  }
}

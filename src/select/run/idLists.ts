import { idsIn } from '../../core/row.ts';
import { REST_PAGE_RECORDS } from '../../org/callCost.ts';
import { type QuerySpec } from '../../source/recordSource.ts';
import type { IdList } from '../cache/idList.ts';
import type { SourceObject } from '../plan/boundSet.ts';
import type { SetReader } from './setReader.ts';

// Reads that fill a list of ids. A list that an earlier run or trial has filled is not read again.

/** `caller` keeps apart the lists of callers that may run the same query at the same time. */
type ListRequest = { object: SourceObject; query: QuerySpec; caller: string };

/** Reads all records of a query into the record store, and lists their ids unless the object is selected whole. */
export async function readAllRecords(reader: SetReader, { object, query, caller }: ListRequest): Promise<IdList> {
  const needsIds = !reader.cache.selection.isWhole(object);
  const list = reader.cache.queries.list(query, caller, 'records', needsIds);
  if (list.isComplete) return list;
  const { checkpoint } = list;
  if (!checkpoint.load()) list.clear();
  await reader.readRecords(object, { query, checkpoint, onPage: (records) => needsIds && list.append(idsIn(records)) });
  list.markComplete();
  return list;
}

/** Lists the ids of a query's records, without the excluded ones. For a query with an order, the first `needed` will do. */
export async function readIds(
  reader: SetReader,
  { object, query, caller }: ListRequest,
  needed = Infinity,
): Promise<IdList> {
  const list = reader.cache.queries.list(query, caller, 'ids');
  const { limit: most = Infinity, offset = 0 } = query;
  // Excluded records take no place under a limit, so each try asks for twice as many until enough are left.
  for (let asked = Math.min(needed, most); list.knownIds < needed; asked *= 2) {
    const limit = asked === Infinity ? undefined : asked;
    // The excluded records among the first few are all among the first few that are excluded.
    const firstExcluded = { ...query, limit: limit && limit + offset, offset: 0 };
    if (reader.hasExclusions(object)) await reader.rejectExcluded(object, { query: firstExcluded });
    list.clear();
    let seen = 0;
    let kept = 0;
    await reader.readFields({ query: { ...query, limit }, fields: ['Id'] }, (records) => {
      seen += records.length;
      kept += appendAtMost(reader, list, idsIn(records), most - kept);
    });
    list.markKnown(seen < asked || kept === most ? Infinity : kept);
  }
  return list;
}

/** Adds to `list` the records of a query that are among the candidates. The query's limit counts only those. */
export async function appendFirstAmong(
  reader: SetReader,
  list: IdList,
  { limit = Infinity, ...query }: QuerySpec,
  candidates: IdList,
): Promise<void> {
  if (candidates.length === 0) return;
  // The source sorts only within one statement. With too many candidates for one, all ids are read in order.
  const within = query.order ? undefined : { field: 'Id', values: candidates };
  if (query.order && candidates.length <= REST_PAGE_RECORDS)
    query.where = [{ kind: 'idIn', ids: [...candidates] }, ...query.where];
  let kept = 0;
  await reader.readFields({ query, fields: ['Id'], within }, (records) => {
    const ids = idsIn(records).filter((id) => candidates.has(id));
    kept += appendAtMost(reader, list, ids, limit - kept);
  });
}

function appendAtMost({ cache }: SetReader, list: IdList, ids: string[], room: number): number {
  const newIds = ids.filter((id) => cache.rejections.reasonFor(id) !== 'excluded' && !list.has(id));
  return list.append(newIds.slice(0, room));
}

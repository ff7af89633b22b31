import { callsToQuery, LONG_TEXT_PAGE_RECORDS } from '../../org/callCost.ts';
import type { SourceObject } from '../plan/boundSet.ts';
import type { SetReader } from '../run/setReader.ts';

const MAX_SHORT_TEXT = 255;

/** An export makes the same calls as the estimate of a set, and this many more. */
export const extraCallsOfExport = (reader: SetReader): number =>
  reader.bound.objects.reduce((calls, object) => calls + shortPageCalls(reader, object), outsideParentCalls(reader));

function shortPageCalls({ cache }: SetReader, object: SourceObject): number {
  const longTexts = object.describe.fields.filter(
    ({ name, custom, type, length }) =>
      custom && type === 'textarea' && length > MAX_SHORT_TEXT && object.columns.includes(name),
  );
  if (longTexts.length < 2) return 0;
  const { records } = cache.records.totals(object);
  const mayUseBulk = cache.selection.isWhole(object) && object.entries[0].api.queryApi !== 'rest';
  return Math.max(
    0,
    callsToQuery(records, { mayUseBulk, pageRecords: LONG_TEXT_PAGE_RECORDS }) - callsToQuery(records, { mayUseBulk }),
  );
}

/** An export reads the keys of the parents outside the set, such as users. Short lists of ids share one request. */
function outsideParentCalls({ bound, cache }: SetReader): number {
  const isInSet = (parent: string): boolean => bound.objects.some(({ name }) => name === parent);
  const ids = cache.queries.scratchList();
  for (const object of bound.objects) {
    for (const { field, parents } of object.lookups) {
      if (field.createable && !parents.every(isInSet)) cache.records.listOutsideParents(ids, object, field.name);
    }
  }
  return callsToQuery(ids.length);
}

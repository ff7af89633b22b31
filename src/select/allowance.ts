import { assertAllowance } from '../org/allowance.ts';
import { tablesOf, type Itinerary, type Origin } from './itinerary.ts';
import { criterionRows, queryRows, type Question } from './questions.ts';
import type { Source } from './source.ts';
import type { BoundSet } from './tables.ts';

/** The most rows in one REST page, and the most ids that one query is asked about. */
export const PAGE_ROWS = 2000;
/** More calls than ten million rows need. With as many left, counting the rows first would only cost time. */
const AMPLE_CALLS = 5000;
const MAX_REST_PAGES = 25;
const BULK_PAGE_ROWS = 50_000;
const BULK_JOB_CALLS = 6;

/** About how many calls one query of so many rows takes. */
export function pagesOrBulk(rows: number, mayUseBulk: boolean, pageRows = PAGE_ROWS): number {
  const pages = Math.ceil(rows / pageRows);
  return mayUseBulk && pages > MAX_REST_PAGES ? BULK_JOB_CALLS + Math.ceil(rows / BULK_PAGE_ROWS) : pages;
}

/** Refuses walks that need more calls than the org has left today. `trimmed` ones may take only a few starting rows. */
export async function assertAffordable(
  walks: Array<{ source: Source; itinerary: Itinerary }>,
  trimmed: boolean,
): Promise<void> {
  const org = walks[0]?.source.context.org;
  const isTight = await (org && assertAllowance(org, AMPLE_CALLS).catch(() => true));
  if (!org || !isTight) return;
  const calls = await Promise.all(
    walks.flatMap(({ source, itinerary }) =>
      itinerary.origins.map(async (origin) =>
        trimmed && 'criteria' in origin ? 1 : callsFor(source, itinerary, origin),
      ),
    ),
  );
  await assertAllowance(
    org,
    calls.reduce((sum, more) => sum + more, 0),
  );
}

/** The starting rows' pages, and as many again for each step down: a parent is taken to have one child of a kind. */
async function callsFor(source: Source, { steps }: Itinerary, origin: Origin): Promise<number> {
  const { db, bound } = source.store;
  const [table] = tablesOf(origin);
  const whole = startingRows(bound, origin);
  if (!table || !whole) return 1;
  const { limit = Infinity, offset, ...question } = whole;
  const stored = db.number(`SELECT count(*) FROM ${source.store.nameOf(table)}`);
  const rows = Math.max(0, Math.min(limit, (await source.count(question)) ?? 0) - stored);
  const mayUseBulk = limit === Infinity && question.api?.queryApi !== 'rest';
  const down = steps.filter(
    ({ direction, stages: [first, last] }) => direction === 'down' && first <= origin.stage && origin.stage <= last,
  );
  return pagesOrBulk(rows, mayUseBulk) + pagesOrBulk(rows, false) * down.length;
}

/** Undefined where no one query gives them. */
function startingRows(bound: BoundSet, origin: Origin): Question | undefined {
  if ('entry' in origin) return queryRows(origin.table, origin.entry);
  const [only, ...others] = origin.criteria;
  return only && !only.hierarchy && others.length === 0 ? criterionRows(bound, only) : undefined;
}

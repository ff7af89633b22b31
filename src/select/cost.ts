import { PAGE_ROWS, pagesOrBulk } from './allowance.ts';
import type { RowStore } from './store.ts';
import type { Table } from './tables.ts';

/** Salesforce cuts a page to this when a query selects two or more custom long text fields. */
const LONG_TEXT_PAGE_ROWS = 200;
const MAX_SHORT_TEXT = 255;

/** An export makes the same walk as the estimate that filled the stores, and then some more calls. */
export function exportCalls(estimateCalls: number, stores: RowStore[]): number {
  const more = stores.flatMap((store) => [
    outsideParentCalls(store),
    ...store.bound.tables.map((table) => shortPageCalls(store, table)),
  ]);
  return more.reduce((sum, calls) => sum + calls, estimateCalls);
}

function shortPageCalls(store: RowStore, table: Table): number {
  const longTexts = table.describe.fields.filter(
    ({ name, custom, type, length }) =>
      custom && type === 'textarea' && length > MAX_SHORT_TEXT && table.columns.includes(name),
  );
  if (longTexts.length < 2) return 0;
  const { rows } = store.size(table);
  const mayUseBulk = store.streamed.has(table) && table.entries[0].api.queryApi !== 'rest';
  return Math.max(0, pagesOrBulk(rows, mayUseBulk, LONG_TEXT_PAGE_ROWS) - pagesOrBulk(rows, mayUseBulk));
}

/** Parents outside the set are read for their keys. Short lists of ids share one request. */
function outsideParentCalls(store: RowStore): number {
  const { db, bound } = store;
  const counts = bound.tables.flatMap((table) =>
    table.lookups.flatMap(({ field, parents }) => {
      const inside = bound.tables.filter(({ name }) => parents.includes(name));
      if (!field.createable || inside.length === parents.length) return [];
      const prefixes = inside.map(({ describe }) => `'${describe.keyPrefix}'`).join();
      const outside = `substr("${field.name}", 1, 3) NOT IN (${prefixes})`;
      return db.number(`SELECT count(DISTINCT "${field.name}") FROM ${store.held(table)} AND ${outside}`);
    }),
  );
  return Math.ceil(counts.reduce((sum, ids) => sum + ids, 0) / PAGE_ROWS);
}

import type { OrgData } from '../data.ts';
import { ApiError } from '../errors.ts';
import { aggregateRecords, isAggregate } from './aggregate.ts';
import { parse } from './parse.ts';
import { Scope, Statement } from './scope.ts';
import { Selection } from './selection.ts';
import { compileWhere } from './where.ts';

type Cursor = { selection: Selection; rows: number[]; pageRows: number; id?: string; issued?: Set<number> };
/** A query response, and how many rows it holds. */
export type Page = { json: string; rows: number };

/** A child list longer than this is continued through a cursor of its own. */
const CHILD_PAGE_ROWS = 200;

export function openScope(data: OrgData, soql: string, options) {
  const statement = new Statement(data, soql, options);
  const query = parse(soql);
  if (query.offset > 2000) throw new ApiError('NUMBER_OUTSIDE_VALID_RANGE', 'Maximum SOQL offset allowed is 2000');
  return { query, scope: new Scope(statement, statement.object(query.from), query.alias) };
}

const whole = (totalSize: number, records: string[]): Page => ({
  json: `{"totalSize":${totalSize},"done":true,"records":[${records.join()}]}`,
  rows: records.length,
});

/** Runs queries and keeps their cursors. A cursor fixes which rows come, not their values. */
export class Queries {
  #data: OrgData;
  #cursors = new Map<string, Cursor>();

  constructor(data: OrgData) {
    this.#data = data;
  }

  run(soql: string, options: { root?: string; all?: boolean; direct?: boolean; batchSize?: number }): Page {
    const { query, scope } = openScope(this.#data, soql, options);
    const [first] = query.select;
    if (first.fn === 'COUNT' && !first.path && query.select.length === 1) {
      if (query.groupBy || query.orderBy)
        scope.statement.fail('MALFORMED_QUERY', 'COUNT() cannot be used with GROUP BY or ORDER BY', first.at);
      const { total } = this.#data.store.db
        .prepare(`SELECT count(*) AS total FROM ${scope.table} WHERE ${compileWhere(scope, query)}`)
        .get();
      return whole(Math.min(total as number, query.limit ?? Infinity), []);
    }
    if (isAggregate(query)) {
      const records = aggregateRecords(scope, query);
      return whole(records.length, records);
    }
    const selection = new Selection(scope, query);
    const longTexts = selection.paths.filter(
      ({ field }) => field.custom && field.type === 'textarea' && field.length > 255,
    );
    const asked = longTexts.length > 1 ? 200 : Math.max(200, options.batchSize ?? 2000);
    const pageRows = options.direct ? Infinity : Math.min(asked, this.#data.limits.queryPageRows);
    const rows = selection.rows();
    if (scope.object.onePage && rows.length > pageRows && !this.#data.features.flowViewPaged)
      throw new ApiError(
        'EXCEEDED_ID_LIMIT',
        `${scope.object.name} does not support queryMore(), use LIMIT to restrict the results to a single batch`,
      );
    return this.#page({ selection, rows, pageRows }, 0);
  }

  more(locator: string): Page {
    const [, id, offset] = /^(\w+)-(\d+)$/.exec(locator) ?? [];
    const cursor = this.#cursors.get(id);
    if (
      !cursor ||
      Number(offset) > cursor.rows.length ||
      !(this.#data.features.guessedLocators || cursor.issued.has(Number(offset)))
    )
      throw new ApiError('INVALID_QUERY_LOCATOR', 'invalid query locator');
    return this.#page(cursor, Number(offset));
  }

  expireCursors() {
    this.#cursors.clear();
  }

  #page(cursor: Cursor, offset: number): Page {
    const { selection, rows, pageRows } = cursor;
    const records = [];
    let end = Math.min(rows.length, offset + pageRows);
    let served = 0;
    for (const [place, opening, id] of selection.read(rows.slice(offset, end), selection.json())) {
      if (served >= pageRows) {
        end = offset + place;
        break;
      }
      let record = opening;
      for (const child of selection.children) {
        const childRows = child.selection.rows(id);
        const page = childRows.length
          ? this.#page(
              {
                selection: child.selection,
                rows: childRows,
                pageRows: pageRows === Infinity ? Infinity : CHILD_PAGE_ROWS,
              },
              0,
            )
          : undefined;
        record += `,"${child.name}":${page?.json ?? 'null'}`;
        served += page?.rows ?? 0;
      }
      records.push(`${record}}`);
      served++;
    }
    const next = end < rows.length ? `"nextRecordsUrl":"${this.#locator(cursor, end)}",` : '';
    return { json: `{"totalSize":${rows.length},"done":${!next},${next}"records":[${records.join()}]}`, rows: served };
  }

  #locator(cursor: Cursor, offset: number) {
    cursor.id ??= this.#data.ids.next('01g');
    (cursor.issued ??= new Set()).add(offset);
    this.#cursors.set(cursor.id, cursor);
    return `${cursor.selection.scope.statement.root}/query/${cursor.id}-${offset}`;
  }
}

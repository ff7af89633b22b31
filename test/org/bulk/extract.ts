import type { OrgData } from '../data.ts';
import { ApiError } from '../errors.ts';
import { isAggregate } from '../soql/aggregate.ts';
import { csvRow } from '../soql/output.ts';
import { openScope } from '../soql/queries.ts';
import { pathName, Selection } from '../soql/selection.ts';
import { type Batch, csvLine, DELIMITERS, type Job, newline } from './job.ts';

/** Compiles a query, refusing what Bulk cannot run. */
export function bulkSelection(
  data: OrgData,
  soql: string,
  { operation, version, contentType }: Pick<Job, 'operation' | 'version' | 'contentType'>,
) {
  const refuse = (message: string) => {
    throw new ApiError('API_ERROR', message);
  };
  const { query, scope } = openScope(data, soql, { root: `/services/data/v${version}`, all: operation === 'queryAll' });
  if (scope.object.noBulk)
    throw new ApiError('INVALIDENTITY', `Entity '${scope.object.name}' is not supported by the Bulk API.`);
  if (isAggregate(query) || query.select.some((item) => item.subquery))
    refuse('Aggregate Relationships not supported in Bulk Query');
  if (query.offset !== undefined) refuse('OFFSET is not supported in Bulk Query');
  if (contentType === 'CSV' && query.select.some((item) => item.typeOf))
    refuse('TYPEOF is not supported in Bulk Query with CSV content type');
  const selection = new Selection(scope, query);
  if (selection.paths.some(({ field }) => field.kind === 'compound'))
    refuse('Selecting compound data not supported in Bulk Query');
  if (selection.paths.some(({ field }) => field.kind === 'blob')) refuse('Blob field not supported in Bulk Query');
  return selection;
}

/** Runs a batch's query and keeps the text of its rows in SQLite, as they are now. */
export function extract(data: OrgData, job: Job, batch: Batch) {
  const selection = bulkSelection(data, batch.request, job);
  if (selection.scope.object.name !== job.object)
    throw new ApiError('INVALID_TYPE', `The query is not on the job's object, ${job.object}`);
  const delimiter = DELIMITERS[job.columnDelimiter];
  const text =
    job.contentType === 'JSON' ? `${selection.json(true)} || '}'` : csvRow(selection.scope, selection.paths, delimiter);
  const { changes, lastInsertRowid } = selection.copy(selection.rows(), text, '"bulk results"');
  batch.output = {
    header: csvLine(selection.paths.map(pathName), delimiter),
    first: lastInsertRowid - changes + 1,
    count: changes,
  };
  return changes;
}

/** Up to `size` of a batch's rows, as a file of the job's content type. */
export function resultFile(data: OrgData, job: Job, { output }: Batch, offset: number, size: number) {
  const isJson = job.contentType === 'JSON';
  const count = Math.max(0, Math.min(size, output.count - offset));
  const first = output.first + offset;
  const { rows } = data.store
    .statement('SELECT group_concat(text, ?) AS rows FROM "bulk results" WHERE rowid >= ? AND rowid < ?')
    .get(isJson ? ',' : newline(job), first, first + count);
  return {
    count,
    text: isJson ? `[${rows ?? ''}]` : `${output.header}${newline(job)}${count ? rows + newline(job) : ''}`,
  };
}

const filtersOnId = (condition) =>
  Boolean(condition) &&
  (condition.not
    ? filtersOnId(condition.not)
    : (condition.parts?.some(filtersOnId) ?? /^id$/i.test(condition.left.path)));

/** The queries that PK chunking makes of one, each on a range of ids; none if the query defeats it. */
export function chunkQueries(data: OrgData, job: Job, soql: string, chunkSize: number) {
  const { query, scope } = bulkSelection(data, soql, job);
  if (query.orderBy || query.limit !== undefined || filtersOnId(query.where)) return [];
  const starts = data.store
    .statement(
      `SELECT Id FROM (SELECT Id, row_number() OVER (ORDER BY Id) - 1 AS n FROM ${scope.object.table}) WHERE n % ? = 0`,
    )
    .all(chunkSize)
    .map((row) => row.Id);
  const [from, filter] = soql.slice(query.from.at).split(/\sWHERE\b(.*)/is);
  const head = `${soql.slice(0, query.from.at)}${from} WHERE ${filter ? `(${filter.trim()}) AND ` : ''}`;
  if (!starts.length) return [soql];
  return starts.map(
    (start, index) => `${head}Id >= '${start}'${starts[index + 1] ? ` AND Id < '${starts[index + 1]}'` : ''}`,
  );
}

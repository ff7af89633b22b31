import { ApiError, notFound } from '../errors.ts';
import { type Call, json } from '../http/call.ts';
import { decimal, wireNumber } from '../numbers.ts';
import { shuffle } from '../random.ts';
import { resultFile } from './extract.ts';
import { csvLine, DELIMITERS, errorText, type Job, newline } from './job.ts';

const PAGES_LISTED = 5;

const csv = (body: string, headers = {}) => ({
  status: 200,
  body,
  headers: { 'Content-Type': 'text/csv', ...headers },
});

/** The successful, failed or unprocessed rows of an ingest job: in no order, and with their numbers rewritten. */
export function ingestResults(call: Call, job: Job, kind: string) {
  if (job.state === 'Open') throw new ApiError('INVALIDJOBSTATE', 'The job has not been processed');
  const { schema, random } = call.org.data;
  const delimiter = DELIMITERS[job.columnDelimiter];
  const columns = job.batches[0]?.upload.columns ?? [];
  const decimals = columns.map((name) => schema.get(job.object).field(name)?.isDecimal);
  const echo = (cells: string[]) =>
    cells.map((cell, index) =>
      cell === '#N/A' ? '' : decimals[index] && decimal(cell) ? wireNumber(decimal(cell)) : cell,
    );
  const rows = job.batches.flatMap(({ upload, results }) =>
    upload.rows.flatMap((cells: string[], index) => {
      const result = results[index];
      if (kind !== (!result ? 'unprocessed' : result.error ? 'failed' : 'successful')) return [];
      return csvLine(
        result ? [result.id, result.error ? errorText(result) : result.created, ...echo(cells)] : cells,
        delimiter,
      );
    }),
  );
  const added = { successful: ['"sf__Id"', '"sf__Created"'], failed: ['"sf__Id"', '"sf__Error"'], unprocessed: [] }[
    kind
  ];
  return csv(
    [[...added, ...columns].join(delimiter), ...shuffle(rows, random)].map((line) => line + newline(job)).join(''),
  );
}

function finishedBatch(call: Call, job: Job) {
  if (call.version !== job.version)
    throw new ApiError('API_ERROR', `Use API version ${job.version}, which created the job, to get its results`, 409);
  if (job.state !== 'JobComplete')
    throw new ApiError('API_ERROR', `Job is in state ${job.state}; results need JobComplete`);
  return job.batches[0];
}

const locatorOf = (job: Job, offset: number) => Buffer.from(`${job.id.slice(9, 15)}${offset}`).toString('base64url');

function offsetOf(call: Call, job: Job) {
  const locator = call.parameters.get('locator');
  const offset = locator ? Number(Buffer.from(locator, 'base64url').toString().slice(6)) : 0;
  if (locator && !(offset >= 0 && locatorOf(job, offset) === locator))
    throw new ApiError('INVALID_QUERY_LOCATOR', `Invalid locator: ${locator}`);
  return offset;
}

export function queryResults(call: Call, job: Job) {
  const batch = finishedBatch(call, job);
  const offset = offsetOf(call, job);
  const { count, text } = resultFile(
    call.org.data,
    job,
    batch,
    offset,
    Number(call.parameters.get('maxRecords')) || call.org.limits.bulkPageRows,
  );
  const next = offset + count < batch.output.count ? locatorOf(job, offset + count) : 'null';
  return csv(text, { 'Sforce-Locator': next, 'Sforce-NumberOfRecords': String(count) });
}

export function resultPages(call: Call, job: Job) {
  if (Number(call.version) < 58) throw notFound();
  const rows = Math.max(1, finishedBatch(call, job).output.count);
  const size = call.org.limits.bulkPageRows;
  const start = offsetOf(call, job);
  const url = (resource: string, offset: number) =>
    `${call.root}/jobs/query/${job.id}/${resource}?locator=${locatorOf(job, offset)}`;
  const offsets = Array.from({ length: PAGES_LISTED }, (_, page) => start + page * size).filter(
    (offset) => offset < rows,
  );
  const next = start + PAGES_LISTED * size;
  return json({
    resultPages: offsets.map((offset) => ({ resultUrl: url('results', offset) })),
    nextRecordsUrl: next < rows ? url('resultpages', next) : null,
    done: next >= rows,
  });
}

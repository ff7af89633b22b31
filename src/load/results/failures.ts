// Groups an import's failed rows and deletes by their cause.
import type { CheckContext } from '../target/context.ts';
import { causeOf } from './causes.ts';
import { detailsOf, valuesInError, type RowDetails } from './rowDetails.ts';

/** One cause, with the number of rows that it kept out. */
export type Failure = {
  object: string;
  outcome: 'failed' | 'skipped';
  /** Where the rows' errors differ in an id or a value, `…` stands in its place. */
  error: string;
  rows: number;
  /** With `listExamples`: the first few of the rows. A record that was not deleted has its id as the name. */
  examples?: RowDetails[];
};

type Occurrence = Pick<Failure, 'object' | 'outcome' | 'error'> & { cause: string; details: () => RowDetails };

const MAX_CAUSES = 50;
const MAX_EXAMPLES = 20;
/** Errors that differ in some other way can be as many as the rows. Past this number, the rarer half is forgotten. */
const MAX_TRACKED = 5000;

/** The most common causes, those of failed rows before those of skipped rows. */
export function failuresOf(context: CheckContext, { listExamples = false } = {}): Failure[] {
  let failures = new Map<string, Failure>();
  for (const { object, outcome, error, cause, details } of occurrencesOf(context)) {
    const key = [object, outcome, cause].join();
    const failure = failures.get(key) ?? { object, outcome, error, rows: 0, ...(listExamples && { examples: [] }) };
    failures.set(key, failure);
    failure.rows++;
    if (failure.error !== error) failure.error = cause;
    if (failure.rows <= MAX_EXAMPLES) failure.examples?.push(details());
    if (failures.size > MAX_TRACKED) failures = new Map(mostCommon(failures, MAX_TRACKED / 2));
  }
  return mostCommon(failures, MAX_CAUSES).map(([, failure]) => failure);
}

const mostCommon = (failures: Map<string, Failure>, most: number): Array<[string, Failure]> =>
  [...failures].sort(([, a], [, b]) => a.outcome.localeCompare(b.outcome) || b.rows - a.rows).slice(0, most);

function* occurrencesOf(context: CheckContext): Generator<Occurrence> {
  const { stage } = context;
  let last: { error: string; cause: string } | undefined;
  for (const { n, tableId, outcome, error } of stage.totals.failedRowsByError()) {
    // Rows with the very same error share a cause, even if the value of one of them happens to be a word of it.
    if (last?.error !== error) last = { error, cause: causeOf(error, valuesInError(stage, n)) };
    yield { object: stage.tables[tableId]!.describe.name, outcome, ...last, details: () => detailsOf(context, n) };
  }
  for (const store of [stage.deletes, stage.sourceDeletes]) {
    for (const { object, id, error } of store.failures()) {
      yield { object, outcome: 'failed', error, cause: causeOf(error), details: () => ({ name: id, fields: [] }) };
    }
  }
}

import type { Row } from '../../../core/row.ts';
import { UnansweredError } from '../../../org/errors.ts';
import { insertSavedNothing } from '../../../org/faults.ts';
import { LONGEST_CALL_MS } from '../../../org/retryTiming.ts';
import type { WriteResult } from '../../../org/writer.ts';
import type { ObjectDescribe } from '../../../schema/describe.ts';
import type { CheckContext } from '../context.ts';
import type { SentRow } from '../../store/journal/pendingWrites.ts';
import { BatchBaselines } from './baseline.ts';
import { sampleChildren } from './otherLoads.ts';
import { adoptLateRecords, savedIds } from './reconcile.ts';

/** A request is journalled before it has its turn on the connection. */
const QUEUE_MARGIN_MS = 60_000;

/** A row to insert. `n` is its number in the stage. */
export type Insert = SentRow & {
  n: number;
  /** For a file: where its bytes are. Files go one to a request, so their sender needs a `restBatchSize` of 1. */
  path?: string;
  /** Values that the org works out by itself and that help to recognise the record, such as a file's size. */
  computed?: Row;
};

/** The result of each row of a request that got no response. */
export const NO_RESPONSE: WriteResult = { error: { code: 'NO_RESPONSE', message: '', fields: [] } };

/** Sends one object's inserts in such a way that a lost response, or a kill, loses and duplicates no row. */
export class InsertRequests {
  readonly #context: CheckContext;
  readonly #object: string;
  readonly #baselines: BatchBaselines;

  constructor(context: CheckContext, describe: ObjectDescribe) {
    this.#context = context;
    this.#object = describe.name;
    this.#baselines = new BatchBaselines(context, describe);
  }

  /** Returns the id of the baseline for these inserts, which is read from the org only if the last one is outdated. */
  readBaseline(inserts: Insert[]): Promise<number> {
    return this.#baselines.forBatch(inserts.map(({ record }) => record));
  }

  /** A request that gets no response stays open in the journal until it is reconciled. */
  async send<Result extends WriteResult | undefined>(
    inserts: Insert[],
    bulkJob: string | null,
    send: (records: Row[]) => Promise<Result[]>,
  ): Promise<Array<Result | WriteResult>> {
    const { journal, org } = this.#context;
    const records = inserts.map(({ record }) => record);
    const rows = inserts.map(({ identity, line, record, computed, deferredFields }): SentRow => ({
      identity,
      line,
      record: computed ? { ...record, ...computed } : record,
      deferredFields,
    }));
    const baselineId = await this.readBaseline(inserts);
    const request = journal.pendingWrites.open({
      object: this.#object,
      bulkJob,
      baselineId,
      deadline: org.http.orgTime() + QUEUE_MARGIN_MS + LONGEST_CALL_MS,
      children: sampleChildren(this.#context, inserts),
      rows,
    });
    let results: Result[];
    try {
      results = await send(records);
    } catch (error) {
      if (error instanceof UnansweredError) {
        journal.pendingWrites.extendDeadline(request, org.http.orgTime() + LONGEST_CALL_MS);
        // The id map may still hold deleted records of these rows, which must not pass for recovered ones.
        for (const { identity } of rows) journal.idMap.forget(this.#object, identity);
        return rows.map(() => NO_RESPONSE);
      }
      if (!bulkJob && insertSavedNothing(error)) journal.pendingWrites.remove(request);
      throw error;
    }
    journal.transaction(() => {
      journal.closeInsert(request, savedIds(results));
      if (!bulkJob) journal.pendingWrites.noteWriteTime(this.#object, Date.now() - request.waitingSince);
    });
    return this.#withLateRecords(rows, results);
  }

  /** A row that is sent again may be refused as the duplicate of a record that its first request has created by now. */
  async #withLateRecords<Result extends WriteResult | undefined>(
    rows: SentRow[],
    results: Result[],
  ): Promise<Array<Result | WriteResult>> {
    const refused = rows.filter((_, index) => results[index]?.error?.code.startsWith('DUPLICATE'));
    if (refused.length === 0) return results;
    const identities = new Set(refused.map(({ identity }) => identity));
    const watched = this.#context.journal.pendingWrites
      .inserts('watched')
      .filter(({ object }) => object === this.#object)
      .map((request) => ({ ...request, rows: request.rows.filter(({ identity }) => identities.has(identity)) }));
    const adopted = await adoptLateRecords(this.#context, watched);
    return results.map((result, index) => {
      const id = adopted.get(rows[index]!.identity);
      return id ? { id } : result;
    });
  }
}

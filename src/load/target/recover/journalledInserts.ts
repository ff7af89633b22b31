import type { Row } from '../../../core/row.ts';
import { UnansweredError } from '../../../org/errors.ts';
import { insertSavedNothing } from '../../../org/faults.ts';
import { LONGEST_CALL_MS } from '../../../org/patience.ts';
import type { WriteResult } from '../../../org/writer.ts';
import type { Table } from '../../model/table.ts';
import type { Run } from '../../run.ts';
import type { SentRow } from '../../store/journal/pendingWrites.ts';
import { TableBaselines } from './baseline.ts';
import { sampleChildren } from './otherLoads.ts';
import { adoptLateRecords } from './reconcile.ts';

/** A request is journalled before it has its turn on the connection. */
const QUEUE_MARGIN_MS = 60_000;

/** Sends one table's inserts in such a way that a lost response, or a kill, loses and duplicates no row. */
export class JournalledInserts {
  readonly #run: Run;
  readonly #object: string;
  readonly #baselines: TableBaselines;

  constructor(run: Run, table: Table) {
    this.#run = run;
    this.#object = table.describe.name;
    this.#baselines = new TableBaselines(run, table);
  }

  /** If `send` throws and the org may have saved rows, the request stays open in the journal until it is reconciled. */
  async insert<Result extends WriteResult | undefined>(
    batch: { rows: SentRow[]; rowNumbers: number[]; bulkJob: string | null },
    send: (records: Row[]) => Promise<Result[]>,
  ): Promise<Array<Result | WriteResult>> {
    const { journal, org } = this.#run;
    const { rows, rowNumbers, bulkJob } = batch;
    const records = rows.map(({ record }) => record);
    const baseline = await this.#baselines.forBatch(records);
    const request = journal.pendingWrites.open({
      object: this.#object,
      bulkJob,
      baselineId: baseline.id,
      deadline: org.http.orgTime() + QUEUE_MARGIN_MS + LONGEST_CALL_MS,
      children: sampleChildren(this.#run, rowNumbers),
      rows,
    });
    let results: Result[];
    try {
      results = await send(records);
    } catch (error) {
      if (error instanceof UnansweredError) {
        journal.pendingWrites.extendDeadline(request, org.http.orgTime() + LONGEST_CALL_MS);
      } else if (!bulkJob && insertSavedNothing(error)) {
        journal.pendingWrites.remove(request);
      }
      throw error;
    }
    journal.db.transaction(() => {
      journal.closeInsert(
        request,
        results.map((result) => (result?.error ? undefined : result?.id)),
      );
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
    const watched = this.#run.journal.pendingWrites
      .inserts('watched')
      .filter(({ object }) => object === this.#object)
      .map((request) => ({ ...request, rows: request.rows.filter(({ identity }) => identities.has(identity)) }));
    const adopted = await adoptLateRecords(this.#run, watched);
    return results.map((result, index) => {
      const id = adopted.get(rows[index]!.identity);
      return id ? { id } : result;
    });
  }
}

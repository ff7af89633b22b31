import type { Row } from '../../core/row.ts';
import type { WriteResult } from '../../org/writer.ts';
import type { SentRow } from '../store/journal/pendingWrites.ts';
import { JournalledInserts } from '../target/recover/journalledInserts.ts';
import type { Draft } from '../records.ts';
import type { Run } from '../run.ts';
import type { StagedRow } from '../store/stage.ts';
import type { Table } from '../model/table.ts';
import { deliver, ignoreUnanswered, restSize, takeBulkResults, type Courier } from '../target/deliver.ts';
import { updateOverBulk, updateOverRest } from '../target/pendingUpdates.ts';
import type { WriteLimiter } from '../target/writeLimiter.ts';

/** A staged row on its way to the org. It holds no more than it must, since Bulk has tens of thousands in flight. */
export type Item = Draft & { row: Pick<StagedRow, 'n' | 'line' | 'identity' | 'target' | 'current'> };

export const itemOf = ({ n, line, identity, target, current }: StagedRow, { record, later }: Draft): Item => ({
  row: { n, line, identity, target, current },
  record,
  later,
});

type Done = Courier<Item>['done'];

/** Sends one table's inserts or updates, journalling each batch before it goes. */
export abstract class Sender implements Courier<Item> {
  size: number;
  readonly done: Done;
  readonly limiter: WriteLimiter;
  protected readonly run: Run;
  protected readonly table: Table;

  constructor(run: Run, table: Table, done: Done) {
    this.run = run;
    this.table = table;
    this.done = done;
    this.limiter = run.writeLimiter;
    this.size = restSize(table.entry?.api ?? {});
  }

  abstract send(items: Item[]): Promise<WriteResult[]>;
  protected abstract sendBulk(items: Item[]): Promise<Array<WriteResult | undefined>>;

  async deliver(items: Item[], bulk: boolean): Promise<void> {
    const { bulkWrite } = this.run.org;
    const fits = Map.groupBy(items, ({ record }) => bulk && bulkWrite.fitsBulk(record, this.table.entry?.api));
    for (const batch of bulkWrite.batchesOf(fits.get(true) ?? [], ({ record }) => record)) {
      await takeBulkResults(this, batch, await this.limiter.run(() => this.sendBulk(batch)));
    }
    await deliver(this, fits.get(false) ?? []);
  }
}

export class Inserter extends Sender {
  /** Rows that went again after an unanswered insert, with how often. */
  readonly resent = new Map<number, number>();
  readonly #inserts = new JournalledInserts(this.run, this.table);

  send(items: Item[]): Promise<WriteResult[]> {
    const { org, plan } = this.run;
    return this.#inserts.insert(batchOf(items, null), (records) =>
      org.write.insert(this.table.describe, records, plan),
    );
  }

  protected async sendBulk(items: Item[]): Promise<Array<WriteResult | undefined>> {
    const { bulkWrite } = this.run.org;
    const { describe, entry } = this.table;
    const api = entry?.api ?? {};
    const job = await bulkWrite.open('insert', describe, api);
    return this.#inserts.insert(batchOf(items, job), async (records) => {
      await bulkWrite.submit(job, describe, records, api).catch(ignoreUnanswered);
      return bulkWrite.collect(job, records.length, api);
    });
  }
}

function batchOf(
  items: Item[],
  bulkJob: string | null,
): { rows: SentRow[]; rowNumbers: number[]; bulkJob: string | null } {
  const rows = items.map(({ row, record, later }) => ({ identity: row.identity!, line: row.line, record, later }));
  return { rows, rowNumbers: items.map(({ row }) => row.n), bulkJob };
}

export class Updater extends Sender {
  send(items: Item[]): Promise<WriteResult[]> {
    return updateOverRest(this.run, this.table.describe, this.#journalled(items));
  }

  protected sendBulk(items: Item[]): Promise<Array<WriteResult | undefined>> {
    return updateOverBulk(this.run, this.table.describe, this.#journalled(items), this.table.entry?.api ?? {});
  }

  #journalled(items: Item[]): Row[] {
    const { journal } = this.run;
    journal.db.transaction(() => {
      for (const { row, record } of items) {
        const before = Object.fromEntries(Object.keys(record).map((field) => [field, row.current?.[field] ?? null]));
        journal.undoLog.noteUpdate(this.table.describe.name, row.target!, before, record);
      }
    });
    return items.map(({ row, record }) => ({ Id: row.target, ...record }));
  }
}

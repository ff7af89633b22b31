import { bundle } from '../../core/messages.ts';
import type { WriteResult } from '../../org/writer.ts';
import { matchAfterParent } from '../match/autoCreated.ts';
import { apiOf, inserts, type Table } from '../model/table.ts';
import { isEmpty, toInsert, toUpdate } from '../model/rowChanges.ts';
import type { WriteContext } from '../target/context.ts';
import type { OnResults } from '../target/batchSender.ts';
import { errorText } from '../target/errorText.ts';
import type { Sender } from '../target/writer.ts';
import { RefusedOwners } from './refusedOwners.ts';
import type { RowGroup, RowQueues } from './rowQueues.ts';
import { readWrites, writeOf, type RowWrite } from './rowWrite.ts';

const messages = bundle('load.write');

/** Turns a batch of staged rows into inserts or updates, sends them, and records what became of each row. */
export class RowSender {
  readonly refusedOwners: RefusedOwners;
  readonly #context: WriteContext;
  readonly #queues: RowQueues;
  readonly #senders = new Map<RowGroup, Sender<RowWrite>>();
  #rowsSent = 0;

  constructor(context: WriteContext, queues: RowQueues) {
    this.#context = context;
    this.#queues = queues;
    this.refusedOwners = new RefusedOwners(context);
  }

  restSize(group: RowGroup): number {
    return this.#senderFor(group).restSize();
  }

  async send(group: RowGroup, numbers: number[], bulk: boolean): Promise<void> {
    const { stage } = this.#context;
    const { table, action } = group;
    if (action === 'matchAfterParent') return this.#completeAutoCreated(table, numbers);
    const writes = readWrites(stage, numbers, (row) =>
      action === 'insert' ? toInsert(table, row, stage.fallbackOwner) : toUpdate(table, row),
    );
    if (table.fileKind) for (const write of writes) Object.assign(write, stage.files.uploadOf(write.n, table));
    await (action === 'insert' ? this.#senderFor(group).send(writes, { bulk }) : this.#update(table, writes, bulk));
  }

  /** A row whose changes are all deferred, or that has none, needs no request. */
  async #update(table: Table, writes: RowWrite[], bulk = false): Promise<void> {
    const group = this.#queues.group(table, 'update');
    const { empty = [], changed = [] } = Object.groupBy(writes, ({ record, path }) =>
      isEmpty(record) && !path ? 'empty' : 'changed',
    );
    const withoutRequest = empty.map((write): [RowWrite, WriteResult] => [write, { id: write.id }]);
    this.#recordResults(group, withoutRequest);
    await this.#senderFor(group).send(changed, { bulk });
  }

  /** Finds the records that came into being with the rows' parents, and gives them the rows' values. */
  async #completeAutoCreated(table: Table, numbers: number[]): Promise<void> {
    const { stage, journal } = this.#context;
    const object = table.describe.name;
    await matchAfterParent(this.#context, table, stage.staged.getAll(numbers));
    const writes: RowWrite[] = [];
    journal.transaction(() => {
      for (const row of stage.staged.getAll(numbers)) {
        if (!row.target) {
          this.#insertOrFail(table, row.n);
          continue;
        }
        const change = toUpdate(table, row);
        writes.push(writeOf(row, change));
        // Until the values are written they count as deferred, so that a resumed run still sets them.
        if (row.identity)
          journal.idMap.set(object, row.identity, row.target, [
            ...Object.keys(change.record),
            ...change.deferredFields,
          ]);
        if (row.autoCreated) journal.undoLog.noteInsert(object, row.target, {});
      }
    });
    await this.#update(table, writes);
    // The children wait for the update, since they may depend on its values.
    this.#queues.releaseChildrenOf(writes);
  }

  /** For a row whose record Salesforce was expected to create, and did not. */
  #insertOrFail(table: Table, n: number): void {
    if (inserts(table) && table.rule.autoCreation?.orInsert) {
      this.#context.stage.outcomes.markToInsert(n);
      this.#queues.add(this.#queues.group(table, 'insert'), [{ n }]);
    } else {
      this.#queues.fail(
        table,
        { n, id: null },
        errorText({ code: 'NOT_MADE', message: messages.getMessage('notMade') }),
      );
    }
  }

  #senderFor(group: RowGroup): Sender<RowWrite> {
    let sender = this.#senders.get(group);
    if (!sender) {
      const { writer } = this.#context;
      const { describe } = group.table;
      const api = apiOf(group.table);
      const onResults: OnResults<RowWrite> = (results) => this.#recordResults(group, results);
      sender =
        group.action === 'insert'
          ? writer.inserter(describe, api, onResults)
          : writer.updater(describe, api, onResults);
      this.#senders.set(group, sender);
    }
    return sender;
  }

  #recordResults(group: RowGroup, results: Array<[RowWrite, WriteResult]>): void {
    const { stage, journal, progress } = this.#context;
    const { table, action } = group;
    const toResend = this.refusedOwners.writesToResend(table, results);
    this.#queues.add(group, [...toResend]);
    const inserted: RowWrite[] = [];
    journal.transaction(() => {
      for (const [write, result] of results) {
        const { n, identity, record, deferredFields } = write;
        if (toResend.has(write)) continue;
        this.#rowsSent++;
        if (result.error) {
          this.#queues.fail(table, write, errorText(result.error));
        } else if (action === 'insert') {
          stage.outcomes.markWritten(n, result.id, 'inserted', deferredFields);
          inserted.push(write);
        } else {
          stage.outcomes.markWritten(
            n,
            result.id,
            isEmpty(record) && deferredFields.length === 0 ? 'unchanged' : 'updated',
            deferredFields,
          );
          if (identity) journal.idMap.set(table.describe.name, identity, result.id, deferredFields);
        }
      }
    });
    this.#queues.releaseChildrenOf(inserted);
    progress.detail(messages.getMessage('progress.written', [table.describe.name, this.#rowsSent]));
  }
}

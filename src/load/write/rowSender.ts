import { cached } from '../../core/cached.ts';
import { bundle } from '../../core/messages.ts';
import { errorText, MAX_REST_ROWS, type WriteResult } from '../../org/writer.ts';
import { matchAfterParent } from '../match/autoCreated.ts';
import { pairWithAutomationChildren, readAutomationChildren } from '../match/automationChildren.ts';
import type { StagedRow } from '../model/stagedRow.ts';
import { apiOf, inserts, type Table } from '../model/table.ts';
import { isEmpty, toInsert, toUpdate } from '../model/rowChanges.ts';
import type { WriteContext } from '../target/context.ts';
import type { OnResults } from '../target/batchSender.ts';
import type { Inserter, Sender } from '../target/writer.ts';
import type { ChildSearches } from './childSearches.ts';
import { RefusedOwners } from './refusedOwners.ts';
import type { RowGroup, RowQueues } from './rowQueues.ts';
import { readWrites, writeOf, type RowWrite } from './rowWrite.ts';

const messages = bundle('load.write');

/** Turns a batch of staged rows into inserts or updates, sends them, and records what became of each row. */
export class RowSender {
  readonly #refusedOwners: RefusedOwners;
  readonly #context: WriteContext;
  readonly #queues: RowQueues;
  readonly #searches: ChildSearches;
  readonly #inserters = new Map<Table, Inserter<RowWrite>>();
  readonly #updaters = new Map<Table, Sender<RowWrite>>();
  /** How many rows of each table were matched to records that automation had created. */
  readonly #automationMatches = new Map<Table, number>();
  #rowsSent = 0;

  constructor(context: WriteContext, queues: RowQueues, searches: ChildSearches) {
    this.#context = context;
    this.#queues = queues;
    this.#searches = searches;
    this.#refusedOwners = new RefusedOwners(context);
  }

  restSize({ table, action }: RowGroup): number {
    return (action === 'insert' ? this.#inserterFor(table) : this.#updaterFor(table)).restSize();
  }

  /** The search for automation's records that must end before these rows are inserted, if they need one. */
  prepareFor(group: RowGroup, numbers: number[]): Promise<void> | undefined {
    const { table, action } = group;
    if (action !== 'insert') return undefined;
    const readBaseline = (): Promise<unknown> => this.#inserterFor(table).readBaseline(this.#writesOf(group, numbers));
    return this.#searches.searchBeforeInsert(table, numbers, readBaseline);
  }

  async send(group: RowGroup, numbers: number[], bulk: boolean): Promise<void> {
    const { table, action } = group;
    if (action === 'matchAfterParent') return this.#completeAutoCreated(table, numbers);
    const writes = this.#writesOf(group, numbers);
    await (action === 'insert' ? this.#insert(table, writes, bulk) : this.#update(table, writes, bulk));
  }

  /** Tells of the refused owners, and of the rows that were matched to records which automation had created. */
  report(): void {
    this.#refusedOwners.report();
    for (const [{ describe }, count] of this.#automationMatches)
      this.#context.diagnostics.info(messages.getMessage('note.createdByAutomation', [describe.name, count]));
    this.#automationMatches.clear();
  }

  #writesOf({ table, action }: RowGroup, numbers: number[]): RowWrite[] {
    const { stage } = this.#context;
    const writes = readWrites(stage, numbers, (row) =>
      action === 'insert' ? toInsert(table, row, stage.fallbackOwner) : toUpdate(table, row),
    );
    if (table.fileKind) for (const write of writes) Object.assign(write, stage.files.uploadOf(write.n, table));
    return writes;
  }

  /** A row whose record automation has created already is not inserted. That record gets the row's values. */
  async #insert(table: Table, writes: RowWrite[], bulk: boolean): Promise<void> {
    const records = writes.map(({ record }) => record);
    const childIds = await this.#searches.childrenFor(table, records);
    const updates = childIds.length > 0 ? await this.#matchAutomationChildren(table, writes, childIds) : [];
    const matched = new Set(updates.map(({ n }) => n));
    const unmatched = writes.filter(({ n }) => !matched.has(n));
    await this.#searches.whileInserting(table, unmatched.length, this.#inserterFor(table).send(unmatched, { bulk }));
    if (updates.length > 0) await this.#giveValues(table, updates, bulk && updates.length > MAX_REST_ROWS);
  }

  async #matchAutomationChildren(table: Table, writes: RowWrite[], ids: string[]): Promise<RowWrite[]> {
    const { stage, journal } = this.#context;
    const records = await readAutomationChildren(this.#context, table, ids);
    const rows = stage.staged.getAll(writes.map(({ n }) => n)).filter(({ autoCreated }) => !autoCreated);
    // Nothing is awaited from here on, so no other batch can take the same record.
    const pairs = pairWithAutomationChildren(this.#context, table, rows, records);
    if (pairs.size > 0) this.#automationMatches.set(table, (this.#automationMatches.get(table) ?? 0) + pairs.size);
    return journal.transaction(() =>
      [...pairs].map(([{ n }, record]) => {
        stage.found.save(table, record);
        stage.outcomes.markCreatedByAutomation(n, record.Id!);
        journal.undoLog.noteInsert(table.describe.name, record.Id!, {});
        return this.#noteMatch(table, stage.staged.get(n));
      }),
    );
  }

  /** A row whose changes are all deferred, or that has none, needs no request. */
  async #update(table: Table, writes: RowWrite[], bulk = false): Promise<void> {
    const { empty = [], changed = [] } = Object.groupBy(writes, ({ record, path }) =>
      isEmpty(record) && !path ? 'empty' : 'changed',
    );
    const withoutRequest = empty.map((write): [RowWrite, WriteResult] => [write, { id: write.id }]);
    this.#recordResults(table, 'update', withoutRequest);
    await this.#updaterFor(table).send(changed, { bulk });
  }

  /** Finds the records that came into being with the rows' parents, and gives them the rows' values. */
  async #completeAutoCreated(table: Table, numbers: number[]): Promise<void> {
    const { stage, journal } = this.#context;
    await matchAfterParent(this.#context, table, stage.staged.getAll(numbers));
    const writes: RowWrite[] = [];
    journal.transaction(() => {
      for (const row of stage.staged.getAll(numbers)) {
        if (!row.target) {
          this.#insertOrFail(table, row.n);
          continue;
        }
        if (row.autoCreated) journal.undoLog.noteInsert(table.describe.name, row.target, {});
        writes.push(this.#noteMatch(table, row));
      }
    });
    await this.#giveValues(table, writes);
  }

  /** Adds a record that the org created to the id map, and returns the update that gives it the row's values. */
  #noteMatch(table: Table, row: StagedRow): RowWrite {
    const change = toUpdate(table, row);
    // Until the values are written they count as deferred, so that a resumed run still sets them.
    const unwritten = [...Object.keys(change.record), ...change.deferredFields];
    if (row.identity) this.#context.journal.idMap.set(table.describe.name, row.identity, row.target!, unwritten);
    return writeOf(row, change);
  }

  /** The rows' children wait for the update, since they may depend on its values. */
  async #giveValues(table: Table, writes: RowWrite[], bulk = false): Promise<void> {
    await this.#update(table, writes, bulk);
    this.#queues.releaseChildrenOf(writes);
  }

  /** For a row whose record Salesforce was expected to create, and did not. */
  #insertOrFail(table: Table, n: number): void {
    if (inserts(table) && table.rule.autoCreation?.orInsert) {
      this.#context.stage.outcomes.markToInsert(n);
      this.#queues.add(this.#queues.group(table, 'insert'), [{ n }]);
    } else {
      const error = errorText({ code: 'NOT_MADE', message: messages.getMessage('notMade') });
      this.#queues.fail(table, { n, id: null }, error);
    }
  }

  #inserterFor(table: Table): Inserter<RowWrite> {
    const onResults: OnResults<RowWrite> = (results) => this.#recordResults(table, 'insert', results);
    return cached(this.#inserters, table, () => this.#context.writer.inserter(table.describe, apiOf(table), onResults));
  }

  #updaterFor(table: Table): Sender<RowWrite> {
    const onResults: OnResults<RowWrite> = (results) => this.#recordResults(table, 'update', results);
    return cached(this.#updaters, table, () => this.#context.writer.updater(table.describe, apiOf(table), onResults));
  }

  #recordResults(table: Table, action: 'insert' | 'update', results: Array<[RowWrite, WriteResult]>): void {
    const { stage, journal, progress } = this.#context;
    const toResend = this.#refusedOwners.writesToResend(table, results);
    this.#queues.add(this.#queues.group(table, action), [...toResend]);
    const inserted: RowWrite[] = [];
    journal.transaction(() => {
      for (const [write, result] of results) {
        const { n, identity, record, deferredFields } = write;
        if (toResend.has(write)) continue;
        this.#rowsSent++;
        if (result.error) {
          this.#queues.fail(table, write, errorText(result.error), result.error.fields);
        } else if (action === 'insert') {
          stage.outcomes.markWritten(n, result.id, 'inserted', deferredFields);
          inserted.push(write);
        } else {
          const outcome = isEmpty(record) && deferredFields.length === 0 ? 'unchanged' : 'updated';
          stage.outcomes.markWritten(n, result.id, outcome, deferredFields);
          if (identity) journal.idMap.set(table.describe.name, identity, result.id, deferredFields);
        }
      }
    });
    this.#queues.releaseChildrenOf(inserted);
    progress.detail(messages.getMessage('progress.written', [table.describe.name, this.#rowsSent]));
  }
}

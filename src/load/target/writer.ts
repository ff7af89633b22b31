import type { Row } from '../../core/row.ts';
import { bundle } from '../../core/messages.ts';
import { uploadBlob } from '../../org/blobs.ts';
import { BulkWriter } from '../../org/bulkWriter.ts';
import type { OrgClient } from '../../org/client.ts';
import { ignoreUnanswered } from '../../org/errors.ts';
import { Writer, type RowError, type WriteResult } from '../../org/writer.ts';
import type { ApiSettings } from '../../plan/plan.ts';
import type { ObjectDescribe } from '../../schema/describe.ts';
import type { TemporaryChange } from '../store/journal/temporaryChangeLog.ts';
import { ArticleWriter, type WriteAction } from './articles.ts';
import { BatchSender, type BatchRequests, type OnResults } from './batchSender.ts';
import { restSize } from './batchSizes.ts';
import type { CheckContext } from './context.ts';
import { logUpdates, trackUpdate, type Update } from './loggedUpdates.ts';
import { InsertRequests, NO_RESPONSE, type Insert } from './recover/insertRequests.ts';
import { reconcilePendingInserts, type ReconcileOptions } from './recover/reconcile.ts';
import { temporarily } from './temporaryChanges.ts';
import { WriteLimiter } from './writeLimiter.ts';
import { WritePace } from './writePace.ts';

const messages = bundle('load.recover');

const MAX_RESENDS = 5;

const NOT_PROCESSED: WriteResult = {
  error: { code: 'NOT_PROCESSED', message: messages.getMessage('notProcessed'), fields: [] },
};

export type { Insert, Update };

type UpdateSettings = ApiSettings & { passDuplicateAlerts?: boolean };
type DeleteSettings = ApiSettings & { hard?: boolean };

/** One kind of write to one object. Keep it for all such writes: it learns how many records the org takes in a call. */
export type Sender<Item> = {
  /** The most items that go in one REST call. */
  restSize(): number;
  /** Resolves when every item has its result. With `bulk`, what Bulk cannot save goes over REST afterwards. */
  send(items: Item[], options?: { bulk?: boolean }): Promise<void>;
};

export type Inserter<Item> = Sender<Item> & {
  /** Reads ahead what `send` would have to read first, so that it can share an API call with other reads. */
  readBaseline(items: Item[]): Promise<unknown>;
};

/** What to add to the org's error for a record of this object, if anything. */
export type ExplainError = (object: string, error: RowError) => string | undefined;

/** A result for each item, or none for an item that the job certainly did not save. */
type BulkResults = Array<WriteResult | undefined>;

type Write<Item> = BatchRequests<Item> & { recordOf: (item: Item) => Row };

/** The only way to change an org. It journals a write before sending it, retries rows, and recovers from lost responses. */
export class TargetWriter {
  readonly org: OrgClient;
  readonly articles: ArticleWriter;
  explainError?: ExplainError;
  readonly pace = new WritePace();
  readonly #context: CheckContext;
  readonly #rest: Writer;
  readonly #bulk: BulkWriter;
  readonly #limiter = new WriteLimiter();
  #reconciling?: Promise<unknown>;

  constructor(context: CheckContext) {
    const { http, apiVersion } = context.org;
    this.#context = context;
    this.#rest = new Writer(http, apiVersion);
    this.#bulk = new BulkWriter(http);
    this.org = context.org;
    this.articles = new ArticleWriter(context);
  }

  /** A writer for another org, such as the source of a DeleteSource. It shares this one's journal. */
  forOrg(org: OrgClient): TargetWriter {
    return new TargetWriter({ ...this.#context, org });
  }

  /** Each saved row is in the id map and the undo log before `onResults` hears of it. */
  inserter<Item extends Insert>(
    describe: ObjectDescribe,
    api: ApiSettings,
    onResults: OnResults<Item>,
  ): Inserter<Item> {
    const { org, plan, journal } = this.#context;
    const requests = new InsertRequests(this.#context, describe);
    const withoutResponse = new Set<Item>();
    const sender = this.#sender<Item>(describe, api, {
      overRest: (items) =>
        requests.send(items, null, async (records) => {
          const { path } = items[0]!;
          return path
            ? [await uploadBlob(org, describe, records[0]!, path)]
            : this.#rest.insert(describe, records, plan);
        }),
      overBulk: async (items) => {
        const job = await this.#bulk.open('insert', describe, api).catch(ignoreUnanswered);
        return job ? requests.send(items, job, (records) => this.#runJob(job, describe, records, api)) : [];
      },
      recordOf: ({ record }) => record,
      onResults: (results) => {
        for (const [item, result] of results) if (result === NO_RESPONSE) withoutResponse.add(item);
        onResults(results.filter(([, result]) => result !== NO_RESPONSE));
      },
    });
    const send = async (items: Item[], options?: { bulk?: boolean }, resends = 0): Promise<void> => {
      await sender.send(items, options);
      const lost = items.filter((item) => withoutResponse.delete(item));
      if (lost.length === 0) return;
      await this.#reconcileAlone();
      const recovered: Array<[Item, WriteResult]> = [];
      const absent: Item[] = [];
      for (const item of lost) {
        const id = journal.idMap.get(describe.name, item.identity)?.target;
        if (id) recovered.push([item, { id }]);
        else absent.push(item);
      }
      onResults(recovered);
      if (absent.length > 0 && resends === MAX_RESENDS)
        throw messages.createError('error.keepsGoingUnanswered', [describe.name]);
      await send(absent, {}, resends + 1);
    };
    return { restSize: () => sender.restSize(), send, readBaseline: (items) => requests.readBaseline(items) };
  }

  /** The plan's `allOrNone` holds only for the updates that undo can take back. */
  updater<Item extends Update>(
    describe: ObjectDescribe,
    api: UpdateSettings,
    onResults: OnResults<Item>,
  ): Sender<Item> {
    const action = this.articles.updateActionFor(describe.name);
    if (!action) return this.#updater(describe, api, onResults);
    return actionSender(action, (collect) => this.#updater(describe, api, collect), api, onResults);
  }

  #updater<Item extends Update>(
    describe: ObjectDescribe,
    api: UpdateSettings,
    onResults: OnResults<Item>,
  ): Sender<Item> {
    const { journal, plan } = this.#context;
    const recordOf = ({ id, record }: Item): Row => ({ Id: id, ...record });
    return this.#sender<Item>(describe, api, {
      overRest: (items) => {
        const loggedIds = logUpdates(journal.undoLog, describe.name, items);
        const options = {
          passDuplicateAlerts: api.passDuplicateAlerts ?? plan.passDuplicateAlerts,
          allOrNone: plan.allOrNone && loggedIds.length > 0,
        };
        const records = items.map(recordOf);
        const { path } = items[0]!;
        return trackUpdate(journal.undoLog, loggedIds, async (onLostResponse) =>
          path
            ? [await uploadBlob(this.org, describe, records[0]!, path, onLostResponse)]
            : this.#rest.update(describe, records, { ...options, onLostResponse }),
        );
      },
      overBulk: async (items) => {
        const job = await this.#bulk.open('update', describe, api);
        const request = journal.undoLog.pendingUpdates.open(logUpdates(journal.undoLog, describe.name, items), job);
        const results = await this.#runJob(job, describe, items.map(recordOf), api).catch(ignoreUnanswered);
        if (results) journal.undoLog.pendingUpdates.close(request);
        return results ?? [];
      },
      recordOf: ({ record }) => record,
      onResults,
    });
  }

  /** A record that is gone already counts as deleted. A hard delete always goes through Bulk. */
  deleter(describe: ObjectDescribe, api: DeleteSettings, onResults: OnResults<string>): Sender<string> {
    const action = this.articles.deleteActionFor(describe.name);
    if (!action) return this.#deleter(describe, api, onResults);
    return actionSender(action, (collect) => this.#deleter(describe, {}, collect), api, onResults);
  }

  #deleter(describe: ObjectDescribe, api: DeleteSettings, onResults: OnResults<string>): Sender<string> {
    const report: OnResults<string> = (results) =>
      onResults(results.map(([id, result]) => [id, result.error?.code === 'ENTITY_IS_DELETED' ? { id } : result]));
    const overBulk = async (ids: string[]): Promise<BulkResults> => {
      const job = await this.#bulk.open(api.hard ? 'hardDelete' : 'delete', describe, api);
      const records = ids.map((Id) => ({ Id }));
      return (await this.#runJob(job, describe, records, api).catch(ignoreUnanswered)) ?? [];
    };
    const sender = this.#sender<string>(describe, api, {
      overRest: (ids) => this.#rest.delete(ids),
      overBulk,
      recordOf: (Id) => ({ Id }),
      onResults: report,
    });
    // A retry over REST would only move the records to the recycle bin.
    const hardDelete = async (ids: string[]): Promise<void> => {
      const results = await this.#limiter.run(() => overBulk(ids));
      report(ids.map((id, index) => [id, this.#explained(describe, results[index] ?? NOT_PROCESSED)]));
    };
    return api.hard ? { ...sender, send: hardDelete } : sender;
  }

  /** Opens an empty hard-delete job, so that a user without that permission is refused before anything is changed. */
  async assertMayHardDelete(describe: ObjectDescribe, api: ApiSettings): Promise<void> {
    if (this.articles.deleteActionFor(describe.name)) return;
    await this.#bulk.collect(await this.#bulk.open('hardDelete', describe, api), 0, api);
  }

  /**
   * Puts a file's earlier bytes back, without a note in the undo log: an attachment's by its `Id`, or a document's as a
   * new version. For a new version it throws `UnansweredError` if the response is lost.
   */
  upload(describe: ObjectDescribe, record: Row, path: string): Promise<WriteResult> {
    return uploadBlob(this.org, describe, record, path);
  }

  /** Makes the changes, runs `work`, and takes the changes back, however `work` ends. */
  temporarily<Result>(changes: TemporaryChange[], work: () => Promise<Result>): Promise<Result> {
    return temporarily(this, this.#context.journal.temporaryChanges, changes, work);
  }

  /** Whether the org can no longer save anything of a Bulk job. */
  hasJobEnded(job: string): Promise<boolean> {
    return this.#bulk.hasEnded(job);
  }

  /** Finds out what became of the inserts that earlier runs got no response to. */
  async reconcileEarlierRuns(options: Pick<ReconcileOptions, 'resendUnknown'> = {}): Promise<void> {
    await reconcilePendingInserts(this.#context, this.#bulk, { ...options, resuming: true });
  }

  /** Waits until no other write is in flight, since the records of such a write would look unaccounted for. */
  #reconcileAlone(): Promise<unknown> {
    const reconcile = async (): Promise<never[]> => {
      await reconcilePendingInserts(this.#context, this.#bulk);
      this.#reconciling = undefined;
      return [];
    };
    this.#reconciling ??= this.#limiter.run(reconcile, { alone: true });
    return this.#reconciling;
  }

  #explained({ name }: ObjectDescribe, result: WriteResult): WriteResult {
    const { error } = result;
    const explanation = error && this.explainError?.(name, error);
    return explanation ? { error: { ...error, message: `${error.message} [${explanation}]` } } : result;
  }

  #sender<Item>(describe: ObjectDescribe, api: ApiSettings, write: Write<Item>): Sender<Item> {
    const overRest = (items: Item[]): Promise<WriteResult[]> =>
      this.pace.time(items.length, () => write.overRest(items));
    const onResults: OnResults<Item> = (results) =>
      write.onResults(results.map(([item, result]) => [item, this.#explained(describe, result)]));
    const sender = new BatchSender({ ...write, overRest, onResults }, restSize(api), this.#limiter);
    return {
      restSize: () => sender.restSize,
      send: async (items, { bulk = false } = {}) => {
        const { overBulk = [], overRest = [] } = Object.groupBy(items, (item) =>
          bulk && this.#bulk.fitsBulk(write.recordOf(item), api) ? 'overBulk' : 'overRest',
        );
        for (const batch of this.#bulk.batchesOf(overBulk, write.recordOf)) await sender.sendOverBulk(batch);
        await sender.sendOverRest(overRest);
      },
    };
  }

  async #runJob(job: string, describe: ObjectDescribe, records: Row[], api: ApiSettings): Promise<BulkResults> {
    await this.#bulk.submit(job, describe, records, api).catch(ignoreUnanswered);
    return this.#bulk.collect(job, records.length, api);
  }
}

/** Sends the items through an action, which has no Bulk form. `plainSender` makes the plain writes that the action needs. */
function actionSender<Plain, Item extends Plain>(
  action: WriteAction<Plain>,
  plainSender: (onResults: OnResults<Plain>) => Sender<Plain>,
  api: ApiSettings,
  onResults: OnResults<Item>,
): Sender<Item> {
  const sendPlain = async (items: Plain[]): Promise<Array<[Plain, WriteResult]>> => {
    const all: Array<[Plain, WriteResult]> = [];
    await plainSender((results) => all.push(...results)).send(items);
    return all;
  };
  const send = async (items: Item[]): Promise<void> => {
    const results = await action(items, sendPlain);
    onResults(items.map((item, index) => [item, results[index]!]));
  };
  return { restSize: () => restSize(api), send };
}

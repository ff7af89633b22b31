import type { Row } from '../../core/row.ts';
import { bundle } from '../../core/messages.ts';
import { uploadBlob } from '../../org/blobs.ts';
import { BulkWriter } from '../../org/bulkWriter.ts';
import type { OrgClient } from '../../org/client.ts';
import { ignoreUnanswered } from '../../org/errors.ts';
import { Writer, type RowError, type WriteResult } from '../../org/writer.ts';
import type { ApiSettings } from '../../plan/plan.ts';
import type { ObjectDescribe } from '../../schema/describe.ts';
import { isArticle, isArticleCategory } from '../../schema/rules/knowledge.ts';
import type { TemporaryChange } from '../store/journal/temporaryChangeLog.ts';
import { ArticleWriter, type Results } from './articles.ts';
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
    this.#bulk = new BulkWriter(http, apiVersion);
    this.org = context.org;
    this.articles = new ArticleWriter(context.org);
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
    const sender = this.#sender<Item>(api, {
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
        const known = results.filter(([, result]) => result !== NO_RESPONSE);
        onResults(this.#explained(describe, known));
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
    api: ApiSettings & { passDuplicateAlerts?: boolean },
    onResults: OnResults<Item>,
  ): Sender<Item> {
    if (!isArticle(describe.name)) return this.#updater(describe, api, onResults);
    const updateDrafts = awaitingResults<Update>((collect) => this.#updater(describe, api, collect));
    const update = (items: Item[]): Promise<Results> => {
      logUpdates(this.#context.journal.undoLog, describe.name, items);
      return this.articles.update(describe.name, items, updateDrafts);
    };
    return articleSender(api, ({ id }) => id, update, onResults);
  }

  #updater<Item extends Update>(
    describe: ObjectDescribe,
    api: ApiSettings & { passDuplicateAlerts?: boolean },
    onResults: OnResults<Item>,
  ): Sender<Item> {
    const { journal, plan } = this.#context;
    const recordOf = ({ id, record }: Item): Row => ({ Id: id, ...record });
    return this.#sender<Item>(api, {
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
      onResults: (results) => onResults(this.#explained(describe, results)),
    });
  }

  /** A record that is gone already counts as deleted. A hard delete always goes through Bulk. */
  deleter(
    describe: ObjectDescribe,
    api: ApiSettings & { hard?: boolean },
    onResults: OnResults<string>,
  ): Sender<string> {
    const { name } = describe;
    if (isArticle(name)) return articleSender(api, String, (ids) => this.articles.delete(name, ids), onResults);
    if (!isArticleCategory(name)) return this.#deleter(describe, api, onResults);
    const deleteFromDrafts = awaitingResults<string>((collect) => this.#deleter(describe, {}, collect));
    return articleSender(api, String, (ids) => this.articles.deleteCategories(name, ids, deleteFromDrafts), onResults);
  }

  #deleter(
    describe: ObjectDescribe,
    api: ApiSettings & { hard?: boolean },
    onResults: OnResults<string>,
  ): Sender<string> {
    const report: OnResults<string> = (results) =>
      onResults(
        this.#explained(describe, results).map(([id, result]) => [
          id,
          result.error?.code === 'ENTITY_IS_DELETED' ? { id } : result,
        ]),
      );
    const overBulk = async (ids: string[]): Promise<BulkResults> => {
      const job = await this.#bulk.open(api.hard ? 'hardDelete' : 'delete', describe, api);
      const records = ids.map((Id) => ({ Id }));
      return (await this.#runJob(job, describe, records, api).catch(ignoreUnanswered)) ?? [];
    };
    const sender = this.#sender<string>(api, {
      overRest: (ids) => this.#rest.delete(ids),
      overBulk,
      recordOf: (Id) => ({ Id }),
      onResults: report,
    });
    // A retry over REST would only move the records to the recycle bin.
    const hardDelete = async (ids: string[]): Promise<void> => {
      const results = await this.#limiter.run(() => overBulk(ids));
      report(ids.map((id, index) => [id, results[index] ?? NOT_PROCESSED]));
    };
    return api.hard ? { ...sender, send: hardDelete } : sender;
  }

  /** Opens an empty hard-delete job, so that a user without that permission is refused before anything is changed. */
  async assertMayHardDelete(describe: ObjectDescribe, api: ApiSettings): Promise<void> {
    if (isArticle(describe.name) || isArticleCategory(describe.name)) return;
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

  #explained<Item>({ name }: ObjectDescribe, results: Array<[Item, WriteResult]>): Array<[Item, WriteResult]> {
    return results.map(([item, result]) => {
      const { error } = result;
      const explanation = error && this.explainError?.(name, error);
      return [item, explanation ? { error: { ...error, message: `${error.message} [${explanation}]` } } : result];
    });
  }

  #sender<Item>(api: ApiSettings, write: BatchRequests<Item> & { recordOf: (item: Item) => Row }): Sender<Item> {
    const overRest = (items: Item[]): Promise<WriteResult[]> =>
      this.pace.time(items.length, () => write.overRest(items));
    const sender = new BatchSender({ ...write, overRest }, restSize(api), this.#limiter);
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

/** Knowledge's actions have no Bulk form. */
function articleSender<Item>(
  api: ApiSettings,
  idOf: (item: Item) => string,
  write: (items: Item[]) => Promise<Results>,
  onResults: OnResults<Item>,
): Sender<Item> {
  return {
    restSize: () => restSize(api),
    async send(items) {
      const results = await write(items);
      onResults(items.map((item) => [item, results.get(idOf(item))!]));
    },
  };
}

/** Turns a sender into a function that returns its results. */
function awaitingResults<Item>(senderFor: (onResults: OnResults<Item>) => Sender<Item>) {
  return async (items: Item[]): Promise<Array<[Item, WriteResult]>> => {
    const all: Array<[Item, WriteResult]> = [];
    await senderFor((results) => all.push(...results)).send(items);
    return all;
  };
}

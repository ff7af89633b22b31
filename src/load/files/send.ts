import pMap from 'p-map';
import type { ObjectDescribe } from '../../schema/describe.ts';
import type { Run } from '../run.ts';
import { deliver, restSize } from '../target/deliver.ts';
import { trackUpdate } from '../target/pendingUpdates.ts';
import { bundle } from '../../core/messages.ts';
import { uploadBlob } from '../../org/blobs.ts';
import { UnansweredError } from '../../org/errors.ts';
import { quote } from '../../org/soql.ts';
import type { Row } from '../../core/row.ts';
import type { WriteResult } from '../../org/writer.ts';
import type { ObjectSet } from '../../plan/plan.ts';
import { LINK, OVER_REST, VERSION, type FileKind } from '../../plan/files.ts';
import { firstParentOf, openItems, record, type Item } from './items.ts';
import { changedValues, valuesOf } from './match.ts';
import { forgetReplaced, keepReplaced } from './replaced.ts';
import { foundById, literalsOf, TRANSFERS_AT_ONCE } from './survey.ts';
import { countAlike, noteNew, unwatch, watch } from './watch.ts';

const messages = bundle('files');

/** Sends one kind's inserts and updates as the last match decided. What goes unanswered stays open for the next round. */
export class FileSender {
  /** How many items were sent, and how many of those got no answer. */
  readonly counts = { sent: 0, unanswered: 0 };
  readonly #run: Run;
  readonly #kind: FileKind;
  readonly #describe: ObjectDescribe;
  readonly #owner: string;

  constructor(run: Run, kind: FileKind, describe: ObjectDescribe, owner: string) {
    this.#run = run;
    this.#kind = kind;
    this.#describe = describe;
    this.#owner = owner;
  }

  async sendAll(set: ObjectSet): Promise<void> {
    const wanted = countAlike(this.#run, set, this.#kind);
    for (const items of openItems(this.#run, set, this.#kind, "r.action = 'insert'")) {
      // A link whose document has only just been sent waits for the next survey, since the org may have made it.
      const ready = items.filter(({ document }) => !document || foundById(this.#run, document.target));
      await this.#inBatches(
        ready,
        (batch) => this.#insert(batch, wanted),
        (item, id) => this.#inserted(item, id),
      );
      if (this.#kind === VERSION) await this.#findDocuments();
    }
    for (const items of openItems(this.#run, set, this.#kind, "r.action = 'update'")) {
      await forgetReplaced(this.#run);
      const updated = ({ n }: Item): unknown => this.#run.stage.db.run('UPDATE fileItems SET done = 1 WHERE n = ?', n);
      await this.#inBatches(items, (batch) => this.#update(batch), updated);
    }
  }

  async #inBatches(
    items: Item[],
    send: (batch: Item[]) => Promise<WriteResult[]>,
    saved: (item: Item, id: string) => unknown,
  ): Promise<void> {
    const { journal, progress, plan } = this.#run;
    const size = this.#kind.bytes ? 1 : restSize(plan.api);
    const done = (results: Array<[Item, WriteResult]>): void =>
      journal.transaction(() => {
        for (const [item, result] of results) {
          const error = result.error && `${result.error.code}: ${result.error.message}`;
          if (result.error)
            record(this.#run, item, { action: 'none', outcome: 'failed', target: item.target, error, done: true });
          else saved(item, result.id);
        }
      });
    const sendBatch = async (batch: Item[]): Promise<void> => {
      try {
        await deliver({ size, send, done }, batch);
      } catch (error) {
        if (!(error instanceof UnansweredError)) throw error;
        this.counts.unanswered += batch.length;
      }
      progress.detail(messages.getMessage('progress.sent', [this.#kind.object, (this.counts.sent += batch.length)]));
    };
    const batches = Map.groupBy(items, (_item, index) => Math.floor(index / size)).values();
    await pMap(batches, sendBatch, { concurrency: plan.api.serial ? 1 : TRANSFERS_AT_ONCE });
  }

  async #insert(items: Item[], wanted: (item: Item) => number): Promise<WriteResult[]> {
    const { stage, journal } = this.#run;
    const kind = this.#kind;
    const records = items.map((item): Row => ({
      ...valuesOf(item, this.#describe, 'createable'),
      // Published straight to a row, a document can be found through that row if the answer is lost.
      [kind === VERSION ? 'FirstPublishLocationId' : kind.parent]: firstParentOf(this.#run, item),
      ...(kind === LINK && { ContentDocumentId: item.name }),
    }));
    const watches = journal.transaction(() =>
      items.map((item) => watch(this.#run, item, firstParentOf(this.#run, item), wanted(item))),
    );
    items.forEach(({ n }, index) => stage.db.run('UPDATE fileItems SET watch = ? WHERE n = ?', watches[index]!, n));
    const results = await this.#save('insert', items, records);
    results.forEach(({ error }, index) => error && unwatch(this.#run, watches[index]!));
    return results;
  }

  #inserted(item: Item, id: string): void {
    const { db } = this.#run.stage;
    db.run('INSERT OR IGNORE INTO fileChecksums VALUES (?, ?)', id, item.checksum);
    if (this.#kind === VERSION) db.run('UPDATE fileItems SET version = ? WHERE n = ?', id, item.n);
    else this.#landed(item, id);
  }

  #landed(item: Pick<Item, 'n' | 'identity'>, id: string): void {
    noteNew(this.#run, this.#kind, id, this.#owner, item.identity);
    record(this.#run, item, { action: 'keep', outcome: 'inserted', target: id, done: true });
    unwatch(this.#run, this.#run.stage.db.number('SELECT watch FROM fileItems WHERE n = ?', item.n));
  }

  /** The answer to an upload names only the version. The org made its document and their first link by itself. */
  async #findDocuments(): Promise<void> {
    const { org, stage, journal } = this.#run;
    const api = OVER_REST;
    const sent =
      'SELECT f.n, version AS id, identity FROM fileItems f JOIN rows r ON r.n = f.n WHERE version IS NOT NULL AND NOT done';
    const items = stage.db.all<Pick<Item, 'n' | 'identity'> & { id: string }>(sent);
    const documents = new Map<unknown, string>();
    await org.read.eachIn(
      { object: VERSION.object, fields: ['Id', 'ContentDocumentId'], api },
      'Id',
      literalsOf(this.#run, sent),
      (rows) => {
        for (const { Id, ContentDocumentId } of rows) documents.set(Id, ContentDocumentId ?? '');
      },
    );
    const links: Row[] = [];
    const read = { object: LINK.object, fields: ['Id', 'LinkedEntityId'], api };
    await org.read.eachIn(read, 'ContentDocumentId', [...documents.values()].map(quote), (rows) => links.push(...rows));
    journal.transaction(() => {
      for (const { Id, LinkedEntityId } of links)
        if (Id && LinkedEntityId !== this.#owner) noteNew(this.#run, LINK, Id, this.#owner);
      for (const item of items) {
        const id = documents.get(item.id);
        if (id) this.#landed(item, id);
        else
          record(this.#run, item, {
            action: 'none',
            outcome: 'failed',
            error: messages.getMessage('vanished'),
            done: true,
          });
      }
    });
  }

  async #update(items: Item[]): Promise<WriteResult[]> {
    const { journal } = this.#run;
    const { object, bytes } = this.#kind;
    const changes = items.map((item) => {
      const found = foundById(this.#run, item.target)!;
      return { item, found, values: changedValues(item, this.#describe, found) };
    });
    // Items with bytes come one at a time.
    const [first] = changes;
    const replaces = bytes && first && first.found.checksum !== first.item.checksum;
    if (replaces) await keepReplaced(this.#run, first.item, first.found);
    if (replaces && this.#kind === VERSION) {
      const version = { ...valuesOf(first.item, this.#describe, 'createable'), ContentDocumentId: first.found.id };
      return trackUpdate(this.#run, [first.found.id], (onLost) => this.#save('insert', items, [version], onLost));
    }
    journal.transaction(() => {
      for (const { found, values } of changes) {
        const before = Object.fromEntries(Object.keys(values).map((name) => [name, found.data[name] ?? null]));
        journal.undoLog.noteUpdate(object, found.data.Id!, before, values);
      }
    });
    const records = changes.map(({ found, values }) => ({ ...values, Id: found.data.Id! }));
    const ids = records.map(({ Id }) => Id);
    return trackUpdate(this.#run, ids, (onLost) => this.#save('update', replaces ? items : [], records, onLost));
  }

  /** With the bytes of the first item, if it has any. */
  async #save(
    operation: 'insert' | 'update',
    [item]: Item[],
    records: Row[],
    onLostResponse?: () => void,
  ): Promise<WriteResult[]> {
    const { org, plan } = this.#run;
    const { bytes } = this.#kind;
    if (!bytes || !item?.path) return org.write[operation](this.#describe, records, { ...plan, onLostResponse });
    return [await uploadBlob(org, this.#describe, records[0]!, item.path, onLostResponse)];
  }
}

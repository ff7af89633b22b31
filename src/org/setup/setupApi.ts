import { chunks } from '../../core/chunks.ts';
import { fullId } from '../../core/ids.ts';
import { bundle } from '../../core/messages.ts';
import type { Row } from '../../core/row.ts';
import type { ObjectDescribe } from '../../schema/describe.ts';
import { Batcher, MAX_PARTS } from '../batcher.ts';
import { Catalog } from '../catalog.ts';
import type { OrgClient } from '../client.ts';
import { RequestFailedError } from '../errors.ts';
import { ignoreRefusal } from '../faults.ts';
import { loadRecord, RestQuery, type Page } from '../restQuery.ts';
import { atLeast } from '../session.ts';
import { quote, type Select } from '../soql.ts';
import { rowReader } from '../values.ts';
import { rowErrorOf, Writer, type RowError, type WriteResult } from '../writer.ts';

const messages = bundle('automation');

/** In older versions, FlowDefinitionView does not name a flow's object. */
const OLDEST_VERSION = '54.0';
const IDS_A_QUERY = 200;
const WRITE_OPTIONS = { passDuplicateAlerts: true, allOrNone: false };

/** With `tooling`, the query goes to the Tooling API. */
type SetupSelect = Select & { tooling?: boolean };

/** A Tooling record, whose `Metadata` is null where a managed package hides it. */
export type ToolingRecord<Metadata> = { FullName?: string; Metadata?: Metadata | null };

/** An org's setup, through the data API and the Tooling API. Reads made in the same tick share one call to each. */
export class SetupApi {
  readonly org: OrgClient;
  readonly version: string;
  /** `/services/data/v62.0` */
  readonly root: string;
  /** Whether the job can do without these reads, so that they give up soon. */
  readonly optional: boolean;
  readonly catalog: Catalog;
  readonly #writer: Writer;
  readonly #data: Batcher;
  readonly #tooling: Batcher;

  constructor(org: OrgClient, { optional = false } = {}) {
    this.org = org;
    this.optional = optional;
    this.version = atLeast(OLDEST_VERSION, org.apiVersion);
    this.root = `/services/data/v${this.version}`;
    this.#data = new Batcher(org.http, this.root, { optional });
    this.#tooling = new Batcher(org.http, `${this.root}/tooling`, { optional });
    this.catalog = new Catalog(this.#data, 'target');
    this.#writer = new Writer(org.http, this.version);
  }

  /** `Reader` will not do here: it tells rows apart by `Id`, and the rows of a view such as FlowDefinitionView share one. */
  async query(select: SetupSelect): Promise<Row[]> {
    const batcher = select.tooling ? this.#tooling : this.#data;
    const toRow = rowReader(select.fields);
    const rows: Row[] = [];
    let page = await new RestQuery(batcher).firstPage(select, 'shortQuery');
    for (;;) {
      rows.push(...page.records.map((record) => toRow(loadRecord(record))));
      if (page.done || !page.nextRecordsUrl) return rows;
      page = await batcher.get<Page>(page.nextRecordsUrl, 'alone');
    }
  }

  /** The record of each item, in order, or undefined if it has been deleted. `select` must have `Id`. */
  async recordsOf(items: Array<{ id: string }>, select: SetupSelect): Promise<Array<Row | undefined>> {
    const queries = chunks(items, IDS_A_QUERY).map((batch) =>
      this.query({ ...select, where: `Id IN (${batch.map(({ id }) => quote(id)).join()})` }),
    );
    const byId = new Map((await Promise.all(queries)).flat().map((record) => [fullId(record.Id!), record]));
    return items.map(({ id }) => byId.get(fullId(id)));
  }

  /** A query can give the `Metadata` of one record only, so each is read by its id. Undefined if it has been deleted. */
  async retrieve<Metadata>(type: string, id: string): Promise<ToolingRecord<Metadata> | undefined> {
    try {
      return await this.#tooling.get(`${this.#pathOf(type, id)}?fields=Id,FullName,Metadata`);
    } catch (error) {
      if (error instanceof RequestFailedError && error.status === 404) return undefined;
      throw error;
    }
  }

  /**
   * Changes some keys of each record's `Metadata`. The org replaces `Metadata` whole, so the other keys are read just
   * before, and a record that cannot be read is left alone, unless the type `takesKeysAlone`. Throws `UnansweredError`
   * if a response is lost.
   */
  async changeMetadata<Item extends { id: string }>(
    { type, takesKeysAlone }: { type: string; takesKeysAlone?: boolean },
    items: Item[],
    keysOf: (item: Item) => object,
  ): Promise<Map<Item, RowError | undefined>> {
    const errors = new Map<Item, RowError | undefined>();
    for (const batch of chunks(items, MAX_PARTS)) {
      // One record that cannot be read must not hold up the others.
      const records = await Promise.all(batch.map(({ id }) => this.retrieve<object>(type, id).catch(ignoreRefusal)));
      const patches = batch.flatMap((item, index) => {
        const metadata = records[index]?.Metadata;
        const body = { Metadata: { ...metadata, ...keysOf(item) } };
        if (metadata || takesKeysAlone) return [{ item, path: this.#pathOf(type, item.id), body }];
        errors.set(item, { code: 'METADATA_NOT_READABLE', message: messages.getMessage('noMetadata'), fields: [] });
        return [];
      });
      const failures = patches.length > 0 ? await this.#tooling.patch(patches) : [];
      failures.forEach((failure, index) => errors.set(patches[index]!.item, failure && rowErrorOf(failure)));
    }
    return errors;
  }

  /** This and the next methods write the setup that is kept in ordinary records, such as a custom setting. */
  insertRecords(object: ObjectDescribe, records: Row[]): Promise<WriteResult[]> {
    return this.#writer.insert(object, records, WRITE_OPTIONS);
  }

  /** Like an insert, it throws `UnansweredError` if the response is lost. */
  updateRecords(object: ObjectDescribe, records: Row[]): Promise<WriteResult[]> {
    return this.#writer.update(object, records, { ...WRITE_OPTIONS, once: true });
  }

  /** For a record that needs no describe, because all its values are text. Returns its id, and throws if it is refused. */
  async insertRecord(object: string, record: Row): Promise<string> {
    const path = `${this.root}/sobjects/${object}`;
    const body = JSON.stringify(record);
    return (await this.org.http.json<{ id: string }>({ method: 'POST', path, body, once: true, writes: true })).id;
  }

  async deleteRecord(id: string): Promise<WriteResult> {
    return (await this.#writer.delete([id]))[0]!;
  }

  #pathOf(type: string, id: string): string {
    return `${this.#tooling.root}/sobjects/${type}/${encodeURIComponent(id)}`;
  }
}

import { randomUUID } from 'node:crypto';
import { EnvHttpProxyAgent, request } from 'undici';
import { chunks } from '../../../src/core/chunks.ts';

/** Thrown when the org lacks what a probe needs. The message goes into the report, so it holds no record data. */
export class CannotTry extends Error {}

/** `observed` holds only counts, error codes and the names of objects and fields. */
export type Finding = { held: boolean; observed: string };
export type Probe = { assumption: string; run: (org: ProbeOrg) => Promise<Finding> };

export const errorCodeOf = ({ status, body }) => body?.[0]?.errorCode ?? body?.exceptionCode ?? `HTTP ${status}`;

/** Sends plain API calls, with none of the plugin's retries, and remembers the records that it creates. */
export class ProbeOrg {
  /** In the name of each record that a probe creates. */
  tag = `subset-probe-${randomUUID().slice(0, 8)}`;
  accessToken: string;
  version: string;
  root: string;
  /** For the SOAP Metadata API. */
  connection;
  #url: string;
  #agent = new EnvHttpProxyAgent({ allowH2: false });
  #created: Array<{ object: string; ids: string[] }> = [];

  constructor(connection) {
    this.connection = connection;
    this.#url = connection.instanceUrl;
    this.accessToken = connection.accessToken;
    this.version = connection.getApiVersion();
    this.root = `/services/data/v${this.version}`;
  }

  /** A path that does not start with /services is under the REST root. */
  async send(method: string, path: string, json?: object, headers: Record<string, string | undefined> = {}) {
    const response = await request(this.#url + (path.startsWith('/services') ? path : this.root + path), {
      method,
      dispatcher: this.#agent,
      body: json && JSON.stringify(json),
      headers: {
        authorization: `Bearer ${this.accessToken}`,
        'content-type': 'application/json',
        'sforce-auto-assign': 'FALSE',
        'sforce-duplicate-rule-header': 'allowSave=true',
        ...headers,
      },
    });
    const text = await response.body.text();
    const isJson = text && /json/.test(String(response.headers['content-type']));
    return { status: response.statusCode, ok: response.statusCode < 300, body: isJson ? JSON.parse(text) : undefined };
  }

  /** The body of a call that a probe needs in order to begin. */
  async get(path: string, headers = {}) {
    const response = await this.send('GET', path, undefined, headers);
    if (!response.ok) throw new CannotTry(`A read failed with ${errorCodeOf(response)}.`);
    return response.body;
  }

  /** The records of the first page. */
  async query(soql: string, resource = 'query') {
    return (await this.get(`/${resource}?q=${encodeURIComponent(soql)}`)).records;
  }

  /** Inserts up to 200 records. Returns the ids of those that were saved, and the first error's code. */
  async tryInsert(object: string, records: object[]): Promise<{ ids: string[]; error?: string }> {
    const response = await this.send('POST', '/composite/sobjects', {
      records: records.map((record) => ({ attributes: { type: object }, ...record })),
    });
    if (!response.ok) return { ids: [], error: errorCodeOf(response) };
    const ids = response.body.filter(({ success }) => success).map(({ id }) => id);
    this.#created.push({ object, ids });
    return { ids, error: response.body.find(({ success }) => !success)?.errors[0].statusCode };
  }

  /** Inserts records that a probe needs in order to begin, and returns the first one's id. */
  async insert(object: string, ...records: object[]) {
    let firstId: string;
    for (const batch of chunks(records, 200)) {
      const { ids, error } = await this.tryInsert(object, batch);
      if (error) throw new CannotTry(`Inserting ${object} failed with ${error}.`);
      firstId ??= ids[0];
    }
    return firstId;
  }

  /** Returns the id of the file's version. */
  async insertFile(values: object) {
    const version = { Title: this.tag, PathOnClient: 'probe.txt', ...values };
    const response = await this.send('POST', '/sobjects/ContentVersion', version);
    if (!response.ok) throw new CannotTry(`Inserting ContentVersion failed with ${errorCodeOf(response)}.`);
    const [saved] = await this.query(`SELECT ContentDocumentId FROM ContentVersion WHERE Id = '${response.body.id}'`);
    this.#created.push({ object: 'ContentDocument', ids: [saved.ContentDocumentId] });
    return response.body.id;
  }

  async update(object: string, id: string, values: object) {
    const response = await this.send('PATCH', `/sobjects/${object}/${id}`, values);
    if (!response.ok) throw new CannotTry(`Updating ${object} failed with ${errorCodeOf(response)}.`);
  }

  /** For each record, the code of the error that kept it, or undefined if it is gone. */
  async delete(ids: string[]): Promise<Array<string | undefined>> {
    const response = await this.send('DELETE', `/composite/sobjects?allOrNone=false&ids=${ids.join()}`);
    if (!response.ok) return ids.map(() => errorCodeOf(response));
    return response.body.map(({ errors: [error] }) =>
      error?.statusCode === 'ENTITY_IS_DELETED' ? undefined : error?.statusCode,
    );
  }

  /** Deletes what the probes created, newest first. Returns the object of each record that the org kept. */
  async cleanUp(): Promise<string[]> {
    const kept = [];
    for (const { object, ids } of this.#created.toReversed()) {
      const errors = ids.length > 0 ? await this.delete(ids) : [];
      kept.unshift({ object, ids: ids.filter((_, index) => errors[index]) });
    }
    this.#created = kept.filter(({ ids }) => ids.length > 0);
    return this.#created.flatMap(({ object, ids }) => ids.map(() => object));
  }

  /** Takes on records that the plugin created for a probe, to delete them with the rest. */
  adopt(object: string, ids: string[]) {
    this.#created.push({ object, ids: ids.filter((id) => !this.created(id)) });
  }

  /** Whether a probe created this record. */
  created(id: string) {
    return this.#created.some(({ ids }) => ids.includes(id));
  }

  close() {
    return this.#agent.close();
  }
}

/**
 * Writes Knowledge articles for the `TargetWriter`. Only a draft can be changed, so a published article gets a draft,
 * which is then published in its place, under the draft's id. Each action's outcome is read back from the org.
 */
import { chunks } from '../../core/chunks.ts';
import { bundle } from '../../core/messages.ts';
import { idsIn, type Row } from '../../core/row.ts';
import type { OrgClient } from '../../org/client.ts';
import { archiveVersions, createDrafts, deleteVersions, publishDrafts } from '../../org/knowledgeActions.ts';
import type { WriteResult } from '../../org/writer.ts';
import {
  articleObjectOf,
  articleOf,
  CATEGORY_FIELDS,
  categoryObjectOf,
  VERSION_FIELDS,
} from '../../schema/rules/knowledge.ts';
import type { Update } from './loggedUpdates.ts';

const messages = bundle('packages');

const VERSIONS_IN_ONE_ACTION = 100;

/** By the id that the caller gave. */
export type Results = Map<string, WriteResult>;
type Send<Item> = (items: Item[]) => Promise<Array<[Item, WriteResult]>>;

const failure = (message: string): WriteResult => ({ error: { code: 'KNOWLEDGE_ACTION_FAILED', message, fields: [] } });
const withStatus = (versions: Map<string, Row>, status: string): Row[] =>
  [...versions.values()].filter(({ PublishStatus }) => PublishStatus === status);

export class ArticleWriter {
  readonly #org: OrgClient;
  /** The data categories of the versions that `update` has replaced, each with the new version as its parent. */
  readonly #replacedCategories = new Map<string, Row>();

  constructor(org: OrgClient) {
    this.#org = org;
  }

  /**
   * Gives each published version a draft, and returns its id. A draft that exists already is someone's work in
   * progress, and is used only if `isOwnDraft` says that an interrupted run made it.
   */
  async openDrafts(
    object: string,
    ids: string[],
    { unpublish = false, isOwnDraft }: { unpublish?: boolean; isOwnDraft?: (publishedId: string) => boolean } = {},
  ): Promise<Results> {
    const results: Results = new Map();
    for (const some of chunks(ids, VERSIONS_IN_ONE_ACTION)) {
      const versions = [...(await this.#read(object, VERSION_FIELDS, 'Id', some)).values()];
      const earlier = await this.#draftsOf(object, versions);
      const lacking = idsIn(versions.filter((version) => !earlier.has(articleOf(version))));
      const refusalOf = lacking.length > 0 ? await createDrafts(this.#org, lacking, { unpublish }) : undefined;
      const drafts = refusalOf ? await this.#draftsOf(object, versions) : earlier;
      for (const version of versions) {
        const id = version.Id!;
        const draft = drafts.get(articleOf(version));
        if (!lacking.includes(id) && !isOwnDraft?.(id))
          results.set(id, failure(messages.getMessage('hasDraft', [draft])));
        else results.set(id, draft ? { id: draft } : failure(refusalOf?.(id) ?? messages.getMessage('noDraft')));
      }
    }
    return results;
  }

  /** `sendToDrafts` is the plain update. `PublishStatus` publishes or unpublishes, and without it the status is kept. */
  async update(object: string, updates: Update[], sendToDrafts: Send<Update>): Promise<Results> {
    const ids = updates.map(({ id }) => id);
    const published = new Set(idsIn(withStatus(await this.#read(object, VERSION_FIELDS, 'Id', ids), 'Online')));
    const changes = updates.map(({ id, current, record: { PublishStatus, ...record } }) => ({
      id,
      current,
      record,
      hasValues: Object.keys(record).length > 0,
      endsOnline: PublishStatus ? PublishStatus === 'Online' : published.has(id),
    }));
    const ofPublished = changes.filter(({ id }) => published.has(id));
    const toEdit = ofPublished.filter(({ endsOnline, hasValues }) => endsOnline && hasValues).map(({ id }) => id);
    const toUnpublish = ofPublished.filter(({ endsOnline }) => !endsOnline).map(({ id }) => id);
    const categories = await this.#categories(categoryObjectOf(object), 'ParentId', [...toEdit, ...toUnpublish]);
    // Until the end, a result holds the id of the draft, or the first error.
    const results: Results = new Map([
      ...ids.map((id): [string, WriteResult] => [id, { id }]),
      ...(await this.openDrafts(object, toEdit)),
      ...(await this.openDrafts(object, toUnpublish, { unpublish: true })),
    ]);
    const draftOf = (id: string): string | undefined => {
      const result = results.get(id)!;
      return result.error || published.has(result.id) ? undefined : result.id;
    };
    for (const [id, category] of categories) {
      const ParentId = draftOf(category.ParentId!);
      if (ParentId) this.#replacedCategories.set(id, { ...category, ParentId });
    }
    const byDraft = new Map(changes.filter(({ id }) => draftOf(id)).map((change) => [draftOf(change.id)!, change]));
    const noteError = (draft: string, result: WriteResult): void => {
      if (!result.error) return;
      results.set(byDraft.get(draft)!.id, result);
      byDraft.delete(draft);
    };

    const edits = [...byDraft].filter(([, { hasValues }]) => hasValues).map(([id, change]) => ({ ...change, id }));
    for (const [{ id }, result] of await sendToDrafts(edits)) noteError(id, result);
    const toPublish = [...byDraft].filter(([, { endsOnline }]) => endsOnline).map(([id]) => id);
    for (const [id, result] of await this.#publish(object, toPublish)) noteError(id, result);
    return results;
  }

  /** Drafts go first, since an article that has one cannot be archived. A published version is archived, then deleted. */
  async delete(object: string, ids: string[]): Promise<Results> {
    const results: Results = new Map();
    for (const some of chunks(ids, VERSIONS_IN_ONE_ACTION)) {
      const reasons = new Map<string, string | undefined>();
      let versions = await this.#read(object, VERSION_FIELDS, 'Id', some);
      for (const [status, act] of [
        ['Draft', deleteVersions],
        ['Online', archiveVersions],
        ['Archived', deleteVersions],
      ] as const) {
        const due = idsIn(withStatus(versions, status));
        if (due.length === 0) continue;
        const refusalOf = await act(this.#org, due);
        for (const id of due) reasons.set(id, refusalOf(id));
        versions = await this.#read(object, VERSION_FIELDS, 'Id', some);
      }
      for (const id of some)
        results.set(id, versions.has(id) ? failure(reasons.get(id) ?? messages.getMessage('stillThere')) : { id });
    }
    return results;
  }

  /** A published article loses a data category through a draft, which has its own copy of each. */
  async deleteCategories(object: string, ids: string[], deleteFromDrafts: Send<string>): Promise<Results> {
    const article = articleObjectOf(object);
    const stored = await this.#categories(object, 'Id', ids);
    const categories = ids
      .map((id) => this.#replacedCategories.get(id) ?? stored.get(id))
      .filter((category) => category !== undefined);
    const parents = await this.#read(article, VERSION_FIELDS, 'Id', idsIn(categories, 'ParentId'));
    const drafts = await this.openDrafts(article, idsIn(withStatus(parents, 'Online')));
    const opened = [...drafts.values()].flatMap((draft) => (draft.error ? [] : draft.id));
    const onDrafts = await this.#categories(object, 'ParentId', [...parents.keys(), ...opened]);
    const keyOf = (category: Row): string =>
      JSON.stringify(['ParentId', ...CATEGORY_FIELDS].map((name) => category[name]));
    const idsByKey = new Map([...onDrafts].map(([id, category]) => [keyOf(category), id]));

    const results: Results = new Map(ids.map((id) => [id, { id }]));
    const byCopy = new Map<string, Row>();
    for (const category of categories) {
      const parent: WriteResult = drafts.get(category.ParentId!) ?? { id: category.ParentId! };
      const copy = parent.error ? undefined : idsByKey.get(keyOf({ ...category, ParentId: parent.id }));
      if (parent.error) results.set(category.Id!, parent);
      else if (copy) byCopy.set(copy, category);
    }
    for (const [copy, result] of await deleteFromDrafts([...byCopy.keys()]))
      if (result.error) results.set(byCopy.get(copy)!.Id!, result);
    const published = await this.#publish(article, opened);
    for (const [copy, { Id }] of byCopy) {
      const result = published.get(onDrafts.get(copy)!.ParentId!);
      if (result?.error) results.set(Id!, result);
    }
    return results;
  }

  async #publish(object: string, ids: string[]): Promise<Results> {
    const results: Results = new Map();
    for (const some of chunks(ids, VERSIONS_IN_ONE_ACTION)) {
      const refusalOf = await publishDrafts(this.#org, some);
      const refused = await this.#read(object, VERSION_FIELDS, 'Id', some.filter(refusalOf));
      for (const id of some) {
        const reason = refused.get(id)?.PublishStatus === 'Online' ? undefined : refusalOf(id);
        results.set(id, reason ? failure(reason) : { id });
      }
    }
    return results;
  }

  /** The id of each article's draft, by `articleOf`. */
  async #draftsOf(object: string, versions: Row[]): Promise<Map<string, string>> {
    const articleIds = idsIn(versions, 'KnowledgeArticleId');
    const all = await this.#read(object, VERSION_FIELDS, 'KnowledgeArticleId', articleIds);
    return new Map(withStatus(all, 'Draft').map((draft) => [articleOf(draft), draft.Id!]));
  }

  /** An org with no data categories lacks their object. */
  async #categories(object: string, field: string, values: string[]): Promise<Map<string, Row>> {
    const exists = values.length > 0 && (await this.#org.catalog.describe(object));
    return exists ? this.#read(object, ['ParentId', ...CATEGORY_FIELDS], field, values) : new Map();
  }

  #read(object: string, fields: string[], field: string, values: string[]): Promise<Map<string, Row>> {
    return this.#org.read.allByValues({ object, fields: ['Id', ...fields] }, field, new Set(values));
  }
}

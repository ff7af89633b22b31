/**
 * Writes Knowledge articles for the `TargetWriter`. Only a draft can be changed, so a published article gets a draft,
 * which is then published in its place, under the draft's id. Each action's outcome is read back from the org.
 */
import { bundle } from '../../core/messages.ts';
import { idsIn, type Row } from '../../core/row.ts';
import { archiveVersions, createDrafts, deleteVersions, publishDrafts } from '../../org/knowledgeActions.ts';
import type { WriteResult } from '../../org/writer.ts';
import {
  articleObjectOf,
  articleOf,
  CATEGORY_FIELDS,
  categoryObjectOf,
  isArticle,
  isArticleCategory,
  VERSION_FIELDS,
} from '../../schema/rules/knowledge.ts';
import type { CheckContext } from './context.ts';
import { logUpdates, type Update } from './loggedUpdates.ts';

const messages = bundle('packages');

/** By the id that the caller gave. */
type Results = Map<string, WriteResult>;
type Send<Item> = (items: Item[]) => Promise<Array<[Item, WriteResult]>>;

/** Stands in for a plain update or delete that the object does not allow, and gives a result for each item. */
export type WriteAction<Item> = (items: Item[], sendPlain: Send<Item>) => Promise<WriteResult[]>;

const failure = (message: string): WriteResult => ({ error: { code: 'KNOWLEDGE_ACTION_FAILED', message, fields: [] } });
const withStatus = (versions: Map<string, Row>, status: string): Row[] =>
  [...versions.values()].filter(({ PublishStatus }) => PublishStatus === status);

export class ArticleWriter {
  readonly #context: CheckContext;
  /** The data categories of the versions that `#update` has replaced, each with the new version as its parent. */
  readonly #replacedCategories = new Map<string, Row>();

  constructor(context: CheckContext) {
    this.#context = context;
  }

  updateActionFor(object: string): WriteAction<Update> | undefined {
    return isArticle(object) ? (updates, sendPlain) => this.#update(object, updates, sendPlain) : undefined;
  }

  deleteActionFor(object: string): WriteAction<string> | undefined {
    if (isArticle(object)) return (ids) => this.#delete(object, ids);
    return isArticleCategory(object) ? (ids, sendPlain) => this.#deleteCategories(object, ids, sendPlain) : undefined;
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
    const versions = [...(await this.#read(object, VERSION_FIELDS, 'Id', ids)).values()];
    const earlier = await this.#draftsOf(object, versions);
    const lacking = idsIn(versions.filter((version) => !earlier.has(articleOf(version))));
    const refusals = await createDrafts(this.#context.org, lacking, { unpublish });
    const drafts = lacking.length > 0 ? await this.#draftsOf(object, versions) : earlier;
    const resultOf = (version: Row): WriteResult => {
      const draft = drafts.get(articleOf(version));
      if (earlier.has(articleOf(version)) && !isOwnDraft?.(version.Id!))
        return failure(messages.getMessage('hasDraft', [draft]));
      return draft ? { id: draft } : failure(refusals.get(version.Id!) ?? messages.getMessage('noDraft'));
    };
    return new Map(versions.map((version) => [version.Id!, resultOf(version)]));
  }

  /** `sendToDrafts` is the plain update. `PublishStatus` publishes or unpublishes, and without it the status is kept. */
  async #update(object: string, updates: Update[], sendToDrafts: Send<Update>): Promise<WriteResult[]> {
    logUpdates(this.#context.journal.undoLog, object, updates);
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
    return ids.map((id) => results.get(id)!);
  }

  /** Drafts go first, since an article that has one cannot be archived. A published version is archived, then deleted. */
  async #delete(object: string, ids: string[]): Promise<WriteResult[]> {
    const reasons = new Map<string, string | undefined>();
    let versions = await this.#read(object, VERSION_FIELDS, 'Id', ids);
    for (const [status, act] of [
      ['Draft', deleteVersions],
      ['Online', archiveVersions],
      ['Archived', deleteVersions],
    ] as const) {
      const due = idsIn(withStatus(versions, status));
      if (due.length === 0) continue;
      const refusals = await act(this.#context.org, due);
      for (const id of due) reasons.set(id, refusals.get(id));
      versions = await this.#read(object, VERSION_FIELDS, 'Id', ids);
    }
    return ids.map((id) => (versions.has(id) ? failure(reasons.get(id) ?? messages.getMessage('stillThere')) : { id }));
  }

  /** A published article loses a data category through a draft, which has its own copy of each. */
  async #deleteCategories(object: string, ids: string[], deleteFromDrafts: Send<string>): Promise<WriteResult[]> {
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

    const failures: Results = new Map();
    const byCopy = new Map<string, Row>();
    for (const category of categories) {
      const parent: WriteResult = drafts.get(category.ParentId!) ?? { id: category.ParentId! };
      const copy = parent.error ? undefined : idsByKey.get(keyOf({ ...category, ParentId: parent.id }));
      if (parent.error) failures.set(category.Id!, parent);
      else if (copy) byCopy.set(copy, category);
    }
    for (const [copy, result] of await deleteFromDrafts([...byCopy.keys()]))
      if (result.error) failures.set(byCopy.get(copy)!.Id!, result);
    const published = await this.#publish(article, opened);
    for (const [copy, { Id }] of byCopy) {
      const result = published.get(onDrafts.get(copy)!.ParentId!);
      if (result?.error) failures.set(Id!, result);
    }
    return ids.map((id) => failures.get(id) ?? { id });
  }

  /** Gives a result only for the drafts that could not be published. */
  async #publish(object: string, ids: string[]): Promise<Results> {
    const refusals = await publishDrafts(this.#context.org, ids);
    const refused = await this.#read(object, VERSION_FIELDS, 'Id', [...refusals.keys()]);
    for (const id of idsIn(withStatus(refused, 'Online'))) refusals.delete(id);
    return new Map([...refusals].map(([id, reason]) => [id, failure(reason)]));
  }

  /** The id of each article's draft, by `articleOf`. */
  async #draftsOf(object: string, versions: Row[]): Promise<Map<string, string>> {
    const articleIds = idsIn(versions, 'KnowledgeArticleId');
    const all = await this.#read(object, VERSION_FIELDS, 'KnowledgeArticleId', articleIds);
    return new Map(withStatus(all, 'Draft').map((draft) => [articleOf(draft), draft.Id!]));
  }

  /** An org with no data categories lacks their object. */
  async #categories(object: string, field: string, values: string[]): Promise<Map<string, Row>> {
    const exists = values.length > 0 && (await this.#context.org.catalog.describe(object));
    return exists ? this.#read(object, ['ParentId', ...CATEGORY_FIELDS], field, values) : new Map();
  }

  #read(object: string, fields: string[], field: string, values: string[]): Promise<Map<string, Row>> {
    return this.#context.org.read.allByValues({ object, fields: ['Id', ...fields] }, field, new Set(values));
  }
}

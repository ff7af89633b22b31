import type { OnRows } from '../../org/reader.ts';
import {
  articleObjectOf,
  currentVersions,
  isArticle,
  isArticleCategory,
  VERSION_FIELDS,
} from '../../schema/rules/knowledge.ts';
import { fieldOf } from '../../schema/describe.ts';
import { idsIn, type Row } from '../../core/row.ts';
import { soqlCondition, type ReadRequest, type RecordSource } from '../../source/recordSource.ts';
import type { BoundSet } from '../plan/boundSet.ts';

const NOT_ARCHIVED = soqlCondition("PublishStatus IN ('Online', 'Draft')");

/** Reads from the source, but of Knowledge only one version of each article, and only that version's data categories. */
export class ArticleVersions {
  readonly #source: RecordSource;
  readonly #bound: BoundSet;
  /** For each article object, the ids of the versions to take. */
  readonly #current = new Map<string, Promise<Set<string>>>();

  constructor(source: RecordSource, bound: BoundSet) {
    this.#source = source;
    this.#bound = bound;
  }

  async read(request: ReadRequest, onPage: OnRows): Promise<void> {
    const { query } = request;
    const isCategory = isArticleCategory(query.object);
    if (!isCategory && !isArticle(query.object)) return this.#source.read(request, onPage);
    const article = isCategory ? articleObjectOf(query.object) : query.object;
    const describe = await this.#source.catalog.describe(article);
    // Without these fields, the versions of one article cannot be told apart.
    if (!describe || !VERSION_FIELDS.every((name) => fieldOf(describe, name)))
      return this.#source.read(request, onPage);
    if (!this.#current.has(article)) this.#current.set(article, this.#readCurrent(article));
    const current = await this.#current.get(article)!;
    const versionField = isCategory ? 'ParentId' : 'Id';
    const fields = [...new Set([...request.fields, versionField])];
    // Archived versions must not use up a LIMIT.
    const where = isCategory ? query.where : [...query.where, ...NOT_ARCHIVED];
    await this.#source.read({ ...request, fields, query: { ...query, where } }, (records) =>
      onPage(records.filter((record) => current.has(record[versionField]!))),
    );
  }

  /** A plan that asks for `PublishStatus = 'Draft'` gets the drafts of published articles too. */
  async #readCurrent(object: string): Promise<Set<string>> {
    const { objects, block } = this.#bound;
    const listed = objects.find(({ name }) => name === object);
    const conditions = [
      ...(listed?.entries ?? []).map(({ query, place }) => ({ where: query.where, place })),
      ...(block?.criteria ?? []).filter((criterion) => criterion.object === listed),
    ];
    const byStatus = conditions.filter(({ where }) => where && /\bPublishStatus\b/i.test(where));
    const alternatives = byStatus.map(({ where, place }) => soqlCondition(where, place));
    const where = byStatus.length > 0 ? [...NOT_ARCHIVED, { kind: 'anyOf' as const, alternatives }] : NOT_ARCHIVED;
    const versions: Row[] = [];
    await this.#source.read({ query: { object, where }, fields: ['Id', ...VERSION_FIELDS] }, (records) => {
      for (const record of records) versions.push(record);
    });
    return new Set(idsIn(currentVersions(versions)));
  }
}

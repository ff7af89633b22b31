import { cached } from '../../core/cached.ts';
import {
  ARTICLE_KEY,
  articleObjectOf,
  currentVersions,
  isArticle,
  isArticleCategory,
  VERSION_FIELDS,
} from '../../schema/rules/knowledge.ts';
import { fieldOf, type ObjectDescribe } from '../../schema/describe.ts';
import { idsIn, type Row } from '../../core/row.ts';
import { soqlCondition, type RecordSource } from '../../source/recordSource.ts';
import type { BoundSet } from '../plan/boundSet.ts';

const NOT_ARCHIVED = soqlCondition("PublishStatus IN ('Online', 'Draft')");

/** Gives a function that reads from the source, but of Knowledge only one version of each article, with its data categories. */
export function readingOneVersion(source: RecordSource, bound: BoundSet): RecordSource['read'] {
  const versionsByObject = new Map<string, Promise<Set<string>>>();
  return async (request, onPage) => {
    const { query } = request;
    const isCategory = isArticleCategory(query.object);
    if (!isCategory && !isArticle(query.object)) return source.read(request, onPage);
    const article = isCategory ? articleObjectOf(query.object) : query.object;
    const describe = await source.catalog.describe(article);
    // Without these fields, the versions of one article cannot be told apart.
    if (!describe || !VERSION_FIELDS.every((name) => fieldOf(describe, name))) return source.read(request, onPage);
    const current = await cached(versionsByObject, article, () => readCurrentVersions(source, bound, describe));
    const versionField = isCategory ? 'ParentId' : 'Id';
    const fields = [...new Set([...request.fields, versionField])];
    // Archived versions must not use up a LIMIT.
    const where = isCategory ? query.where : [...query.where, ...NOT_ARCHIVED];
    await source.read({ ...request, fields, query: { ...query, where } }, (records) =>
      onPage(records.filter((record) => current.has(record[versionField]!))),
    );
  };
}

/** The ids of the versions to take. A plan that asks for `PublishStatus = 'Draft'` gets the drafts of published articles too. */
async function readCurrentVersions(
  source: RecordSource,
  bound: BoundSet,
  describe: ObjectDescribe,
): Promise<Set<string>> {
  const object = describe.name;
  const listed = bound.objects.find(({ name }) => name === object);
  const conditions = [
    ...(listed?.entries ?? []).map(({ query, place }) => ({ where: query.where, place })),
    ...(bound.block?.criteria ?? []).filter((criterion) => criterion.object === listed),
  ];
  const byStatus = conditions.filter(({ where }) => where && /\bPublishStatus\b/i.test(where));
  const alternatives = byStatus.map(({ where, place }) => soqlCondition(where, place));
  const where = byStatus.length > 0 ? [...NOT_ARCHIVED, { kind: 'anyOf' as const, alternatives }] : NOT_ARCHIVED;
  const versions: Row[] = [];
  // An export has no column for the article's id, and its versions are then known by the article's key.
  const missing = await source.missing(describe, VERSION_FIELDS, { ofEveryRecord: true });
  const fields = missing.has('KnowledgeArticleId') ? ['PublishStatus', ...ARTICLE_KEY] : VERSION_FIELDS;
  await source.read({ query: { object, where }, fields: ['Id', ...fields] }, (page) => versions.push(...page));
  return new Set(idsIn(currentVersions(versions)));
}

/** Knowledge. An org may rename `Knowledge__kav`, so its objects are known by the ends of their names. */
import type { Row } from '../../core/row.ts';
import type { ObjectDescribe } from '../describe.ts';
import { KB, type Rule } from '../rule.ts';

const VERSION = '__kav';
const CATEGORY = '__DataCategorySelection';

export const ARTICLE_KEY = ['UrlName', 'Language'];
export const CATEGORY_FIELDS = ['DataCategoryGroupName', 'DataCategoryName'];
/** What `currentVersions` reads. */
export const VERSION_FIELDS = ['PublishStatus', 'KnowledgeArticleId', 'Language'];

/** A record of such an object is one version of an article: `Draft`, `Online` or `Archived`. */
export const isArticle = (object: string): boolean => object.endsWith(VERSION);
export const isArticleCategory = (object: string): boolean => object.endsWith(CATEGORY);
export const articleObjectOf = (category: string): string => category.replace(CATEGORY, VERSION);
export const categoryObjectOf = (article: string): string => article.replace(VERSION, CATEGORY);

const ARTICLE_RULE: Rule = {
  keys: [ARTICLE_KEY],
  scope: 'Language',
  alwaysExported: [...ARTICLE_KEY, 'PublishStatus'],
  alwaysWritten: ['PublishStatus'],
  infer: (row) => ({ PublishStatus: row.PublishStatus ?? 'Draft' }),
  // A published article and the draft of its next version have the same key.
  tieBreak: 'PublishStatus',
  matchesOnly: "PublishStatus != 'Archived'",
  reads: ['PublishStatus'],
  // Only a draft takes data categories.
  deferral: { field: 'PublishStatus', initial: null, unless: ['Draft'], alone: true },
  storageBytes: () => 4 * KB,
};

export function knowledgeRuleOf(object: string): Rule | undefined {
  if (isArticle(object)) return ARTICLE_RULE;
  if (object.endsWith('__ka')) return { readonly: true };
  if (!isArticleCategory(object)) return undefined;
  return {
    partOf: { ParentId: articleObjectOf(object) },
    unique: ['ParentId', ...CATEGORY_FIELDS],
    hasNoLastingId: true,
    deletedWith: 'ParentId',
  };
}

/** What identifies the article, in one language, that this is a version of. */
export const articleOf = ({ KnowledgeArticleId, UrlName, Language }: Row): string =>
  `${KnowledgeArticleId ?? UrlName} ${Language}`;

/** One version of each article: the published one, else the draft. */
export function currentVersions<Version extends Row>(versions: Iterable<Version>): Version[] {
  const byArticle = new Map<string, Version>();
  for (const version of versions) {
    const isFirstDraft = version.PublishStatus === 'Draft' && !byArticle.has(articleOf(version));
    if (isFirstDraft || version.PublishStatus === 'Online') byArticle.set(articleOf(version), version);
  }
  return [...byArticle.values()];
}

/** An article's describe forbids deletes and changes of `PublishStatus`. The `TargetWriter` makes both through actions. */
export function withKnowledgeActions(describe: ObjectDescribe): ObjectDescribe {
  if (!isArticle(describe.name)) return describe;
  const fields = describe.fields.map((field) =>
    field.name === 'PublishStatus' ? { ...field, createable: false, updateable: describe.updateable } : field,
  );
  return { ...describe, deletable: describe.createable, fields };
}

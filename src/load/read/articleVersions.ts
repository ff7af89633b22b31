import { bundle } from '../../core/messages.ts';
import { currentVersions, isArticle, isArticleCategory } from '../../schema/rules/knowledge.ts';
import { isWritten, placeOf, type Table } from '../model/table.ts';
import type { CheckContext } from '../target/context.ts';

const messages = bundle('packages');

/** Each insert makes a new article. So of a file with several versions, one is loaded, and only its data categories. */
export function skipOtherVersions({ stage, diagnostics }: CheckContext, table: Table, tables: Table[]): void {
  if (!isArticle(table.describe.name) || !isWritten(table)) return;
  const versions = stage.staged
    .unfiltered(table)
    .map(({ n, data: { PublishStatus, KnowledgeArticleId, UrlName, Language } }) => ({
      Id: String(n),
      PublishStatus: PublishStatus!,
      KnowledgeArticleId: KnowledgeArticleId ?? null,
      UrlName: UrlName ?? String(n),
      Language: Language ?? null,
    }))
    .toArray();
  const loaded = new Set(currentVersions(versions));
  const others = versions.filter((version) => !loaded.has(version)).map(({ Id }) => Number(Id));
  const categories = tables.filter(({ describe }) => isArticleCategory(describe.name));
  for (const n of others) {
    const itsCategories = categories.flatMap((category) => stage.links.childrenOf(n, category, 'ParentId'));
    for (const skipped of [n, ...itsCategories]) stage.staged.markFiltered(skipped);
  }
  if (others.length > 0) diagnostics.info(messages.getMessage('note.otherVersions', [placeOf(table), others.length]));
}

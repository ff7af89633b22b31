import { errorText } from '../../org/writer.ts';
import { isArticle, isArticleCategory } from '../../schema/rules/knowledge.ts';
import type { StagedRow } from '../model/stagedRow.ts';
import { isWritten, type Table } from '../model/table.ts';
import type { WriteContext } from '../target/context.ts';

/**
 * Gives a draft to each published article that is about to change or gain a data category. A draft is another record,
 * so `prepareAgain` must match and plan the set anew. The draft is then updated like any record, and published last.
 */
export async function openArticleDrafts(
  context: WriteContext,
  tables: Table[],
  prepareAgain: () => Promise<void>,
): Promise<void> {
  const { stage, journal, writer } = context;
  const { idMap, undoLog } = journal;
  const refused = new Map<number, string>();
  let hasOpened = false;
  for (const table of tables.filter((one) => isArticle(one.describe.name) && isWritten(one))) {
    const object = table.describe.name;
    const rows = publishedRowsToChange(context, table, tables);
    // The id map says beforehand that the article awaits publishing. A run that is killed in between then knows its draft.
    const interrupted = new Set(rows.filter(({ awaitsPublishing }) => awaitsPublishing).map(({ id }) => id));
    journal.transaction(() => rows.forEach(({ identity, id }) => idMap.set(object, identity, id, ['PublishStatus'])));
    const ids = rows.map(({ id }) => id);
    const drafts = await writer.articles.openDrafts(object, ids, { isOwnDraft: (id) => interrupted.has(id) });
    journal.transaction(() => {
      for (const { n, identity, id } of rows) {
        const draft = drafts.get(id);
        if (draft && !draft.error) {
          idMap.set(object, identity, draft.id, ['PublishStatus']);
          undoLog.noteUpdate(object, draft.id, { PublishStatus: 'Online' }, { PublishStatus: 'Draft' });
          hasOpened = true;
        } else {
          idMap.set(object, identity, id, []);
          if (draft) refused.set(n, errorText(draft.error));
        }
      }
    });
  }
  if (hasOpened) await prepareAgain();
  for (const [n, error] of refused) {
    stage.actions.planNoWrite(n);
    stage.outcomes.markFailed(n, error);
  }
}

type PublishedRow = { n: number; identity: string; id: string; awaitsPublishing: boolean };

function publishedRowsToChange({ stage, journal }: WriteContext, table: Table, tables: Table[]): PublishedRow[] {
  const categories = tables.filter(({ describe }) => isArticleCategory(describe.name));
  const rows = new Map<number, PublishedRow>();
  const add = ({ n, identity, target, current }: StagedRow): void => {
    if (current?.PublishStatus !== 'Online') return;
    const awaitsPublishing = journal.idMap.get(table.describe.name, identity!)?.deferredFields === 'PublishStatus';
    rows.set(n, { n, identity: identity!, id: target!, awaitsPublishing });
  };
  stage.actions.rowsWith(table, ['update']).forEach(add);
  stage.toWrite.gainingChildren(table, categories).forEach(add);
  return [...rows.values()];
}

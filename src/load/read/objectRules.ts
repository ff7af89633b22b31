/** Applies to a staged set what `schema/rules` knows of the standard objects, and no file shows. */
import { bundle } from '../../core/messages.ts';
import { currentVersions, isArticle, isArticleCategory } from '../../schema/rules/knowledge.ts';
import { isWritten, placeOf, type Table } from '../model/table.ts';
import type { Stage } from '../store/stage.ts';
import type { CheckContext } from '../target/context.ts';
import { readPlacesAsCodes, stageImpliedRows } from './impliedRows.ts';

const messages = bundle('packages');

export async function applyObjectRules(context: CheckContext, listed: Table[]): Promise<void> {
  const { stage } = context;
  for (const table of listed) readPlacesAsCodes(stage, table);
  for (const table of listed) skipOtherVersions(context, table, listed);
  for (const table of listed) await stageImpliedRows(context, table);
  // Implied rows may have added a table.
  const tables = listed[0] ? stage.tablesOf(listed[0].set) : [];
  for (const table of tables) linkToCreators(stage, table, tables);
  for (const table of tables) {
    markAutoCreated(stage, table, tables);
    removeUnusedLookups(stage, table);
  }
  for (const table of tables) linkToPredecessors(stage, table, tables);
}

/** A person account points at its contact, but it is the contact that comes to exist with the account. This turns such a link around. */
function linkToCreators(stage: Stage, creators: Table, tables: Table[]): void {
  const { staged, links } = stage;
  if (!creators.rule.createsRecord) return;
  const { field, object, when } = creators.rule.createsRecord;
  if (!creators.columns.includes(field) && !creators.lookups.some((lookup) => lookup.field.name === field)) return;
  const createdTables = tables.filter(({ describe }) => describe.name === object);
  for (const creator of staged.withValue(creators, field)) {
    if (when?.(stage.inContext(creator)) === false) continue;
    links.remove(creator.n, field);
    const sourceId = creator.data[field];
    const byId = sourceId ? staged.withSourceId(createdTables, sourceId) : [];
    const linked = creator.links[field];
    for (const created of linked ? [...byId, staged.get(linked.parent)] : byId) {
      const table = stage.tableOf(created);
      // A row that no entry loads matters only if another row points at it.
      if (!createdTables.includes(table) || !(table.entry ?? links.hasChildren(created.n))) continue;
      links.add('createdBy', created.n, creator.n);
      staged.markAutoCreated(created.n);
    }
  }
}

/** Marks the rows whose records Salesforce creates along with their parent, such as a campaign's default statuses. */
function markAutoCreated(stage: Stage, table: Table, tables: Table[]): void {
  const { staged } = stage;
  const { autoCreation } = table.rule;
  const hasSync = (other: Table): boolean =>
    other.rule.syncedBy !== undefined && staged.withValue(other, other.rule.syncedBy).some(Boolean);
  if (!autoCreation || (autoCreation.bySync && !tables.some(hasSync))) return;
  for (const row of autoCreation.onlyWith ? staged.withValue(table, autoCreation.onlyWith) : staged.all(table)) {
    if (autoCreation.when(stage.inContext(row))) staged.markAutoCreated(row.n);
  }
}

/** A lookup that is neither written nor part of a key would only make rows wait, or close a false cycle. */
function removeUnusedLookups({ links }: Stage, table: Table): void {
  const { autoCreation, unique = [] } = table.rule;
  const inKeys = [...unique, ...table.keys.flat()];
  for (const { field } of table.lookups) {
    if (!table.fields.includes(field) && !inKeys.includes(field.name))
      links.removeLookup(table, field.name, { autoCreated: false });
    if (autoCreation && !autoCreation.update && !autoCreation.key.includes(field.name))
      links.removeLookup(table, field.name, { autoCreated: true });
  }
}

/** Makes rows wait for those that must exist first although no lookup says so, as a price waits for the standard price. */
function linkToPredecessors(stage: Stage, table: Table, tables: Table[]): void {
  const { staged, links } = stage;
  const { after } = table.rule;
  if (!after || !isWritten(table)) return;
  for (const predecessors of tables.filter((other) => other.describe.name === after.object && isWritten(other))) {
    for (const predecessor of staged.unfiltered(predecessors)) {
      const shared = predecessor.links[after.same];
      if (!shared || after.when?.(stage.inContext(predecessor)) === false) continue;
      for (const n of links.childrenOf(shared.parent, table, after.same)) {
        const isPredecessorToo =
          predecessors.describe === table.describe && after.when?.(stage.inContext(staged.get(n)));
        if (!isPredecessorToo) links.add('after', n, predecessor.n);
      }
    }
  }
}

/** Each insert makes a new article. So of a file with several versions, one is loaded, and only its data categories. */
function skipOtherVersions({ stage, diagnostics }: CheckContext, table: Table, tables: Table[]): void {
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

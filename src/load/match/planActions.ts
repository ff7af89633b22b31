/** Plans what happens to each row, once the rows are matched. */
import { deferLookupsOnCycles, type Dependency } from './cycles.ts';
import { leaveOutRowsWithoutParents } from './missingParents.ts';
import { inserts, isWritten, type Table } from '../model/table.ts';
import { needsUpdate } from '../model/rowChanges.ts';
import type { CheckContext } from '../target/context.ts';
import { isChangedByOrg, noteValuesSentAgain } from '../target/orgChanges.ts';
import type { Stage } from '../store/stage.ts';

/** Gives each row its action and predicted outcome, and returns which tables' new rows wait for which. */
export function planActions(context: CheckContext, tables: Table[]): Dependency[] {
  const { stage } = context;
  const { actions } = stage;
  for (const table of tables) actions.planByMatch(table);
  for (const table of tables) actions.planMatchAfterOtherRow(table);
  for (const table of tables.filter(({ rule }) => rule.autoCreation && !rule.autoCreation.orInsert))
    actions.skipAutoCreatedWithoutNewParent(table);
  leaveOutRowsWithoutParents(context, tables);
  for (const table of tables.filter(inserts)) predictInsertsAmongAutoCreated(stage, table);
  for (const table of tables.filter(isWritten)) planUpdates(context, table);
  // No row can wait for those of a later set, or for the lines of a sync, which starts only after the other rows.
  const comingLater = stage.tables.filter(
    ({ set, rule }) => set.number > (tables[0]?.set.number ?? Infinity) || rule.autoCreation?.bySync,
  );
  for (const table of tables.filter(({ textLinks }) => textLinks)) actions.deferTextLinks(table, comingLater);
  const dependencies = tables.flatMap((child) =>
    actions.newParentTables(child).map(({ field, tableId }) => ({ child, field, parent: stage.tables[tableId]! })),
  );
  deferLookupsOnCycles(context, dependencies);
  return dependencies;
}

function planUpdates(context: CheckContext, table: Table): void {
  const { stage, journal } = context;
  if (!journal.orgChanges.isEmpty) table.isChangedByOrg = (...args) => isChangedByOrg(context, ...args);
  for (const row of stage.actions.rowsWith(table, ['keep'])) {
    if (needsUpdate(table, row)) stage.actions.planUpdate(row.n);
    else if (row.deferredFields.length > 0) stage.outcomes.setDeferredFields(row.n, []);
  }
  noteValuesSentAgain(context, table);
}

/**
 * Some rows are inserted only if the org does not create them, as it does an opportunity's primary contact role. Only
 * the run can tell for certain. This predicts it, for the counts of a dry run.
 */
function predictInsertsAmongAutoCreated(stage: Stage, table: Table): void {
  const { autoCreation } = table.rule;
  if (!autoCreation?.orInsert) return;
  const rowsByParent = new Map<number, number>();
  for (const row of stage.actions.rowsWith(table, ['matchAfterParent'])) {
    const link = row.links[autoCreation.key[0]!];
    if (!link || !row.autoCreated || row.links.createdBy || row.links.sameRecord) continue;
    const { fields } = stage.tableOf(stage.staged.get(link.parent));
    const isNew = link.action === 'insert' || link.placeholder !== null;
    const isGiven = (name: string): boolean =>
      link.action !== 'insert' || fields.some((field) => field.name === name && field.createable);
    const expected = autoCreation.expected?.({ isNew, isGiven }) ?? (isNew ? Infinity : 0);
    const position = rowsByParent.get(link.parent) ?? 0;
    rowsByParent.set(link.parent, position + 1);
    if (position >= expected) stage.actions.predictInsert(row.n);
  }
}

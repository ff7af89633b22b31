import { bundle } from '../core/messages.ts';
import { refusalForOrg } from '../load/check/guards.ts';
import { findClearedLookups } from '../load/delete/children.ts';
import type { Deletion } from '../load/delete/deletion.ts';
import { executeDeletion } from '../load/delete/execute.ts';
import { noteNewDocuments } from '../load/files/newDocuments.ts';
import { deleteUnneededCopies } from '../load/files/replacedFiles.ts';
import { refuseLateDuplicates } from '../load/target/recover/lateDuplicates.ts';
import type { LookupCount } from '../load/model/deletes.ts';
import { withTargetContext } from './targetContext.ts';
import { PauseAutomation, type AutomationResult } from '../load/steps/pauseAutomation.ts';
import { UndoPlan, type KeptRecord, type UndoFailure } from '../load/store/undoPlan.ts';
import { noteChildrenOfInterruptedRun } from '../load/target/snapshot.ts';
import { withRestores } from '../load/target/temporaryChanges.ts';
import type { Context } from '../org/context.ts';
import { sameName } from '../schema/describe.ts';
import { markUndoStarted, restoreValues } from '../undo/apply.ts';
import type { UndoContext } from '../undo/context.ts';
import { planContentRestores, restoreContents } from '../undo/fileContents.ts';
import { planUndo, recordsWithPendingUpdates } from '../undo/plan.ts';
import { countsOf, describeKept, type DescribedRecord, type UndoCounts } from '../undo/results.ts';
import { withTransferCleanUp } from './transfer.ts';

const messages = bundle('subset.undo');

const RECORDS_LISTED = 1000;

/** How many of the records left alone, and of the failures, the terminal shows. */
export const RECORDS_SHOWN = 20;

export type { DescribedRecord, UndoCounts };

export type UndoResult = {
  objects: UndoCounts[];
  /** The first thousand records that stay, in whole or in part, and why. */
  leftAlone: KeptRecord[];
  failures: UndoFailure[];
  /** Lookups that the deletes emptied, on records that stay. */
  clearedLookups?: LookupCount[];
  /** What is active on the objects that undo changes. */
  automation: AutomationResult[];
  apiCalls: number;
};

/** What undo is about to do. `forcedCount` of the records to delete have changed since the import. */
export type UndoPreview = {
  counts: UndoCounts[];
  forcedCount: number;
  ignoredChildren: string[];
  clearedLookups: LookupCount[];
};

export type UndoOptions = {
  allowedOrgs: string[];
  /** Also delete the inserted records that have changed since the import. */
  force: boolean;
  /** Child objects that the user cannot query, and whose records may be deleted unseen with their parents. */
  ignoredChildren: string[];
  pauseAutomation?: boolean;
  /** Throws unless the user agrees. */
  confirm: (preview: UndoPreview) => Promise<void>;
  /** Gets the first few of the records that were left alone, with their names. */
  onKept?: (records: DescribedRecord[]) => void;
};

export const UNDO_STAGES = [messages.getMessage('stage.check'), messages.getMessage('stage.undo')] as const;

/** Takes back the last import into the org, as far as nobody has built on it since. */
export function undoImport(context: Context, options: UndoOptions): Promise<UndoResult> {
  context.progress.stage(UNDO_STAGES[0]);
  const undoPlan = new UndoPlan();
  return withTargetContext(context, { throwaway: false }, (context) =>
    withRestores(context, [context.org], () =>
      withTransferCleanUp(context, () => undo({ ...context, undoPlan }, options)),
    ),
  ).finally(() => undoPlan.close());
}

async function undo(context: UndoContext, options: UndoOptions): Promise<UndoResult> {
  const { org, journal, undoPlan, diagnostics, plan, progress, writer } = context;
  const automation = new PauseAutomation(context, options.pauseAutomation);
  if (!journal.job) {
    // A user whose folder was lost with a killed run needs to hear of `restore` first.
    await automation.check({ objects: [], hasWork: false });
    diagnostics.refuseIfAny();
    throw messages.createError('error.noImport', [org.name, plan.dir]);
  }
  await assertOrgIsAllowed(context, options);
  await completeUndoLog(context);
  // The import to undo may have turned out to be the one before, which may have loaded an org into itself.
  await assertOrgIsAllowed(context, options);

  const unansweredIds = journal.undoLog.pendingUpdates.recordIds();
  // Asked before the records are read, so that no update can be saved unseen in between.
  const pendingIds = await recordsWithPendingUpdates(context);
  const { deletion, forcibleCount } = await planUndo(context, { ...options, unansweredIds });
  await planContentRestores(context);
  await findClearedLookups(deletion);
  if (journal.mayHaveDeleted) diagnostics.info(messages.getMessage('note.deletesStay'));
  if (forcibleCount > 0) diagnostics.info(messages.getMessage('note.force', [forcibleCount]));
  noteUnreadableChildren(context, deletion);
  const counts = countsOf(context, 'predicted');
  const objects = counts.filter(({ deleted, restored }) => deleted + restored > 0).map(({ name }) => name);
  await automation.check({ objects, hasWork: objects.length > 0 });
  diagnostics.refuseIfAny();
  if (objects.length > 0) {
    await options.confirm({
      counts,
      forcedCount: context.stage.deletes.totals({ kind: 'forced' }).selected,
      ignoredChildren: [...deletion.uncountedObjects].filter((object) =>
        options.ignoredChildren.some((name) => sameName(name, object)),
      ),
      clearedLookups: deletion.list.clearedLookups(),
    });
  }
  if (options.onKept) options.onKept(await describeKept(context, undoPlan.kept(RECORDS_SHOWN)));

  progress.stage(UNDO_STAGES[1]);
  await automation.run(context, async () => {
    journal.update({ ended: true, hasFailedRows: false });
    await markUndoStarted(context, deletion);
    await restoreValues(context);
    await restoreContents(context);
    // A record whose lookup could not be restored still points at one of the import's, and would be deleted with it.
    if (undoPlan.failures(1).length === 0) await executeDeletion(deletion, writer);
  });

  // What is left stays in the log, for a later undo.
  if (pendingIds.size > 0) diagnostics.warn(messages.getMessage('warning.pendingUpdates', [pendingIds.size]));
  journal.undoLog.forgetUndone(
    (id) => undoPlan.isUnfinished(id) || deletion.list.isLeftToDelete(id) || pendingIds.has(id),
  );
  await deleteUnneededCopies(context);
  return resultOf(context, deletion, automation);
}

function noteUnreadableChildren({ diagnostics }: UndoContext, { unreadableChildren }: Deletion): void {
  const objects = [...unreadableChildren.keys()].sort();
  if (objects.length === 0) return;
  const flags = objects.map((object) => `--ignore-children ${object}`).join(' ');
  diagnostics.info(messages.getMessage('note.unreadableChildren', [objects.join(', '), flags]));
}

async function assertOrgIsAllowed({ org, journal }: UndoContext, { allowedOrgs }: UndoOptions): Promise<void> {
  const refusal = refusalForOrg(await org.identity(), allowedOrgs, journal.job?.intoSource);
  if (refusal) throw refusal;
}

/** An interrupted import has not logged all that it did. This finds out the rest. */
async function completeUndoLog(context: UndoContext): Promise<void> {
  await context.writer.reconcileEarlierRuns();
  await noteNewDocuments(context);
  // A duplicate would pass for someone else's record, and keep its parents from being deleted.
  await refuseLateDuplicates(context);
  await noteChildrenOfInterruptedRun(context);
  context.journal.finalizeUndoLog();
}

function resultOf(context: UndoContext, { list }: Deletion, automation: PauseAutomation): UndoResult {
  const { org, stage, undoPlan } = context;
  const failedRestores = undoPlan.failures(RECORDS_LISTED);
  const failedDeletes = stage.deletes.failures().map(({ object, id, error }) => ({ object, id, error }));
  const result: UndoResult = {
    objects: countsOf(context, 'actual'),
    leftAlone: undoPlan.kept(RECORDS_LISTED),
    failures: [...failedRestores, ...failedDeletes.take(RECORDS_LISTED - failedRestores.length)],
    automation: automation.result,
    apiCalls: org.apiCalls,
  };
  const clearedLookups = list.clearedLookups('deleted');
  if (clearedLookups.length > 0) result.clearedLookups = clearedLookups;
  return result;
}

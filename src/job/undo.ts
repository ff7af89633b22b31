import { deleteUnneededCopies } from '../load/files/replacedFiles.ts';
import { noteNewDocuments } from '../load/files/newDocuments.ts';
import { wrongOrg } from '../load/check/guards.ts';
import { findClearedLookups } from '../load/delete/clearedLookups.ts';
import { executeDeletion } from '../load/delete/execute.ts';
import type { LookupCount } from '../load/model/deletes.ts';
import { refuseLateDuplicates } from '../load/lateDuplicates.ts';
import { withRun } from '../load/run.ts';
import { withRestores } from '../load/target/temporaryChanges.ts';
import { withTransferCleanUp } from './transfer.ts';
import { UndoPlan, type KeptRecord, type UndoFailure } from '../load/store/undo/undoPlan.ts';
import { recordsWithPendingUpdates } from '../undo/pendingUpdates.ts';
import { noteChildrenOfInterruptedRun } from '../load/target/snapshot.ts';
import { markUndoStarted, restoreValues } from '../undo/apply.ts';
import { planContentRestores, restoreContents } from '../undo/fileContents.ts';
import { planUndo } from '../undo/plan.ts';
import type { UndoRun } from '../undo/undoRun.ts';
import { bundle } from '../core/messages.ts';
import type { Context } from '../org/context.ts';

const messages = bundle('subset.undo');

const RECORDS_LISTED = 1000;

export type UndoCounts = { name: string; deleted: number; restored: number; leftAlone: number; failed: number };

export type UndoResult = {
  objects: UndoCounts[];
  /** The first thousand rows that stay, in whole or in part, and why. */
  leftAlone: KeptRecord[];
  failures: UndoFailure[];
  /** Lookups that the deletes emptied, on records that stay. */
  clearedLookups?: LookupCount[];
  apiCalls: number;
};

/** What undo is about to do. `forcedCount` of the records to delete have changed since the import. */
export type UndoPreview = { counts: UndoCounts[]; forcedCount: number; clearedLookups: LookupCount[] };

export type UndoOptions = {
  allowedOrgs: string[];
  /** Also delete the inserted records that have changed since the import. */
  force: boolean;
  /** Throws unless the user agrees. */
  confirm: (preview: UndoPreview) => Promise<void>;
};

export const UNDO_STAGES = [messages.getMessage('stage.check'), messages.getMessage('stage.undo')] as const;

/** Takes back the last import into the org, as far as nobody has built on it since. */
export function undoImport(context: Context, options: UndoOptions): Promise<UndoResult> {
  context.progress.stage(UNDO_STAGES[0]);
  const undoPlan = new UndoPlan();
  return withRun(context, { throwaway: false }, (run) =>
    withRestores(run, [run.org], () => withTransferCleanUp(run, () => undo({ ...run, undoPlan }, options))),
  ).finally(() => undoPlan.close());
}

async function undo(run: UndoRun, options: UndoOptions): Promise<UndoResult> {
  const { org, journal, stage, undoPlan, diagnostics, plan } = run;
  if (!journal.job) throw messages.createError('error.noImport', [org.username, plan.dir]);
  const guard = async (): Promise<void> => {
    const refusal = wrongOrg(await org.identity(), options.allowedOrgs, journal.job?.intoSource);
    if (refusal) throw refusal;
  };
  await guard();
  await run.writer.reconcileEarlierRuns();
  await noteNewDocuments(run);
  // A duplicate would pass for someone else's record, and keep its parents from being deleted.
  await refuseLateDuplicates(run);
  await noteChildrenOfInterruptedRun(run);
  // The job that is undone may turn out to be the one before.
  journal.finalizeUndoLog();
  await guard();
  // Asked before the records are read, so that no update can be saved unseen in between.
  const pendingIds = await recordsWithPendingUpdates(run);
  const { deletion, forcibleCount } = await planUndo(run, options);
  await planContentRestores(run);
  await findClearedLookups(deletion);
  diagnostics.info(messages.getMessage('note.deletesStay'));
  if (forcibleCount > 0) diagnostics.info(messages.getMessage('note.force', [forcibleCount]));
  const predicted = countsOf(run, 'predicted');
  if (predicted.some(({ deleted, restored }) => deleted + restored > 0)) {
    await options.confirm({
      counts: predicted,
      forcedCount: undoPlan.forcedCount,
      clearedLookups: deletion.list.clearedLookups(),
    });
  }

  run.progress.stage(UNDO_STAGES[1]);
  journal.update({ ended: true, hasFailedRows: false });
  await markUndoStarted(run, deletion);
  await restoreValues(run);
  await restoreContents(run);
  const failedRestores = undoPlan.failures(RECORDS_LISTED);
  // A record whose lookup could not be restored still points at one of the import's, and would be deleted with it.
  if (failedRestores.length === 0) await executeDeletion(deletion, run.writer, () => ({ api: plan.api }));

  const isPending = (id: string): boolean => pendingIds.has(id) && journal.undoLog.changeTo(id)?.before !== undefined;
  const pendingCount = [...pendingIds].filter(isPending).length;
  if (pendingCount > 0) diagnostics.warn(messages.getMessage('warning.pendingUpdates', [pendingCount]));
  journal.undoLog.forgetUndone((id) => undoPlan.isUnfinished(id) || deletion.list.isLeftToDelete(id) || isPending(id));
  await deleteUnneededCopies(run);
  const failedDeletes = stage.deletes.failures().map(({ object, id, error }) => ({ object, id, error }));
  const clearedLookups = deletion.list.clearedLookups('deleted');
  return {
    objects: countsOf(run, 'actual'),
    leftAlone: undoPlan.kept(RECORDS_LISTED),
    failures: [...failedRestores, ...failedDeletes.take(RECORDS_LISTED - failedRestores.length)],
    ...(clearedLookups.length > 0 && { clearedLookups }),
    apiCalls: org.apiCalls,
  };
}

function countsOf({ stage: { deletes }, undoPlan }: UndoRun, kind: 'predicted' | 'actual'): UndoCounts[] {
  const byObject = new Map<string, UndoCounts>();
  const countsFor = (name: string): UndoCounts => {
    if (!byObject.has(name)) byObject.set(name, { name, deleted: 0, restored: 0, leftAlone: 0, failed: 0 });
    return byObject.get(name)!;
  };
  for (const scope of ['named', 'cascaded'] as const) {
    for (const { object, selected, deleted, failed } of deletes.totalsByObject([deletes.only().step], scope)) {
      countsFor(object).deleted += kind === 'predicted' ? selected : deleted;
      countsFor(object).failed += failed;
    }
  }
  for (const { object, toRestore, restored, failed, kept } of undoPlan.totalsByObject()) {
    countsFor(object).restored = kind === 'predicted' ? toRestore : restored;
    countsFor(object).failed += failed;
    countsFor(object).leftAlone = kept;
  }
  return [...byObject.keys()].sort().map(countsFor);
}

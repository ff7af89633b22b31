import { bundle } from '../../core/messages.ts';
import type { Entry, ObjectSet } from '../../plan/plan.ts';
import { storageBytes } from '../../schema/rules.ts';
import { deletesOnlyChildren } from '../delete/deleteEntry.ts';
import type { Deletion } from '../delete/deletion.ts';
import { executeDeletion, type DeleteOptions } from '../delete/execute.ts';
import { selectFromTarget } from '../delete/select.ts';
import { saveClearedLookups } from '../match/clearedLookups.ts';
import type { PlannedDelete } from '../model/plannedSteps.ts';
import type { Table } from '../model/table.ts';
import type { CheckContext, WriteContext } from '../target/context.ts';
import type { Forecast, Runner, Step, StepResult } from './step.ts';

const messages = bundle('load');

/** Deletes target records: those that a set clears before its load, or those that it prunes afterwards. */
export class DeleteRecords implements Step {
  readonly id: string;
  readonly set: ObjectSet;
  readonly #planned: PlannedDelete;
  readonly #interruptedStepId?: string;
  /**
   * Whether the step deletes only for `deleteMissing`. It then takes no record that has a row, so it can run after rows
   * have failed, and can be repeated. A resumed job loads the set again, and finds what is missing from the file by then.
   */
  readonly #onlyDeletesMissing: boolean;
  #checked?: Deletion;

  /** If this is the step that was interrupted, it keeps the records that it chose then. */
  constructor(planned: PlannedDelete, interruptedStepId?: string) {
    this.id = `${planned.set.number}:${planned.phase}`;
    this.set = planned.set;
    this.#planned = planned;
    this.#interruptedStepId = interruptedStepId;
    const starting = planned.entries.filter(({ entry }) => !deletesOnlyChildren(entry));
    this.#onlyDeletesMissing = starting.length > 0 && starting.every(({ entry }) => entry.deleteMissing);
  }

  async check(context: CheckContext, earlier: Table[]): Promise<Forecast> {
    const resumed = this.id === this.#interruptedStepId;
    const deletion = await selectFromTarget(context, this.#planned, { resumed, isAfterLoad: false, earlier });
    this.#checked = deletion;
    const freed = deletion.list.counts().reduce((sum, { object, rows }) => sum + rows * storageBytes(object, {}), 0);
    return { deletion, storageBytes: -freed };
  }

  async assertPermitted({ org, writer }: WriteContext): Promise<void> {
    const entry = this.#planned.entries.find(({ entry }) => optionsOf(entry).hard)?.entry;
    const describe = entry && (await org.catalog.describe(entry.object));
    if (describe) await writer.assertMayHardDelete(describe, entry.api);
  }

  async run(context: WriteContext, runner: Runner): Promise<StepResult> {
    const { stage, journal, diagnostics } = context;
    // The plan's deletes may count on the rows that failed, as when it replaces old records with new ones.
    if (stage.totals.hasFailedRows && !this.#onlyDeletesMissing) {
      diagnostics.warn(messages.getMessage('warning.deleteSkipped', [this.set.number]));
      stage.deletes.forgetFrom(this.#planned.position);
      return { changedOrg: false, stop: 'deleteSkipped' };
    }

    const deletion = runner.isForecastStale ? await this.#selectAgain(context, runner) : this.#checked!;
    const changedOrg = deletion.list.size > 0;
    journal.transaction(() => {
      journal.savedDeletes.replace(deletion.list.namedRecords());
      saveClearedLookups(context, this.#planned.position);
      if (changedOrg) {
        journal.undoLog.forgetPreviousImport();
        journal.update({ hasDeleted: true });
      }
      this.#noteProgress(context, { finished: false });
    });
    const options = new Map(this.#planned.entries.map(({ index, entry }) => [index, optionsOf(entry)]));
    const failures = await executeDeletion(deletion, context.writer, (reason) =>
      reason.kind === 'entry' ? options.get(reason.index)! : { api: {} },
    );
    if (failures > 0) return { changedOrg, stop: 'deleteFailed' };
    this.#noteProgress(context, { finished: true });
    return { changedOrg };
  }

  /** A resumed job passes over all that came before the delete that is noted here. */
  #noteProgress({ journal }: WriteContext, { finished }: { finished: boolean }): void {
    if (!this.#onlyDeletesMissing) journal.update({ deleting: { step: this.id, finished } });
  }

  /** Asks the user again only if the step now takes records that the first question did not count. */
  async #selectAgain(context: WriteContext, runner: Runner): Promise<Deletion> {
    const { deletes } = context.stage;
    deletes.forgetFrom(this.#planned.position);
    const options = { resumed: false, isAfterLoad: true, earlier: [] };
    const deletion = await selectFromTarget(context, this.#planned, options);
    await runner.stopIfRefused();
    deletes.confirmInsertedRows();
    if (deletion.list.needsConfirmation) await runner.confirm([deletion]);
    return deletion;
  }
}

const optionsOf = (entry: Entry): DeleteOptions => ({
  api: entry.api,
  hard: entry.hardDelete || entry.operation === 'HardDelete',
  oneByOne: entry.respectOrderByOnDelete,
});

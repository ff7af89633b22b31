import { bundle } from '../../core/messages.ts';
import type { Entry, ObjectSet } from '../../plan/plan.ts';
import { storageBytes } from '../../schema/rules.ts';
import type { Deletion } from '../delete/deletion.ts';
import { executeDeletion, type DeleteOptions } from '../delete/execute.ts';
import { selectFromTarget } from '../delete/select.ts';
import { addFileDeletes } from '../files/fileDeletes.ts';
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
  #checked?: Deletion;

  /** If this is the step that was interrupted, it keeps the records that it chose then. */
  constructor(planned: PlannedDelete, interruptedStepId?: string) {
    this.id = `${planned.set.number}:${planned.phase}`;
    this.set = planned.set;
    this.#planned = planned;
    this.#interruptedStepId = interruptedStepId;
  }

  async check(context: CheckContext, earlier: Table[]): Promise<Forecast> {
    const resumed = this.id === this.#interruptedStepId;
    const deletion = await this.#select(context, resumed, earlier);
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
    if (stage.totals.hasFailedRows) {
      diagnostics.warn(messages.getMessage('warning.deleteSkipped', [this.set.number]));
      stage.deletes.forgetFrom(this.#planned.position);
      return { changedOrg: false, stop: 'deleteSkipped' };
    }

    const deletion = runner.isForecastStale ? await this.#selectAgain(context, runner) : this.#checked!;
    const changedOrg = deletion.list.size > 0;
    journal.transaction(() => {
      journal.savedDeletes.replace(deletion.list.namedRecords());
      if (changedOrg) journal.undoLog.forgetPreviousImport();
      journal.update({ deleting: { step: this.id, finished: false } });
    });
    const options = new Map(this.#planned.entries.map(({ index, entry }) => [index, optionsOf(entry)]));
    const failures = await executeDeletion(deletion, context.writer, (reason) =>
      reason.kind === 'entry' ? options.get(reason.index)! : { api: {} },
    );
    if (failures > 0) return { changedOrg, stop: 'deleteFailed' };
    journal.update({ deleting: { step: this.id, finished: true } });
    return { changedOrg };
  }

  #select(context: CheckContext, resumed = false, earlier: Table[] = []): Promise<Deletion> {
    const addFiles = (deletion: Deletion): Promise<void> => addFileDeletes(context, this.#planned, deletion, resumed);
    return selectFromTarget(context, this.#planned, { resumed, earlier, addFiles });
  }

  /** Asks the user again only if the step now takes records that the first question did not count. */
  async #selectAgain(context: WriteContext, runner: Runner): Promise<Deletion> {
    const { deletes } = context.stage;
    deletes.forgetFrom(this.#planned.position);
    const deletion = await this.#select(context);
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

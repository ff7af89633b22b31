import { bundle } from '../../core/messages.ts';
import type { OrgClient } from '../../org/client.ts';
import { executeDeletion } from '../delete/execute.ts';
import { refuseIfBlocked } from '../delete/explore.ts';
import { selectFromSource } from '../delete/source.ts';
import type { CheckContext, WriteContext } from '../target/context.ts';
import type { Forecast, Runner, Step, StepResult } from './step.ts';

const messages = bundle('load.delete');

/** Deletes the exported records from the source org. It is the last step, and runs only if no row has failed. */
export class DeleteSource implements Step {
  readonly id = 'deleteSource';
  readonly #source: OrgClient;

  constructor(source: OrgClient) {
    this.#source = source;
  }

  async check(context: CheckContext): Promise<Forecast> {
    const deletion = await selectFromSource(context, this.#source);
    refuseIfBlocked(deletion, messages.getMessage('sourcePlace'), 'DeleteSource');
    return { deletion, storageBytes: 0 };
  }

  async run(context: WriteContext, runner: Runner): Promise<StepResult> {
    const { stage, journal, writer } = context;
    if (stage.totals.hasFailedRows) return { changedOrg: false };
    // The source may have changed since the check, so the records are selected again.
    stage.sourceDeletes.markConfirmed();
    const deletion = await selectFromSource(context, this.#source);
    if (deletion.list.needsConfirmation) await runner.confirm([deletion]);
    if (deletion.list.size > 0) journal.update({ hasDeleted: true });
    await executeDeletion(deletion, writer.forOrg(this.#source));
    return { changedOrg: false };
  }
}

import type { OrgClient } from '../../org/client.ts';
import { checkSourceDeletion, deleteFromSource } from '../delete/source.ts';
import type { Run, WriteContext } from '../run.ts';
import type { Forecast, Runner, Step, StepResult } from './step.ts';

/** Deletes the exported records from the source org. It is the last step, and runs only if no row has failed. */
export class DeleteSource implements Step {
  readonly id = 'deleteSource';
  readonly #source: OrgClient;

  constructor(source: OrgClient) {
    this.#source = source;
  }

  async check(context: Run): Promise<Forecast> {
    return { deletion: await checkSourceDeletion(context, this.#source), storageBytes: 0 };
  }

  async run(context: WriteContext, runner: Runner): Promise<StepResult> {
    if (!context.stage.totals.hasFailedRows) await deleteFromSource(context, this.#source, runner.confirm);
    return { changedOrg: false };
  }
}

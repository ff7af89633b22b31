import type { ObjectSet } from '../../plan/plan.ts';
import { checkFiles, loadFiles } from '../files/load.ts';
import type { Run, WriteContext } from '../run.ts';
import type { Forecast, Step, StepResult } from './step.ts';

/** Loads the files, attachments and notes of one set, once their parents are in the org. */
export class LoadFiles implements Step {
  readonly id: string;
  readonly set: ObjectSet;

  constructor(set: ObjectSet) {
    this.id = `${set.number}:files`;
    this.set = set;
  }

  async check(context: Run): Promise<Forecast> {
    return { storageBytes: await checkFiles(context, this.set) };
  }

  async run(context: WriteContext): Promise<StepResult> {
    return { changedOrg: await loadFiles(context, this.set) };
  }
}

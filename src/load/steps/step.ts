import type { ObjectSet } from '../../plan/plan.ts';
import type { Deletion } from '../delete/deletion.ts';
import type { Table } from '../model/table.ts';
import type { CheckContext, WriteContext } from '../target/context.ts';

/** One part of an import. Every step is checked before the first one runs. */
export interface Step {
  /** Such as `2:clear`. The journal stores it, so it must stay the same from release to release. */
  readonly id: string;
  /** The set that the step belongs to. Absent for a step of the whole job. */
  readonly set?: ObjectSet;

  /**
   * Predicts the step's work, and reports its problems to the diagnostics. `earlierTables` are those that the steps
   * before it will have loaded.
   */
  check(context: CheckContext, earlierTables: Table[]): Promise<Forecast>;

  /** Throws if the user lacks a permission that only a write can test. It is called before any step runs. */
  assertPermitted?(context: WriteContext): Promise<void>;

  run(context: WriteContext, runner: Runner): Promise<StepResult>;
}

export type Forecast = {
  /** The data storage that the step takes, or frees if negative. */
  storageBytes: number;
  /** The tables that the step matches and loads. */
  tables?: Table[];
  /** The records that the step deletes. The user confirms them before any step runs. */
  deletion?: Deletion;
};

/** What a running step can ask of the job. */
export type Runner = {
  /** Whether an earlier step has changed the org, so that the step must work out again what its check predicted. */
  isForecastStale: boolean;
  /** Throws unless the user agrees to these deletes. */
  confirm: (deletions: Deletion[]) => Promise<void>;
  /** Ends the job with an error if working the step out again has found a problem. */
  stopIfRefused: () => Promise<void>;
};

export type StepResult = {
  changedOrg: boolean;
  /** Why the steps after this one must not run. */
  stop?: 'deleteFailed' | 'deleteSkipped';
};

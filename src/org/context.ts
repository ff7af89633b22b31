import type { Diagnostics } from '../core/diagnostics.ts';
import type { OrgClient } from './client.ts';
import type { Plan } from '../plan/plan.ts';

/** Where a job says how far it has come. */
export type Progress = {
  /** Moves on to one of the stages that the command declared. */
  stage(name: string): void;
  /** Replaces the line that says what is happening within the stage. Cheap enough to call for every page. */
  detail(text: string): void;
};

/** What every step of one run shares. */
export type Context = {
  readonly plan: Plan;
  readonly org: OrgClient;
  readonly diagnostics: Diagnostics;
  readonly progress: Progress;
  /** On Ctrl-C the process waits for `cleanUp` before it exits, and shows its error. A second Ctrl-C exits at once. */
  readonly onInterrupt: (cleanUp: () => Promise<void>) => void;
};

import { rmSync } from 'node:fs';
import { join, relative } from 'node:path';
import { exportSubset } from '../job/export.ts';
import type { OrgClient } from '../org/client.ts';
import type { Run } from './run.ts';

/** For an org-to-org import: exports into `.subset/`, runs `work` on those files, and leaves none behind. */
export async function withTransfer<T>(
  run: Run,
  source: OrgClient,
  restart: boolean,
  work: (run: Run) => Promise<T>,
): Promise<T> {
  const { plan, state, progress } = run;
  const into = state.path('transfer');
  try {
    rmSync(into, { recursive: true, force: true });
    const withinStage = {
      stage: (name: string) => progress.detail(name),
      detail: (text: string) => progress.detail(text),
    };
    await exportSubset({ ...run, org: source, progress: withinStage }, state, { into, restart });
    const sets = plan.sets.map((set) => ({ ...set, folder: join(into, relative(plan.dir, set.folder)) }));
    return await work({ ...run, plan: { ...plan, sets } });
  } finally {
    rmSync(into, { recursive: true, force: true });
  }
}

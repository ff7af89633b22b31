import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { exportSubset } from './export.ts';
import type { OrgClient } from '../org/client.ts';
import { fingerprintOf, isUnfinished } from '../load/resume.ts';
import type { Run } from '../load/run.ts';

/** Names the job that the files beside it were exported for. It is written last, and removed first. */
const LABEL = 'job';

/**
 * For an org-to-org import: exports into `.subset/` and runs `work` on those files. An interrupted job goes on with the
 * files that it began with, whatever has become of the source since.
 */
export async function withTransfer<T>(
  run: Run,
  source: OrgClient,
  restart: boolean,
  work: (run: Run) => Promise<T>,
): Promise<T> {
  const { plan, state, progress } = run;
  const into = await folderOf(run);
  const fingerprint = fingerprintOf(run, (await source.identity()).id);
  if (restart || !isUnfinished(run, fingerprint) || labelOf(into) !== fingerprint) {
    remove(into);
    const withinStage = {
      stage: (name: string) => progress.detail(name),
      detail: (text: string) => progress.detail(text),
    };
    await exportSubset({ ...run, org: source, progress: withinStage }, state, { into, restart });
    mkdirSync(into, { recursive: true });
    writeFileSync(join(into, LABEL), fingerprint);
  }
  const sets = plan.sets.map((set) => ({ ...set, folder: join(into, relative(plan.dir, set.folder)) }));
  return work({ ...run, plan: { ...plan, sets } });
}

/** Removes the files of an org-to-org import, unless their job can still be resumed. */
export async function clearTransfer(run: Run): Promise<void> {
  const folder = await folderOf(run);
  if (!isUnfinished(run, labelOf(folder))) remove(folder);
}

const folderOf = async ({ state, org }: Run): Promise<string> => state.path(`transfer-${(await org.identity()).id}`);

const labelOf = (folder: string): string =>
  existsSync(join(folder, LABEL)) ? readFileSync(join(folder, LABEL), 'utf8') : '';

function remove(folder: string): void {
  rmSync(join(folder, LABEL), { force: true });
  rmSync(folder, { recursive: true, force: true });
}

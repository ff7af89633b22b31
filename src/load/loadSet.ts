import { checkKeys, checkLinks } from './check/links.ts';
import { checkValues } from './check/values.ts';
import { decide, tableOrder, type Dependency } from './decide.ts';
import { matchTables } from './match/index.ts';
import { markUnusable } from './match/owners.ts';
import type { Earlier } from './match/foresight.ts';
import { skipOrphans, unmatchFailedParents } from './orphans.ts';
import { readBaselines } from './target/recover/baseline.ts';
import type { Run } from './run.ts';
import type { Baseline } from './store/journal/pendingWrites.ts';
import type { LoadStep } from './steps.ts';
import { isWritten, type Table } from './model/table.ts';
import { finishRows } from './write/finish.ts';
import { reopenRows } from './write/reopen.ts';
import { Scheduler } from './write/scheduler.ts';
import { settleSpareRows } from './write/spare.ts';
import { writeAroundSync } from './write/sync.ts';

/** A set's rows, matched and checked. `bytes` is the storage that its new rows take. */
export type PreparedSet = {
  tables: Table[];
  dependencies: Dependency[];
  bytes: number;
  baselines: Map<string, Baseline>;
};

/** Matches and checks a staged set. `earlier` are the sets that have not run yet, whose rows it counts on. */
export async function prepareSet(run: Run, { set, number }: LoadStep, earlier?: Earlier): Promise<PreparedSet> {
  const tables = run.stage.tablesOf(set);
  // Asked for together, the two share their API calls.
  const [baselines] = await Promise.all([
    readBaselines(run, tables),
    matchTables(run, tables, { goneBefore: number, earlier }),
  ]);
  unmatchFailedParents(run, tables);
  await markUnusable(run, tables);
  const dependencies = decide(run, tables);
  skipOrphans(run, tables);
  let bytes = 0;
  for (const table of tables) {
    checkKeys(run, table);
    checkLinks(run, table);
    bytes += checkValues(run, table);
  }
  return { tables, dependencies, bytes, baselines };
}

export async function loadSet(run: Run, { tables, dependencies, baselines }: PreparedSet): Promise<void> {
  const written = tables.filter(isWritten);
  for (const table of written) rememberMatches(run, table);
  for (const [object, baseline] of baselines) run.journal.pendingWrites.saveBaseline(object, baseline);
  await reopenRows(run, written);
  await writeAroundSync(run, written, () => new Scheduler(run, tables, dependencies));
  for (const table of written) await settleSpareRows(run, table);
  const order = tableOrder(run.stage, dependencies);
  await finishRows(
    run,
    written.toSorted((a, b) => order[a.id]! - order[b.id]!),
  );
}

function rememberMatches({ stage, journal }: Run, { id, describe }: Table): void {
  const matched =
    'SELECT n, identity, target, later FROM rows WHERE tableId = ? AND target IS NOT NULL AND NOT filtered';
  for (const page of stage.db.pages<{ n: number; identity: string; target: string; later: string | null }>(
    matched,
    id,
  )) {
    journal.db.transaction(() => {
      for (const { identity, target, later } of page)
        journal.remember(describe.name, identity, target, later?.split(',') ?? []);
    });
  }
}

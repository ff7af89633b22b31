import { bundle } from '../core/messages.ts';
import { failedCounterparts } from './match/failedCounterparts.ts';
import type { Run } from './run.ts';
import { idsOf, type Stage } from './store/stage.ts';
import { isWritten, type Table } from './model/table.ts';

const messages = bundle('load.write');

const KEPT_OUT = 'target IS NULL AND error IS NOT NULL';

const failingBefore = (stage: Stage, tables: Table[]): Table[] =>
  stage.tables.filter((table) => table.set.number < (tables[0]?.set.number ?? 0) && stage.count(table, KEPT_OUT) > 0);

/** A parent that an earlier set failed to load is not in the target, whichever namesake its key has found there. */
export function unmatchFailedParents({ stage }: Run, tables: Table[]): void {
  const failing = failingBefore(stage, tables);
  for (const { id, describe } of tables.filter(({ operation }) => operation === 'Readonly')) {
    const own = (among: Table[]): string => idsOf(among.filter((table) => table.describe === describe));
    if (!failing.some((table) => table.describe === describe)) continue;
    stage.db.run(
      `UPDATE rows SET target = NULL, ambiguous = NULL WHERE tableId = ?1
         AND identity IN (SELECT identity FROM rows WHERE tableId IN ${own(failing)} AND ${KEPT_OUT}
           EXCEPT SELECT identity FROM rows WHERE tableId IN ${own(stage.tables.filter(isWritten))} AND tableId < ?1 AND target IS NOT NULL)`,
      id,
    );
  }
}

/** Skips the rows of a set whose parent an earlier set failed to load, and so on down. */
export function skipOrphans({ stage }: Run, tables: Table[]): void {
  const { db } = stage;
  const failing = failingBefore(stage, tables);
  const written = tables.filter(isWritten);
  const updating = written.filter(({ operation }) => operation !== 'Insert');
  const skipChildren = `UPDATE rows SET outcome = 'skipped', error = ?, action = iif(target IS NULL, 'none', 'keep')
    WHERE n IN (SELECT child FROM links WHERE parent = ?) AND +tableId IN ${idsOf(written)} AND error IS NULL AND NOT filtered
      AND (action IN ('insert', 'adopt') OR target IS NOT NULL AND +tableId IN ${idsOf(updating)})
    RETURNING n, target`;
  for (const table of tables) {
    for (const [{ n, action }, failed] of failedCounterparts(stage, table, failing)) {
      if (action !== 'none') continue;
      const { error } = db.get<{ error: string }>('SELECT error FROM rows WHERE n = ?', failed.n)!;
      // A row that was itself skipped names the parent at fault already.
      const cause =
        failed.outcome === 'failed' ? messages.getMessage('parentFailed', [table.describe.name, error]) : error;
      for (const absent = [n]; absent.length > 0;) {
        const skipped = db.all<{ n: number; target: string | null }>(skipChildren, cause, absent.pop()!);
        for (const child of skipped) if (!child.target) absent.push(child.n);
      }
    }
  }
}

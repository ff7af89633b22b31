import type { Run } from '../run.ts';
import { idsOf } from '../store/stage.ts';
import type { Table } from '../model/table.ts';
import { finishFields } from './finish.ts';
import type { Scheduler } from './scheduler.ts';

/** The number of a staged row that stands for the sync, and belongs to no table. */
const GATE = 0;

/**
 * Writes the set. Starting a sync replaces an opportunity's lines with copies of its quote's, so those lines, and
 * whatever points at them, wait until everything else is written and the sync is on.
 */
export async function writeAroundSync(run: Run, tables: Table[], schedule: () => Scheduler): Promise<void> {
  const { db } = run.stage;
  const copied = tables.filter(({ rule }) => rule.madeByOrg?.bySync);
  const gated = db.run(
    `INSERT INTO links (child, field, kind, parent) SELECT n, 'sync', 'sync', ? FROM rows WHERE tableId IN ${idsOf(copied)} AND action = 'adopt'`,
    GATE,
  );
  if (gated === 0) return schedule().writeAll();
  db.run("INSERT INTO rows (n, action) VALUES (?, 'adopt')", GATE);
  const scheduler = schedule();
  await scheduler.writeAll();
  for (const table of tables.filter(({ rule }) => rule.syncedBy))
    await finishFields(run, table, (field) => field === table.rule.syncedBy);
  scheduler.open(GATE);
  db.exec(`DELETE FROM links WHERE parent = ${GATE}; DELETE FROM rows WHERE n = ${GATE}`);
  await scheduler.writeAll();
}

import { ruleOf } from '../schema/rules.ts';
import type { Row } from '../core/row.ts';
import type { WriteResult } from '../org/writer.ts';
import { valuesIn, type Change } from '../load/store/undoLog.ts';
import type { Run } from '../load/run.ts';
import { deliver, restSize } from '../load/target/deliver.ts';
import { NO_STAMP } from '../load/target/snapshot.ts';

type Restore = { n: number; object: string; id: string; record: string };

/** From here on the doomed rows change as their neighbours go, which a resumed undo must not take for someone's edit. */
export function waiveChecks({ stage, journal }: Run): void {
  const list = stage.deletes.only();
  journal.db.transaction(() => {
    for (const id of list
      .objects('all')
      .values()
      .flatMap((object) => list.ids(object, 'all'))) {
      journal.db.run("UPDATE changes SET after = '{}', stamp = ? WHERE id = ?", NO_STAMP, id);
    }
  });
}

export async function restoreValues(run: Run): Promise<void> {
  for (const page of run.stage.db.pages<Restore>('SELECT * FROM restores')) {
    for (const [object, restores] of Map.groupBy(page, (one) => one.object)) await restore(run, object, restores);
  }
}

async function restore({ stage, org, plan }: Run, object: string, restores: Restore[]): Promise<void> {
  const describe = (await org.catalog.describe(object))!;
  const size = restSize(plan.api);
  const send = (rows: Row[]): Promise<WriteResult[]> => org.write.update(describe, rows, { ...plan, allOrNone: false });
  const rows = restores.map(({ id, record }): Row => ({ Id: id, ...valuesIn(record) }));
  if (ruleOf(object).activation) {
    // An activation is taken back by Status alone. If that fails, so does the whole record, which is reported.
    const statuses = rows.flatMap(({ Id, Status }): Row[] => (Status ? [{ Id: Id!, Status }] : []));
    await deliver({ size, send, done: () => {} }, statuses);
  }
  const done = (results: Array<[Row, WriteResult]>): void => {
    for (const [{ Id }, { error }] of results) {
      const failure = error ? `${error.code}: ${error.message}` : null;
      stage.db.run('UPDATE restores SET done = ?, error = ? WHERE id = ?', Number(!error), failure, Id!);
    }
  };
  await deliver({ size, send, done }, rows);
}

/** Drops from the log what has been taken back. Rows that stayed remain, for a later undo. */
export function forgetUndone({ stage, journal }: Run): void {
  const list = stage.deletes.only();
  const unfinished = 'SELECT 1 FROM kept WHERE id = ?1 UNION ALL SELECT 1 FROM restores WHERE id = ?1 AND NOT done';
  const stays = (id: string): boolean => stage.db.get(unfinished, id) !== undefined || list.isLeftToDelete(id);
  for (const page of journal.db.pages<Change>('SELECT n, id FROM changes')) {
    journal.db.transaction(() => {
      for (const { n, id } of page) if (!stays(id)) journal.db.run('DELETE FROM changes WHERE n = ?', n);
    });
  }
}

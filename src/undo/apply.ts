import type { Row } from '../core/row.ts';
import type { Deletion } from '../load/delete/deletion.ts';
import { deliver, restSize } from '../load/target/deliver.ts';
import { saveFingerprints } from '../load/target/fingerprints.ts';
import type { WriteResult } from '../org/writer.ts';
import { ruleOf } from '../schema/rules.ts';
import type { UndoRun } from './undoRun.ts';

/**
 * Deleting a child can save its parent again, by a roll-up. If this undo stops part way, the next one tells that from
 * someone's edit by the fingerprint that the parent has now.
 */
export async function markUndoStarted(run: UndoRun, { list }: Deletion): Promise<void> {
  await Promise.all(
    list.objects('parents').map((object) => saveFingerprints(run, object, list.ids(object, 'parents'))),
  );
}

export async function restoreValues({ undoPlan, org, plan }: UndoRun): Promise<void> {
  for (const { object, restores } of undoPlan.restores()) {
    const describe = (await org.catalog.describe(object))!;
    const size = restSize(plan.api);
    const send = (rows: Row[]): Promise<WriteResult[]> =>
      org.write.update(describe, rows, { ...plan, allOrNone: false });
    const records = restores.map(({ id, values }): Row => ({ Id: id, ...values }));
    if (ruleOf(object).activation) {
      // An activation is taken back by Status alone. If that fails, so does the whole record, which is reported.
      const statuses = records.flatMap(({ Id, Status }): Row[] => (Status ? [{ Id: Id!, Status }] : []));
      await deliver({ size, send, done: () => {} }, statuses);
    }
    const done = (results: Array<[Row, WriteResult]>): void => {
      for (const [{ Id }, { error }] of results) {
        if (error) undoPlan.markRestoreFailed(Id!, `${error.code}: ${error.message}`);
        else undoPlan.markRestored(Id!);
      }
    };
    await deliver({ size, send, done }, records);
  }
}

// Undo's writes, apart from its deletes and the bytes of files.
import type { Deletion } from '../load/delete/deletion.ts';
import { saveFingerprints } from '../load/target/fingerprints.ts';
import type { Update } from '../load/target/writer.ts';
import { errorText } from '../org/writer.ts';
import { ruleOf } from '../schema/rules.ts';
import type { UndoContext } from './context.ts';

/**
 * Deleting a child can save its parent again, by a roll-up, and an order is saved as a draft before its delete. If this
 * undo stops part way, the next one tells that from someone's edit by the fingerprint that the record has now.
 */
export async function markUndoStarted(context: UndoContext, { list }: Deletion): Promise<void> {
  const idsOf = (object: string): Iterable<string> => list.ids(object, ruleOf(object).activation ? 'named' : 'parents');
  await Promise.all(list.objects('named').map((object) => saveFingerprints(context, object, idsOf(object))));
}

export async function restoreValues({ undoPlan, org, plan, writer }: UndoContext): Promise<void> {
  for (const { object, restores } of undoPlan.restores()) {
    const describe = (await org.catalog.describe(object))!;
    const updates = restores.map(({ id, values }): Update => ({ id, record: values }));
    if (ruleOf(object).activation) {
      // An activation is taken back by Status alone. If that fails, so does the whole record, which is reported.
      const statuses = updates.flatMap(({ id, record: { Status } }) => (Status ? { id, record: { Status } } : []));
      await writer.updater(describe, plan.api, () => {}).send(statuses);
    }
    const updater = writer.updater(describe, plan.api, (results) => {
      for (const [{ id }, { error }] of results) {
        if (error) undoPlan.markRestoreFailed(id, errorText(error));
        else undoPlan.markRestored(id);
      }
    });
    await updater.send(updates);
  }
}

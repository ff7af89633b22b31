import { findLateDuplicates } from '../load/target/recover/lateDuplicates.ts';
import type { CheckContext } from '../load/target/context.ts';
import { copiesFiles } from '../plan/files.ts';
import type { Report } from '../load/model/difference.ts';

/** Reports the records that an insert with no response created after its rows had been sent again. */
export async function reportLateDuplicates(context: CheckContext, report: Report): Promise<void> {
  for (const { object, id, duplicateOf, line, name } of await findLateDuplicates(context)) {
    const table = context.stage.tables.find(({ entry, describe }) => entry && describe.name === object);
    const set = table?.set ?? context.plan.sets.find(copiesFiles);
    report({ set: set?.number ?? 1, object, kind: 'duplicate', row: name, line, targetId: id, duplicateOf });
  }
}

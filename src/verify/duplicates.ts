import { findLateDuplicates } from '../load/lateDuplicates.ts';
import type { Run } from '../load/run.ts';
import { copiesFiles } from '../plan/files.ts';
import type { Report } from '../load/model/difference.ts';

/** Reports the records that an insert with no response created after its rows had been sent again. */
export async function reportLateDuplicates(run: Run, report: Report): Promise<void> {
  for (const { object, id, duplicateOf, line, name } of await findLateDuplicates(run)) {
    const table = run.stage.tables.find(({ entry, describe }) => entry && describe.name === object);
    const set = table?.set ?? run.plan.sets.find(copiesFiles);
    report({ set: set?.number ?? 1, object, kind: 'duplicate', row: name, line, targetId: id, duplicateOf });
  }
}

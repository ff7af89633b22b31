import type { ObjectResult } from '../results/counts.ts';
import type { Run } from '../run.ts';
import type { Outcome } from '../store/stage.ts';
import type { Difference } from '../../verify/difference.ts';
import type { ObjectSet } from '../../plan/plan.ts';
import { copiesFiles, FILE_KINDS, operationOnFiles } from '../../plan/files.ts';
import { openItems } from './items.ts';
import { surveyAndMatch } from './load.ts';
import { changedValues } from './match.ts';
import { stageItems } from './stage.ts';
import { foundById } from './survey.ts';
import { openFileTables } from './tables.ts';

/** The counts of a set's files: those foreseen, or, once `ran`, those that came about. */
export function fileResults(run: Run, set: ObjectSet, ran: boolean): ObjectResult[] {
  const operation = set.entries.map(operationOnFiles).find(Boolean);
  if (!operation) return [];
  const { db } = run.stage;
  openFileTables(run);
  return FILE_KINDS.map(({ object, whole }) => {
    const count = (outcome: Outcome): number =>
      db.number(
        "SELECT count(*) FROM fileItems f JOIN rows r ON r.n = f.n WHERE f.setNumber = ? AND f.object = ? AND iif(? AND NOT f.done, 'skipped', r.outcome) = ?",
        ...[set.number, object, Number(ran), outcome],
      );
    const [inserted, updated, unchanged] = [count('inserted'), count('updated'), count('unchanged')];
    const [skipped, failed] = [count('skipped'), count('failed')];
    const totals = run.stage.deletes.totals({ kind: 'files', set: set.number }, whole);
    const deleted = ran ? totals.deleted : totals.selected;
    const read = inserted + updated + unchanged + skipped + failed;
    return { name: object, operation, read, inserted, updated, unchanged, deleted, skipped, failed };
  });
}

/** Compares a set's files with the org once its rows are matched, and returns how many of each kind it read. */
export async function verifyFiles(
  run: Run,
  set: ObjectSet,
  report: (difference: Difference) => void,
): Promise<Array<{ name: string; read: number }>> {
  if (!copiesFiles(set)) return [];
  openFileTables(run);
  await stageItems(run, set);
  run.diagnostics.refuseIfAny();
  await surveyAndMatch(run, set, false);
  for (const kind of FILE_KINDS) {
    const describe = await run.org.catalog.describe(kind.object);
    for (const item of openItems(run, set, kind).flatMap((page) => page)) {
      const about = { set: set.number, object: kind.object, row: item.data[kind.name] ?? '', line: item.line };
      const found = foundById(run, item.target);
      if (!found && item.action === 'insert') report({ ...about, kind: 'missing' });
      if (!found || !describe) continue;
      const differs = { ...about, kind: 'value', targetId: found.id } as const;
      if (kind.bytes && found.checksum !== item.checksum) {
        report({
          ...differs,
          field: kind.bytes.field,
          expected: `MD5 ${item.checksum}`,
          actual: found.checksum && `MD5 ${found.checksum}`,
        });
      }
      for (const [field, expected] of Object.entries(changedValues(item, describe, found))) {
        report({ ...differs, field, expected, actual: found.data[field] });
      }
    }
  }
  return fileResults(run, set, false).map(({ name, read }) => ({ name, read }));
}

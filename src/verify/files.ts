import { fileTablesOf, matchOf, parentRowsOf, type FileTable } from '../load/files/fileTables.ts';
import { changedValues, matchFiles } from '../load/files/matchFiles.ts';
import { stageFileRows } from '../load/files/stageFiles.ts';
import type { CheckContext } from '../load/target/context.ts';
import type { ObjectSet } from '../plan/plan.ts';
import type { Report } from './differences.ts';

/** Compares a set's files, links, attachments and notes with the org, once the set's own rows are matched. */
export async function compareFiles(context: CheckContext, set: ObjectSet, report: Report): Promise<void> {
  await stageFileRows(context, set);
  context.diagnostics.refuseIfAny();
  await matchFiles(context, set);
  for (const table of fileTablesOf(context.stage, set)) compareTable(context, table, report);
}

function compareTable({ stage }: CheckContext, table: FileTable, report: Report): void {
  const { fileKind, set, describe } = table;
  for (const row of stage.staged.unfiltered(table)) {
    const where = { set: set.number, object: describe.name, row: row.data[fileKind.name] ?? '', line: row.line };
    const match = matchOf(stage, table, row);
    if (!match) {
      // A record that is missing is reported by itself, without its files.
      const hasRecord = parentRowsOf(stage, table, row).some(({ target }) => target);
      if (row.action === 'insert' && hasRecord) report({ ...where, kind: 'missing' });
      continue;
    }
    const differs = { ...where, kind: 'value', targetId: match.id } as const;
    const { checksum } = stage.files.contentOf(row.n);
    if (fileKind.bytes && match.checksum !== checksum) {
      const actual = match.checksum && `MD5 ${match.checksum}`;
      report({ ...differs, field: fileKind.bytes.field, expected: `MD5 ${checksum}`, actual });
    }
    for (const [field, expected] of Object.entries(changedValues(table, row, match))) {
      report({ ...differs, field, expected, actual: match.record[field] });
    }
  }
}

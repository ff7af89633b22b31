import { matchOf, parentRowsOf, type FileTable } from '../load/files/fileTables.ts';
import { changedValues } from '../load/files/matchFiles.ts';
import type { Report } from '../load/model/difference.ts';
import type { CheckContext } from '../load/run.ts';

/** Compares matched files, links, attachments or notes with the org. Bytes are compared by their checksums. */
export function compareFiles({ stage }: CheckContext, table: FileTable, report: Report): void {
  const { fileKind, set, describe } = table;
  for (const row of stage.files.of(table)) {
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

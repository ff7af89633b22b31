import type { Diagnostics } from '../core/diagnostics.ts';
import { bundle } from '../core/messages.ts';
import { parentOf } from './parents.ts';
import { needsId, shownKey, type SetRows } from './sheets.ts';

const messages = bundle('exportFolder');

/** For files without ids: a parent whose key is empty or repeated could not be found again, so that is a problem. */
export function checkKeysTellParentsApart({ store, parents }: SetRows, diagnostics: Diagnostics): void {
  const { db } = store;
  db.exec(
    'DROP TABLE IF EXISTS parent_keys; CREATE TABLE parent_keys (id TEXT PRIMARY KEY, object TEXT, key TEXT) WITHOUT ROWID',
  );
  db.transaction(() => {
    for (const parent of parents.all) {
      const parts = shownKey(parent, true);
      for (const rows of [parent.table ? store.rows(parent.table) : [], parents.outsideRows(parent)]) {
        for (const row of rows) {
          const key = parts.flatMap((part) => row[part] ?? []).join(';');
          db.run('INSERT OR IGNORE INTO parent_keys VALUES (?, ?, ?)', row.Id ?? '', parent.describe.name, key);
        }
      }
    }
    db.exec(`DELETE FROM parent_keys WHERE key != '' AND (object, key) IN
      (SELECT object, key FROM parent_keys GROUP BY object, key HAVING count(*) = 1)`);
  });
  for (const reference of parents.references.filter((candidate) => !needsId(store, candidate))) {
    const { table, field } = reference;
    const { rows = 0, id = '' } =
      db.get<{ rows: number; id: string }>(
        `SELECT count(*) AS rows, min(r."${field.name}") AS id FROM ${store.held(table)} AND r."${field.name}" IN (SELECT id FROM parent_keys)`,
      ) ?? {};
    const parent = rows > 0 && parentOf(reference, id);
    if (!parent) continue;
    const tokens = [rows, `${table.name}.${field.name}`, parent.describe.name, parent.key.join(';'), id];
    diagnostics.error(messages.createError('error.keysNotDistinct', tokens, [parent.describe.name]));
  }
}

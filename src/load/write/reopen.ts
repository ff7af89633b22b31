import type { Run } from '../run.ts';
import { idsOf } from '../store/stage.ts';
import type { Table } from '../model/table.ts';
import { itemOf, type Item } from './send.ts';

/** An activated order or an inactive price takes no new lines, so it is opened for them, and closed again with the held fields. */
export async function reopenRows(run: Run, tables: Table[]): Promise<void> {
  const { stage, journal } = run;
  for (const table of tables) {
    for (const { field, initial, unless, reopenFor = [] } of table.holds) {
      const lines = tables.filter(({ describe }) => reopenFor.includes(describe.name));
      if (lines.length === 0) continue;
      const gainsLines = `r.target IS NOT NULL AND NOT r.filtered AND EXISTS (SELECT 1 FROM links JOIN rows c ON c.n = child
        WHERE parent = r.n AND c.tableId IN ${idsOf(lines)} AND c.action IN ('insert', 'adopt'))`;
      // A row that stays closed fails its lines, and is reported then.
      const updater = run.writer.updater<Item>(table.describe, table.entry?.api ?? {}, (results) => {
        for (const [{ n, id, current, later }, { error }] of results) {
          if (error) continue;
          stage.db.run('UPDATE rows SET later = ? WHERE n = ?', later.join(), n);
          const now = JSON.stringify({ ...current, [field]: initial });
          stage.db.run('UPDATE found SET data = ? WHERE tableId = ? AND id = ?', now, table.id, id);
        }
      });
      for (const page of stage.pages(table, gainsLines)) {
        const items = page
          .filter(({ current }) => !unless.includes(String(current?.[field])))
          .map((row) => itemOf(row, { record: { [field]: initial }, later: [...new Set([...row.later, field])] }));
        // Noted first, so that a killed run still closes them.
        journal.transaction(() => {
          for (const { id, identity, later } of items) journal.idMap.set(table.describe.name, identity, id, later);
        });
        await updater.send(items);
      }
    }
  }
}

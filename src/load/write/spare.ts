import { bundle } from '../../core/messages.ts';
import { quote } from '../../org/soql.ts';
import type { Row } from '../../core/row.ts';
import type { WriteResult } from '../../org/writer.ts';
import type { Run } from '../run.ts';
import { inserts, type Table } from '../model/table.ts';

const messages = bundle('load.write');

type Parent = { n: number; target: string; listed: number };

/**
 * Deals with the rows that the org has made for a new parent beyond those that the file gives it. Where the file gives
 * some, the others are deleted, as an occurrence is that someone had deleted from its series. Where it gives none,
 * they stay, and count as the import's.
 */
export async function settleSpareRows(run: Run, table: Table): Promise<void> {
  const { stage, org, journal, diagnostics } = run;
  const { madeByOrg } = table.rule;
  const [lookup] = madeByOrg?.spare ?? [];
  if (!madeByOrg?.dropSpare || !lookup || !table.entry || !inserts(table)) return;
  const object = table.describe.name;
  const parents = stage.db.pages<Parent>(
    `SELECT p.n, p.target, true AS listed FROM rows r JOIN links l ON l.child = r.n AND l.field = ?1 JOIN rows p ON p.n = l.parent
     WHERE r.tableId = ?2 AND p.target IS NOT NULL GROUP BY p.n HAVING min(r.error IS NULL)
     UNION ALL SELECT n, target, false FROM rows p JOIN content c USING (n)
     WHERE tableId = ?2 AND target IS NOT NULL AND c.data ->> ?3 = 'true' AND NOT EXISTS (SELECT 1 FROM links WHERE parent = p.n AND field = ?1)`,
    lookup,
    table.id,
    madeByOrg.series ?? null,
  );
  const isSpare = (row: Row): boolean =>
    madeByOrg.when({ row, parent: () => undefined }) &&
    !stage.db.get('SELECT 1 FROM rows WHERE target = ?', row.Id!) &&
    !run.journal.undoLog.wasInserted(row.Id!);
  let refused = 0;
  const done = (results: Array<[string, WriteResult]>): void => {
    refused += results.filter(([, { error }]) => error).length;
  };
  for (const page of parents) {
    const listed = new Map(
      page.filter(({ target }) => run.journal.undoLog.wasInserted(target)).map((parent) => [parent.target, parent.listed]),
    );
    const unwanted: string[] = [];
    await org.read.eachIn(
      { object, fields: ['Id', ...madeByOrg.spare!] },
      lookup,
      [...listed.keys()].map(quote),
      (rows) =>
        journal.transaction(() => {
          for (const row of rows.filter(isSpare)) {
            if (listed.get(row[lookup]!)) unwanted.push(row.Id!);
            else journal.undoLog.noteInsert(object, row.Id!, {});
          }
        }),
    );
    await run.writer.deleter(table.describe, {}, done).send(unwanted);
  }
  if (refused > 0) diagnostics.info(messages.getMessage('warning.spareRemains', [object, refused]));
}

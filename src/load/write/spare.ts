import { bundle } from '../../messages.ts';
import { quote } from '../../org/soql.ts';
import type { Row } from '../../org/values.ts';
import type { Run } from '../run.ts';
import type { Table } from '../table.ts';
import { deliver, restSize } from './deliver.ts';

const messages = bundle('load');

/**
 * Deletes the rows that the org has just made for a new parent beyond those that the file gives it, such as an
 * occurrence that someone had deleted from its series.
 */
export async function dropSpareRows({ stage, org, findings }: Run, table: Table): Promise<void> {
  const { spare = [], when, dropSpare } = table.rule.madeByOrg ?? {};
  const [lookup] = spare;
  if (!dropSpare || !lookup || !table.entry) return;
  const parents = stage.db.pages<{ n: number; target: string }>(
    `SELECT p.n, p.target FROM rows p WHERE p.action = 'insert' AND p.target IS NOT NULL
       AND (SELECT min(r.error IS NULL) FROM links l JOIN rows r ON r.n = l.child WHERE l.parent = p.n AND l.field = ?1 AND r.tableId = ?2)`,
    lookup,
    table.id,
  );
  const isSpare = (row: Row): boolean =>
    when!({ row, parent: () => undefined }) && !stage.db.get('SELECT 1 FROM rows WHERE target = ?', row.Id!);
  if (stage.count(table, 'r.made') === 0) return;
  let refused = 0;
  for (const page of parents) {
    const ids: string[] = [];
    await org.read.eachIn(
      { object: table.describe.name, fields: ['Id', ...spare] },
      lookup,
      page.map(({ target }) => quote(target)),
      (rows) => ids.push(...rows.filter(isSpare).map(({ Id }) => Id!)),
    );
    await deliver<string>(
      {
        size: restSize({}),
        send: (batch) => org.write.delete(batch),
        done: (results) =>
          (refused += results.filter(([, { error }]) => error && error.code !== 'ENTITY_IS_DELETED').length),
      },
      ids,
    );
  }
  if (refused > 0) findings.note(messages.getMessage('warning.spareRemains', [table.describe.name, refused]));
}

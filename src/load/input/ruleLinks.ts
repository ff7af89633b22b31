import type { Run } from '../run.ts';
import { idsOf, MAKER } from '../stage.ts';
import { isWritten, type Table } from '../table.ts';

/** Marks the rows that the org makes by itself, and adds the order that no lookup shows. */
export function applyRules(run: Run, tables: Table[]): void {
  for (const table of tables) linkMadeRows(run, table, tables);
  for (const table of tables) markMadeRows(run, table);
  for (const table of tables) linkPredecessors(run, table, tables);
}

function linkMadeRows({ stage }: Run, maker: Table, tables: Table[]): void {
  const { makes } = maker.rule;
  if (!makes || !maker.columns.includes(makes.field)) return;
  stage.db.run(
    `INSERT OR IGNORE INTO links (child, field, parent)
     SELECT r.n, ?, p.n FROM rows p JOIN content c ON c.n = p.n JOIN rows r ON r.sourceId = c.data ->> ?
     WHERE p.tableId = ? AND +r.tableId IN ${idsOf(tables.filter(({ describe }) => describe.name === makes.object))}`,
    MAKER,
    makes.field,
    maker.id,
  );
}

function markMadeRows({ stage }: Run, table: Table): void {
  const { madeByOrg, unique = [] } = table.rule;
  const hasMaker = `EXISTS (SELECT 1 FROM links WHERE child = r.n AND field = '${MAKER}')`;
  stage.db.run(`UPDATE rows AS r SET made = 1 WHERE tableId = ? AND ${hasMaker}`, table.id);
  if (madeByOrg) {
    stage.each(table, 'NOT r.made', (row) => {
      if (madeByOrg.when(stage.inContext(row))) stage.db.run('UPDATE rows SET made = 1 WHERE n = ?', row.n);
    });
  }
  // A link that is neither written nor part of a key would only make rows wait, or close a false cycle.
  const keyed = [...unique, ...table.keys.flat()];
  const idle = (condition: string, fields: string[]): void => {
    for (const field of fields) {
      stage.db.run(
        `DELETE FROM links WHERE field = ? AND child IN (SELECT n FROM rows r WHERE tableId = ? AND ${condition})`,
        field,
        table.id,
      );
    }
  };
  const lookups = table.lookups.map(({ field }) => field);
  idle(
    'NOT r.made',
    lookups.filter((field) => !table.fields.includes(field) && !keyed.includes(field.name)).map(({ name }) => name),
  );
  const names = lookups.map(({ name }) => name);
  if (madeByOrg && !madeByOrg.update)
    idle(
      'r.made',
      names.filter((name) => !madeByOrg.key.includes(name)),
    );
}

function linkPredecessors({ stage }: Run, table: Table, tables: Table[]): void {
  const { after } = table.rule;
  if (!after || !isWritten(table)) return;
  for (const first of tables.filter((other) => other.describe.name === after.object && isWritten(other))) {
    stage.each(first, 'NOT r.filtered', (row) => {
      const shared = row.links[after.same];
      if (!shared || after.when?.(stage.inContext(row)) === false) return;
      const siblings = stage.db.all<{ n: number }>(
        'SELECT n FROM links JOIN rows ON n = child WHERE parent = ? AND field = ? AND tableId = ?',
        shared.parent,
        after.same,
        table.id,
      );
      for (const { n } of siblings) {
        if (first.describe === table.describe && after.when?.(stage.inContext(stage.row(n)))) continue;
        stage.db.run('INSERT INTO links (child, field, parent) VALUES (?, ?, ?)', n, `^after ${row.n}`, row.n);
      }
    });
  }
}

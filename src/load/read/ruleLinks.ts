import type { Run } from '../run.ts';
import { idsOf } from '../store/stage.ts';
import { isWritten, type Table } from '../model/table.ts';
import { readPlacesAsCodes, stageImpliedRows } from './implied.ts';

/** Marks the rows that the org makes by itself, and adds the rows and the order that no file shows. */
export async function applyRules(run: Run, listed: Table[]): Promise<void> {
  for (const table of listed) readPlacesAsCodes(run, table);
  for (const table of listed) await stageImpliedRows(run, table);
  const tables = listed[0] ? run.stage.tablesOf(listed[0].set) : [];
  for (const table of tables) linkMadeRows(run, table, tables);
  for (const table of tables) markMadeRows(run, table, tables);
  for (const table of tables) linkPredecessors(run, table, tables);
}

const hasValue = (field: string): string =>
  `(EXISTS (SELECT 1 FROM links WHERE child = r.n AND field = '${field}') OR c.data ->> '${field}' IS NOT NULL)`;

/** Turns each maker's link to the row that it makes the other way round. */
function linkMadeRows({ stage }: Run, maker: Table, tables: Table[]): void {
  const { field = '', object, when } = maker.rule.makes ?? {};
  const made = idsOf(tables.filter(({ describe }) => describe.name === object));
  if (!maker.columns.includes(field) && !maker.lookups.some((lookup) => lookup.field.name === field)) return;
  stage.each(maker, hasValue(field), (row) => {
    if (when?.(stage.inContext(row)) === false) return;
    stage.db.run('DELETE FROM links WHERE child = ? AND field = ?', row.n, field);
    // A row outside the plan matters only if another points at it.
    stage.db.run(
      `INSERT OR IGNORE INTO links (child, field, kind, parent) SELECT n, ?1, ?1, ?2 FROM rows r
       WHERE (n = ?3 OR sourceId = ?4) AND +tableId IN ${made}
         AND (tableId IN ${idsOf(tables.filter(({ entry }) => entry))} OR EXISTS (SELECT 1 FROM links WHERE parent = r.n))`,
      'createdBy',
      row.n,
      row.links[field]?.parent ?? null,
      row.data[field] ?? null,
    );
  });
}

function markMadeRows({ stage }: Run, table: Table, tables: Table[]): void {
  const { madeByOrg, unique = [] } = table.rule;
  const hasMaker = `EXISTS (SELECT 1 FROM links WHERE child = r.n AND kind = 'createdBy')`;
  stage.db.run(`UPDATE rows AS r SET made = 1 WHERE tableId = ? AND ${hasMaker}`, table.id);
  const syncs = (other: Table): boolean =>
    other.rule.syncedBy !== undefined && stage.pages(other, hasValue(other.rule.syncedBy)).some(Boolean);
  if (madeByOrg && (!madeByOrg.bySync || tables.some(syncs))) {
    stage.each(table, `NOT r.made AND ${madeByOrg.sign ? hasValue(madeByOrg.sign) : 'true'}`, (row) => {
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
        stage.links.add('after', n, row.n);
      }
    });
  }
}

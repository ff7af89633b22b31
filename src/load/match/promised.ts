import { FileKeys } from '../input/fileKeys.ts';
import { keyIn } from '../input/keys.ts';
import type { Run } from '../run.ts';
import type { Stage, StagedRow } from '../stage.ts';
import { inserts, type Table } from '../table.ts';
import { saveFound } from './found.ts';

/** SQL for the id that stands in for that of the staged row `n`, until it is inserted. */
export const promisedId = (n: string): string => `('(row ' || ${n} || ')')`;

const PROMISED = `action = 'insert' AND ${promisedId('rows.n')} NOT IN (SELECT id FROM doomed)`;

/** For the check only: matches rows to those that earlier sets will have inserted, under ids that stand in for theirs. */
export function matchPromised({ stage }: Run, table: Table, earlier: Table[]): void {
  eachCounterpart(stage, table, earlier, PROMISED, ({ n }, promised) => {
    const parents = Object.entries(promised.links).map(
      ([field, link]) => [field, link?.target ?? `(row ${link?.parent})`] as const,
    );
    const Id = `(row ${promised.n})`;
    saveFound(stage, table, { ...promised.data, ...Object.fromEntries(parents), Id });
    stage.db.run('UPDATE rows SET target = ? WHERE n = ?', Id, n);
  });
}

/** Visits each unmatched row of the table with the same row in an earlier table, if that one meets the condition. */
export function eachCounterpart(
  stage: Stage,
  table: Table,
  earlier: Table[],
  condition: string,
  visit: (row: StagedRow, counterpart: StagedRow) => void,
): void {
  const { db } = stage;
  const fileKeys = new FileKeys(stage);
  for (const source of earlier.filter((other) => other.describe === table.describe && inserts(other))) {
    const list = `${source.id} identities`;
    db.run(
      `INSERT OR IGNORE INTO fileKeys SELECT ?, identity, n, NULL FROM rows WHERE tableId = ? AND ${condition}`,
      list,
      source.id,
    );
    stage.each(table, 'r.target IS NULL AND r.ambiguous IS NULL', (row) => {
      const same = db.get<{ n: number }>('SELECT n FROM fileKeys WHERE list = ? AND folded = ?', list, row.identity);
      const keys = table.operation === 'Insert' ? [] : table.keys.flatMap((paths) => keyIn(row.data, paths) ?? []);
      const found = (same ? [same.n] : keys.flatMap((key) => fileKeys.find(source, key))).find((n) =>
        db.get(`SELECT 1 FROM rows WHERE n = ? AND ${condition}`, n),
      );
      if (found) visit(row, stage.row(found));
    });
  }
}

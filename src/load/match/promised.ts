import { FileKeys } from '../read/fileKeys.ts';
import { hasColumn, keyIn } from '../read/keys.ts';
import type { Run } from '../run.ts';
import type { Stage, StagedRow } from '../store/stage.ts';
import { inserts, type Table } from '../model/table.ts';
import type { Foresight } from './foresight.ts';
import { linksInKeys } from './rowKeys.ts';

/** SQL for the id that stands in for that of the staged row `n`, until it is inserted. */
export const promisedId = (n: string): string => `('(row ' || ${n} || ')')`;

export const promisedIdOf = (n: number): string => `(row ${n})`;
export const isPromised = (id: string): boolean => id.startsWith('(row ');
export const promisedRow = (id: string): number => parseInt(id.slice('(row '.length));

const PROMISED = `action = 'insert' AND ${promisedId('rows.n')} NOT IN (SELECT id FROM doomed)`;

/**
 * For the check only. A key is searched for among the rows that earlier sets will insert, unless it is made of ids or
 * their file lacks a part of it. Then the files' keys are compared as far as they go.
 */
export function matchPromised({ stage }: Run, table: Table, foresight: Foresight): void {
  const isSearched = ({ columns }: Table): boolean =>
    linksInKeys(table).length === 0 && table.keys.flat().every((path) => hasColumn(columns, path));
  const others = foresight.writers.filter((writer) => !isSearched(writer));
  eachCounterpart(stage, table, others, PROMISED, ({ n }, promised) => {
    const id = promisedIdOf(promised.n);
    stage.found.save(table, foresight.promised(id));
    stage.db.run('UPDATE rows SET target = ? WHERE n = ?', id, n);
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
      // Unless the plan names the key, two Salesforce ids are two rows, whatever they are called.
      const isOwn = !table.entry?.externalId && row.identity !== null && row.identity === row.sourceId;
      const mayBeIt = same || !isOwn ? 'true' : 'identity IS NOT sourceId';
      const found = (same ? [same.n] : keys.flatMap((key) => fileKeys.find(source, key))).find((n) =>
        db.get(`SELECT 1 FROM rows WHERE n = ? AND ${condition} AND ${mayBeIt}`, n),
      );
      if (found) visit(row, stage.row(found));
    });
  }
}

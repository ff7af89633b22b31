import { FileKeys } from '../input/fileKeys.ts';
import { keyIn } from '../input/keys.ts';
import type { Run } from '../run.ts';
import { inserts, type Table } from '../table.ts';
import { saveFound } from './found.ts';

/** For the check only: matches rows to those that earlier sets will have inserted, under ids that stand in for theirs. */
export function matchPromised({ stage }: Run, table: Table, earlier: Table[]): void {
  const fileKeys = new FileKeys(stage);
  const sources = earlier.filter((other) => other.describe === table.describe && inserts(other));
  for (const source of sources) {
    stage.db.run(
      "INSERT OR IGNORE INTO fileKeys SELECT ?, identity, n, NULL FROM rows WHERE tableId = ? AND action = 'insert'",
      `${source.id} promised`,
      source.id,
    );
    stage.each(table, 'r.target IS NULL AND r.ambiguous IS NULL', ({ n, identity, data }) => {
      const same = stage.db.get<{ n: number }>(
        'SELECT n FROM fileKeys WHERE list = ? AND folded = ?',
        `${source.id} promised`,
        identity,
      );
      const keys = table.operation === 'Insert' ? [] : table.keys.flatMap((paths) => keyIn(data, paths) ?? []);
      const [promised] = stage
        .rows(same ? [same.n] : keys.flatMap((key) => fileKeys.find(source, key)))
        .filter(({ action }) => action === 'insert');
      if (!promised) return;
      const parents = Object.entries(promised.links).map(
        ([field, link]) => [field, link?.target ?? `(row ${link?.parent})`] as const,
      );
      const Id = `(row ${promised.n})`;
      saveFound(stage, table, { ...promised.data, ...Object.fromEntries(parents), Id });
      stage.db.run('UPDATE rows SET target = ? WHERE n = ?', Id, n);
    });
  }
}

import { fieldOf, type ObjectDescribe } from '../schema/describe.ts';
import { ruleOf } from '../schema/rules.ts';
import { quote } from '../org/soql.ts';
import type { Row } from '../core/row.ts';
import { valuesIn, type Change } from '../load/store/undoLog.ts';
import type { Deletion } from '../load/delete/deletion.ts';
import { explore } from '../load/delete/explore.ts';
import type { Run } from '../load/run.ts';

/** Takes out of the deletion every row that would take along, or be blocked by, a row that stays. `ended`: when the import did. */
export async function spareWhatOthersNeed(run: Run, deletion: Deletion, ended: string): Promise<void> {
  await explore(deletion);
  const cascaded = await deletion.objects('cascaded');
  await Promise.all(cascaded.map((object) => markByProducts(run, deletion, object, ended)));
  await linkKeptRows(run, deletion);
  deletion.list.keepUnnamedChildren();
  deletion.list.keepUndeletable();
  deletion.list.dropKept(({ id, object }) =>
    run.stage.db.run("INSERT OR IGNORE INTO kept (id, object, cause) VALUES (?, ?, 'needed')", id, object),
  );
}

/** Rows that the org made because of the import's rows, while it ran, are the import's too. */
async function markByProducts(
  { journal, stage }: Run,
  deletion: Deletion,
  describe: ObjectDescribe,
  ended: string,
): Promise<void> {
  const { madeByOrg, carry = [], undeletableIf = '' } = ruleOf(describe.name);
  if (!madeByOrg) return;
  const fields = ['Id', 'CreatedDate', ...carry, ...madeByOrg.key].filter((name) => fieldOf(describe, name));
  await deletion.read({ object: describe.name, fields }, 'Id', { object: describe.name, scope: 'cascaded' }, (row) => {
    const parent = (lookup: string): Row | undefined => {
      const change = journal.db.get<Change>('SELECT after FROM changes WHERE id = ?', row[lookup] ?? null);
      return change && valuesIn(change.after);
    };
    const inTime = !ended || (row.CreatedDate ?? '') <= ended;
    if (row[undeletableIf] === 'true' || (inTime && madeByOrg.when({ row, parent }))) {
      if (!stage.db.get('SELECT 1 FROM kept WHERE id = ?', row.Id!)) deletion.list.markByProduct(row.Id!);
    }
  });
}

/** A row that stays must keep the parents that it has now, or deleting them would clear its lookups. */
async function linkKeptRows({ org, stage: { db } }: Run, deletion: Deletion): Promise<void> {
  for (const { object } of db.all<{ object: string }>('SELECT DISTINCT object FROM kept')) {
    const { fields = [] } = (await org.catalog.describe(object)) ?? {};
    const lookups = fields
      .filter(({ type, createable, updateable }) => type === 'reference' && (createable || updateable))
      .map(({ name }) => name);
    const ids = db
      .pages<{ n: number; id: string }>('SELECT n, id FROM kept WHERE object = ?', object)
      .flatMap((page) => page.map(({ id }) => quote(id)));
    await org.read.eachIn({ object, fields: ['Id', ...lookups] }, 'Id', ids, (rows) => {
      for (const row of rows)
        for (const field of lookups) {
          const parent = row[field];
          if (parent && !deletion.isMoved(row.Id!, field))
            deletion.list.link({ kind: 'lookup', object, child: row.Id!, field, parent });
        }
    });
  }
}

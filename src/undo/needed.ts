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
  const { db } = deletion;
  await explore(deletion);
  const cascaded = await deletion.objects('entry IS NULL');
  await Promise.all(cascaded.map((object) => markByProducts(run, deletion, object, ended)));
  await linkKeptRows(run, deletion);
  const activated = await deletion.objects('active');
  const forGood = activated.flatMap(({ name }) => (ruleOf(name).activation?.reversible ? [] : `'${name}'`));
  db.exec(`
    -- A link that is about to be restored holds nothing.
    DELETE FROM doomedLinks WHERE EXISTS (SELECT 1 FROM restores WHERE id = child AND json_type(record, '$."' || field || '"') IS NOT NULL);
    -- Other people's rows stay, as do rows activated for good, and all the ancestors of both.
    CREATE TEMP TABLE staying AS WITH RECURSIVE staying (id) AS (
      SELECT child FROM doomedLinks WHERE child NOT IN (SELECT id FROM doomed WHERE entry IS NOT NULL OR byProduct)
      UNION SELECT id FROM doomed WHERE active AND object IN (${forGood.join()})
      UNION SELECT l.parent FROM staying JOIN doomedLinks l ON l.step = 0 AND l.child = staying.id
    ) SELECT id FROM staying;
    INSERT OR IGNORE INTO kept (id, object, cause) SELECT id, object, 'needed' FROM doomed WHERE entry IS NOT NULL AND id IN staying;
    DELETE FROM doomed WHERE id IN staying OR (entry IS NULL AND byProduct IS NULL);
    -- A by-product goes only with its parent.
    DELETE FROM doomed WHERE entry IS NULL
      AND NOT EXISTS (SELECT 1 FROM doomedLinks l JOIN doomed p ON p.id = l.parent WHERE l.step = 0 AND l.child = doomed.id)`);
}

/** Rows that the org made because of the import's rows, while it ran, are the import's too. */
async function markByProducts(
  { journal }: Run,
  deletion: Deletion,
  describe: ObjectDescribe,
  ended: string,
): Promise<void> {
  const { madeByOrg, carry = [], undeletableIf = '' } = ruleOf(describe.name);
  if (!madeByOrg) return;
  const fields = ['Id', 'CreatedDate', ...carry, ...madeByOrg.key].filter((name) => fieldOf(describe, name));
  await deletion.read(
    { object: describe.name, fields },
    'Id',
    { object: describe.name, condition: 'entry IS NULL' },
    (row) => {
      const parent = (lookup: string): Row | undefined => {
        const change = journal.db.get<Change>('SELECT after FROM changes WHERE id = ?', row[lookup] ?? null);
        return change && valuesIn(change.after);
      };
      const inTime = !ended || (row.CreatedDate ?? '') <= ended;
      if (row[undeletableIf] === 'true' || (inTime && madeByOrg.when({ row, parent }))) {
        deletion.db.run('UPDATE doomed SET byProduct = 1 WHERE id = ? AND id NOT IN (SELECT id FROM kept)', row.Id!);
      }
    },
  );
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
        for (const name of lookups) if (row[name]) deletion.link('lookup', object, row.Id!, name, row[name]);
    });
  }
}

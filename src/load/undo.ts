import { fieldOf, type ObjectDescribe } from '../graph/describe.ts';
import { ruleOf } from '../graph/rules.ts';
import type { Row } from '../org/values.ts';
import type { WriteResult } from '../org/writer.ts';
import type { Change } from '../stage/journal.ts';
import { sameValue } from './compare.ts';
import { Deletion } from './delete/deletion.ts';
import { explore } from './delete/explore.ts';
import type { Run } from './run.ts';
import { deliver, restSize } from './write/deliver.ts';
import { NO_STAMP, readChanged, stampField } from './write/seal.ts';

/** Why a row of the last import stays: someone has changed it, or rows that are not the import's depend on it. */
export type KeptBecause = 'changed' | 'needed';

const SCHEMA = `
  CREATE TABLE restores (n INTEGER PRIMARY KEY, object TEXT, id TEXT UNIQUE, record TEXT, done INT, error TEXT);
  CREATE TABLE kept (id TEXT PRIMARY KEY, object TEXT, cause TEXT);`;

const parse = (json: string): Row => JSON.parse(json) as Row;

/** Works out which of the last import's rows can go and which of its values can be put back. */
export async function planUndo(run: Run): Promise<Deletion> {
  const { journal } = run;
  const { db } = run.stage;
  db.exec(SCHEMA);
  const deletion = new Deletion(run, db, 0);
  const keep = ({ id, object }: Change): number =>
    db.run("INSERT OR IGNORE INTO kept VALUES (?, ?, 'changed')", id, object);
  let ended = journal.db.get<{ stamp: string | null }>('SELECT max(stamp) AS stamp FROM changes')?.stamp ?? '';
  await readChanged(run, 'true', ['CreatedById', 'LastModifiedById', 'SystemModstamp'], (change, now, describe) => {
    const after = parse(change.after);
    const holds = (name: string): boolean => {
      const field = fieldOf(describe, name);
      return !field || field.type === 'base64' || sameValue(field, after[name], now[name]);
    };
    if (change.before === null) {
      // Such a row goes with the row that made it.
      if (now[ruleOf(describe.name).undeletableIf ?? ''] === 'true') return;
      const stamped =
        change.stamp === null
          ? now.LastModifiedById === now.CreatedById
          : [NO_STAMP, now[stampField(describe) ?? '']].includes(change.stamp);
      // A stamp that the import wrote as an audit field is no time of its own.
      if (stamped && ended && after.LastModifiedDate && (now.SystemModstamp ?? '') > ended) ended = now.SystemModstamp!;
      if (stamped && Object.keys(after).every(holds)) deletion.add(change.object, change.id, 0);
      else keep(change);
      return;
    }
    const differing = Object.entries(parse(change.before)).filter(
      ([name, value]) => name in now && value !== now[name],
    );
    const isFinal = ruleOf(describe.name).activation?.reversible === false;
    const restorable = differing.filter(([name]) => holds(name) && !(name === 'Status' && isFinal));
    if (restorable.length < differing.length) keep(change);
    const record = JSON.stringify(Object.fromEntries(restorable));
    if (restorable.length > 0)
      db.run('INSERT OR IGNORE INTO restores (object, id, record) VALUES (?, ?, ?)', change.object, change.id, record);
  });
  await explore(deletion);
  await Promise.all(
    (await deletion.objects('entry IS NULL')).map((object) => markByProducts(run, deletion, object, ended)),
  );
  await linkKeptRows(run, deletion);
  spareWhatOthersNeed(deletion);
  return deletion;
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
        return change && parse(change.after);
      };
      const inTime = !ended || (row.CreatedDate ?? '') <= ended;
      if (row[undeletableIf] === 'true' || (inTime && madeByOrg.when({ row, parent }))) {
        deletion.db.run('UPDATE doomed SET byProduct = 1 WHERE id = ? AND id NOT IN (SELECT id FROM kept)', row.Id!);
      }
    },
  );
}

/** A row that stays must keep its parents, or deleting them would clear its lookups. */
async function linkKeptRows({ org, stage, journal }: Run, deletion: Deletion): Promise<void> {
  for (const { id, object } of stage.db.iterate<{ id: string; object: string }>('SELECT id, object FROM kept')) {
    const after = parse(journal.db.get<Change>('SELECT after FROM changes WHERE id = ?', id)!.after);
    for (const { name, type } of (await org.catalog.describe(object))?.fields ?? []) {
      if (type === 'reference' && after[name]) deletion.link('lookup', object, id, name, after[name]);
    }
  }
}

function spareWhatOthersNeed({ db }: Deletion): void {
  db.exec(`
    -- A link that is about to be restored holds nothing.
    DELETE FROM doomedLinks WHERE EXISTS (SELECT 1 FROM restores WHERE id = child AND json_type(record, '$."' || field || '"') IS NOT NULL);
    CREATE TEMP TABLE staying AS WITH RECURSIVE staying (id) AS (
      SELECT child FROM doomedLinks WHERE child NOT IN (SELECT id FROM doomed WHERE entry IS NOT NULL OR byProduct)
      UNION SELECT id FROM doomed WHERE active AND object IN (SELECT value FROM json_each('${JSON.stringify(irreversible(db))}'))
      UNION SELECT l.parent FROM staying JOIN doomedLinks l ON l.step = 0 AND l.child = staying.id
    ) SELECT id FROM staying;
    INSERT OR IGNORE INTO kept SELECT id, object, 'needed' FROM doomed WHERE entry IS NOT NULL AND id IN staying;
    DELETE FROM doomed WHERE id IN staying OR (entry IS NULL AND byProduct IS NULL);
    DELETE FROM doomed WHERE entry IS NULL
      AND NOT EXISTS (SELECT 1 FROM doomedLinks l JOIN doomed p ON p.id = l.parent WHERE l.step = 0 AND l.child = doomed.id)`);
}

const irreversible = (db: Deletion['db']): string[] =>
  db
    .all<{ object: string }>('SELECT DISTINCT object FROM doomed WHERE active')
    .map(({ object }) => object)
    .filter((object) => !ruleOf(object).activation?.reversible);

/** From here on the doomed rows change as their neighbours go, which a resumed undo must not take for someone's edit. */
export function waiveChecks({ stage, journal }: Run): void {
  journal.db.transaction(() => {
    for (const { id } of stage.db.iterate<{ id: string }>('SELECT id FROM doomed')) {
      journal.db.run("UPDATE changes SET after = '{}', stamp = ? WHERE id = ?", NO_STAMP, id);
    }
  });
}

export async function restoreValues({ stage, org, plan }: Run): Promise<void> {
  type Restore = { n: number; object: string; id: string; record: string };
  for (const page of stage.db.pages<Restore>('SELECT * FROM restores')) {
    for (const [object, restores] of Map.groupBy(page, (restore) => restore.object)) {
      const describe = (await org.catalog.describe(object))!;
      // An activation is taken back by Status alone. If that fails, so does the whole record, which is reported.
      const statuses = ruleOf(object).activation
        ? restores
            .map(({ id, record }) => ({ Id: id, Status: parse(record).Status ?? null }))
            .filter(({ Status }) => Status)
        : [];
      const send = (rows: Row[]): Promise<WriteResult[]> =>
        org.write.update(describe, rows, { ...plan, allOrNone: false });
      await deliver<Row>({ size: restSize(plan.api), send, done: () => {} }, statuses);
      await deliver<Restore>(
        {
          size: restSize(plan.api),
          send: (batch) => send(batch.map(({ id, record }) => ({ Id: id, ...parse(record) }))),
          done(results) {
            for (const [{ n }, { error }] of results) {
              stage.db.run(
                'UPDATE restores SET done = ?, error = ? WHERE n = ?',
                Number(!error),
                error ? `${error.code}: ${error.message}` : null,
                n,
              );
            }
          },
        },
        restores,
      );
    }
  }
}

/** Drops from the log what has been taken back. Rows that stayed remain, for a later undo. */
export function forgetUndone({ stage, journal }: Run): void {
  const stays = `SELECT 1 FROM kept WHERE id = ?1 UNION ALL SELECT 1 FROM restores WHERE id = ?1 AND NOT done
    UNION ALL SELECT 1 FROM doomed WHERE id = ?1 AND entry IS NOT NULL AND done IS NULL`;
  for (const page of journal.db.pages<Change>('SELECT n, id FROM changes')) {
    journal.db.transaction(() => {
      for (const { n, id } of page) if (!stage.db.get(stays, id)) journal.db.run('DELETE FROM changes WHERE n = ?', n);
    });
  }
}

import { fieldOf, type ObjectDescribe } from '../schema/describe.ts';
import { ruleOf } from '../schema/rules.ts';
import type { Row } from '../core/row.ts';
import { valuesIn, type Change } from '../load/store/undoLog.ts';
import { sameValue } from '../load/compare.ts';
import { Deletion } from '../load/delete/deletion.ts';
import type { Run } from '../load/run.ts';
import { NO_STAMP, readChanged, stampField } from '../load/target/snapshot.ts';
import { forgoLostParents } from './lostParents.ts';
import { spareWhatOthersNeed } from './needed.ts';

/** Why a row of the last import stays: someone has changed it, or rows that are not the import's depend on it. */
export type KeptBecause = 'changed' | 'needed';

/** A row that the last import wrote, and what the org holds of it `now`. */
type Written = { change: Change; now: Row; describe: ObjectDescribe };

const SCHEMA = `
  CREATE TABLE restores (n INTEGER PRIMARY KEY, object TEXT, id TEXT UNIQUE, record TEXT, done INT, error TEXT);
  CREATE TABLE kept (n INTEGER PRIMARY KEY, id TEXT UNIQUE, object TEXT, cause TEXT);`;

/** Works out which of the last import's rows can go and which of its values can be put back. */
export async function planUndo(run: Run): Promise<Deletion> {
  const { db } = run.stage;
  db.exec(SCHEMA);
  const deletion = new Deletion(run, run.stage.deletes.only());
  // A link that is about to be restored holds nothing.
  deletion.isMoved = (id, field) =>
    db.get('SELECT 1 FROM restores WHERE id = ? AND json_type(record, ?) IS NOT NULL', id, `$."${field}"`) !==
    undefined;
  let ended = run.journal.db.get<{ stamp: string | null }>('SELECT max(stamp) AS stamp FROM changes')?.stamp ?? '';
  await readChanged(run, 'true', ['CreatedById', 'LastModifiedById', 'SystemModstamp'], (change, now, describe) => {
    const row = { change, now, describe };
    if (change.before !== null) return planRestore(run, row);
    // Such a row goes with the row that made it.
    if (now[ruleOf(describe.name).undeletableIf ?? ''] === 'true') return;
    if (!hasItsStamp(row)) return keep(run, change);
    const after = valuesIn(change.after);
    // A stamp that the import wrote as an audit field is no time of its own.
    if (ended && after.LastModifiedDate && (now.SystemModstamp ?? '') > ended) ended = now.SystemModstamp!;
    if (Object.keys(after).every((name) => stillHolds(row, after, name)))
      deletion.list.add(change.object, change.id, { kind: 'undo' });
    else keep(run, change);
  });
  await forgoLostParents(run);
  await spareWhatOthersNeed(run, deletion, ended);
  return deletion;
}

function planRestore(run: Run, row: Written): void {
  const { change, now, describe } = row;
  const after = valuesIn(change.after);
  const differing = Object.entries(valuesIn(change.before)).filter(
    ([name, value]) => name in now && value !== now[name],
  );
  const isFinal = ruleOf(describe.name).activation?.reversible === false;
  const restorable = differing.filter(([name]) => stillHolds(row, after, name) && !(name === 'Status' && isFinal));
  if (restorable.length < differing.length) keep(run, change);
  if (restorable.length === 0) return;
  const insert = 'INSERT OR IGNORE INTO restores (object, id, record) VALUES (?, ?, ?)';
  run.stage.db.run(insert, change.object, change.id, JSON.stringify(Object.fromEntries(restorable)));
}

/** Whether nobody has saved an inserted row since. A run that was cut short took no stamps, so then only who did shows. */
const hasItsStamp = ({ change, now, describe }: Written): boolean =>
  change.stamp === null
    ? now.LastModifiedById === now.CreatedById
    : [NO_STAMP, now[stampField(describe) ?? '']].includes(change.stamp);

function stillHolds({ now, describe }: Written, after: Row, name: string): boolean {
  const field = fieldOf(describe, name);
  return !field || field.type === 'base64' || sameValue(field, after[name], now[name]);
}

function keep({ stage }: Run, { id, object }: Change): void {
  stage.db.run("INSERT OR IGNORE INTO kept (id, object, cause) VALUES (?, ?, 'changed')", id, object);
}

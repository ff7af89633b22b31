import pMap from 'p-map';
import { fieldOf, type ObjectDescribe } from '../../schema/describe.ts';
import { ruleOf } from '../../schema/rules.ts';
import { quote } from '../../org/soql.ts';
import type { Row } from '../../core/row.ts';
import { PAGE_ROWS } from '../../core/database.ts';
import type { Change } from '../store/undoLog.ts';
import type { Run } from '../run.ts';

/** Stands for the stamp of a row that has none, or that need not be checked for changes. */
export const NO_STAMP = '';

const MOST_PAGES_AT_ONCE = 15;
const BYTES_AT_ONCE = 12_000_000;

export const stampField = (describe: ObjectDescribe): string | undefined =>
  ['LastModifiedDate', 'SystemModstamp'].find((name) => fieldOf(describe, name));

/** Calls `onRow` with each change that meets the condition and its row as the org has it now, if it still does. */
export async function readChanged(
  { org, journal }: Run,
  condition: string,
  extraFields: string[],
  onRow: (change: Change, now: Row, describe: ObjectDescribe) => void,
): Promise<void> {
  const objects = journal.db.all<{ object: string }>('SELECT DISTINCT object FROM changes');
  const pages = objects
    .values()
    .flatMap(({ object }) =>
      journal.db.pages<Change>(`SELECT * FROM changes WHERE object = ? AND ${condition}`, object),
    );
  const readPage = async (changes: Change[]): Promise<void> => {
    const describe = await org.catalog.describe(changes[0]!.object);
    if (!describe) return;
    const { makes, undeletableIf, carry = [] } = ruleOf(describe.name);
    const names = new Set(['Id', stampField(describe), makes?.field, undeletableIf, ...carry, ...extraFields]);
    for (const { after } of changes) for (const name in JSON.parse(after) as Row) names.add(name);
    const fields = describe.fields
      .filter(({ name, type }) => names.has(name) && type !== 'base64')
      .map(({ name }) => name);
    const byId = new Map(changes.map((change) => [change.id, change]));
    await org.read.eachIn({ object: describe.name, fields, thrifty: true }, 'Id', [...byId.keys()].map(quote), (rows) =>
      journal.db.transaction(() => rows.forEach((row) => onRow(byId.get(row.Id!)!, row, describe))),
    );
  };
  const rowSize = journal.db.number('SELECT avg(length(after)) FROM changes');
  const concurrency = Math.min(MOST_PAGES_AT_ONCE, Math.ceil(BYTES_AT_ONCE / (rowSize * PAGE_ROWS)));
  await pMap(pages, readPage, { concurrency });
}

/** Records the changed rows as the org holds them, after its triggers, so that undo can tell later changes from these. */
export function snapshotAfterLoad(run: Run): Promise<void> {
  const { db } = run.journal;
  return readChanged(run, 'stamp IS NULL', [], ({ n, before, after }, now, describe) => {
    const { makes } = ruleOf(describe.name);
    const made = makes && before === null && now[makes.field];
    if (made)
      db.run(
        "INSERT OR IGNORE INTO changes (object, id, after, stamp) VALUES (?, ?, '{}', ?)",
        makes.object,
        made,
        NO_STAMP,
      );
    const stamp = now[stampField(describe) ?? ''] ?? NO_STAMP;
    const kept =
      before === null
        ? now
        : Object.fromEntries(Object.keys(JSON.parse(after) as Row).map((name) => [name, now[name]]));
    db.run('UPDATE changes SET after = ?, stamp = ? WHERE n = ?', JSON.stringify(kept), stamp, n);
  });
}

/** A job that goes on may yet touch its own rows, as a roll-up does. Those that someone has changed keep their seal. */
export function reopenSnapshot(run: Run): Promise<void> {
  return readChanged(run, `before IS NULL AND stamp <> '${NO_STAMP}'`, [], ({ n, after }, now) => {
    const isAsSealed = Object.entries(JSON.parse(after) as Row).every(([name, value]) => now[name] === value);
    if (isAsSealed) run.journal.db.run('UPDATE changes SET stamp = NULL WHERE n = ?', n);
  });
}

// Opens the file of a target org's journal. A damaged journal must never pass for a new one, because Insert would then
// add every row again.
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { moveFile } from '../../../core/atomicFile.ts';
import type { Database } from '../../../core/database.ts';
import { bundle } from '../../../core/messages.ts';
import { isDamagedDatabase, type State } from '../../../core/state.ts';

const messages = bundle('state');

/**
 * Says whose journal this is, and which tables it has had. Release 0.1.0 wrote no such table.
 * A migration that drops a table must take it off that list, in the same transaction.
 */
const SCHEMA = 'CREATE TABLE IF NOT EXISTS journalInfo (orgId TEXT PRIMARY KEY, tables TEXT)';

/** Without those that the migration drops, since a kill may come between the migration and the note in `journalInfo`. */
const TABLES_OF_FIRST_RELEASE = ['meta', 'map', 'changes', 'deletes'];

const fileNameOf = (orgId: string): string => `target-${orgId}.db`;

/** Unlike opening the state, this leaves a working directory without `.subset/` as it is. */
export const hasJournalFile = (workingDir: string, orgId: string): boolean =>
  existsSync(join(workingDir, '.subset', fileNameOf(orgId)));

/** `openStores` creates the tables that are missing. */
export function openJournalFile<T>(state: State, orgId: string, openStores: (db: Database) => T): T {
  const name = fileNameOf(orgId);
  if (!state.hasDatabase(name)) create(state, name, openStores);
  const db = state.open(name);
  const damaged = (cause: string): Error =>
    messages.createError('error.journalDamaged', [join(state.dir, name), cause]);
  try {
    const damage = findDamage(db, orgId);
    if (damage) throw damaged(damage);
    const stores = openStores(db);
    db.exec(SCHEMA);
    db.run('INSERT OR REPLACE INTO journalInfo VALUES (?, ?)', orgId, tablesIn(db));
    return stores;
  } catch (error) {
    db.close();
    throw isDamagedDatabase(error) ? damaged((error as Error).message) : error;
  }
}

/** The file gets its name only when it is complete, so that a kill cannot leave an empty journal. */
function create(state: State, name: string, openStores: (db: Database) => unknown): void {
  const change = `${name}.new`;
  // SQLite would apply the write-ahead log of a deleted journal to the new one.
  for (const leftover of [change, `${change}-wal`, `${change}-journal`, `${name}-wal`])
    rmSync(state.path(leftover), { force: true });
  const db = state.open(change);
  try {
    openStores(db);
  } finally {
    db.close();
  }
  moveFile(state.path(change), state.path(name));
}

function findDamage(db: Database, orgId: string): string | undefined {
  // This must come before the first read, or SQLite makes a shared-memory file.
  db.exec('PRAGMA locking_mode = EXCLUSIVE');
  const tables = tablesIn(db);
  if (tables.length === 0) return messages.getMessage('journalEmpty');
  if (db.value('PRAGMA quick_check(1)') !== 'ok') return messages.getMessage('journalCorrupt');
  const info = tables.includes('journalInfo')
    ? db.get<{ orgId: string; tables: string }>('SELECT * FROM journalInfo')
    : undefined;
  if (info && info.orgId !== orgId) return messages.getMessage('journalOfOtherOrg', [info.orgId]);
  // A table may be absent because it is newer than the journal.
  const hadOnce = info ? (JSON.parse(info.tables) as string[]) : TABLES_OF_FIRST_RELEASE;
  const missing = hadOnce.find((table) => !tables.includes(table));
  return missing && messages.getMessage('journalLacksTable', [missing]);
}

const tablesIn = (db: Database): string[] => db.column("SELECT name FROM sqlite_schema WHERE type = 'table'");

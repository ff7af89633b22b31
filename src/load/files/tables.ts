import type { Run } from '../run.ts';

/** Items are rows of the stage too, so their failures are counted and reported like any others. */
const IN_STAGE = `
  CREATE TABLE IF NOT EXISTS fileItems (n INTEGER PRIMARY KEY, setNumber INT, object TEXT, entry INT, document INT,
    checksum TEXT, size INT, path TEXT, done INT DEFAULT 0, version TEXT, watch INT);
  CREATE INDEX IF NOT EXISTS fileItemsBySize ON fileItems (object, size);
  CREATE TABLE IF NOT EXISTS fileParents (n INT, parent INT, PRIMARY KEY (n, parent)) WITHOUT ROWID;
  CREATE TABLE IF NOT EXISTS foundFiles (n INTEGER PRIMARY KEY, object TEXT, id TEXT UNIQUE, name TEXT, checksum TEXT, size INT, data TEXT);
  CREATE TABLE IF NOT EXISTS foundOn (parent TEXT, id TEXT, PRIMARY KEY (parent, id)) WITHOUT ROWID;
  CREATE TABLE IF NOT EXISTS foundWhere (condition TEXT, id TEXT, PRIMARY KEY (condition, id)) WITHOUT ROWID;
  CREATE TABLE IF NOT EXISTS alikeFiles (likeness TEXT PRIMARY KEY, items INT) WITHOUT ROWID;
  CREATE TABLE IF NOT EXISTS fileChecksums (id TEXT PRIMARY KEY, checksum TEXT) WITHOUT ROWID;`;

const IN_JOURNAL = `
  CREATE TABLE IF NOT EXISTS sentFiles (n INTEGER PRIMARY KEY AUTOINCREMENT, object TEXT, parent TEXT, name TEXT,
    checksum TEXT, size INT, earlier TEXT, wanted INT, sentAt INT)`;

export function openFileTables({ stage, journal }: Run): void {
  stage.db.exec(IN_STAGE);
  journal.db.exec(IN_JOURNAL);
}

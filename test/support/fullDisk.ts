// Preloaded into a command's process and its job thread. Fails writes as SQLite does on a full disk.
import { Database } from '../../src/core/database.ts';

/** `at once` fails the first write to any database. A number fails the journal's writes from that one on. */
const fillsUp = process.env.SUBSET_TEST_DISK_FILLS;

if (fillsUp === 'at once') {
  // SQLite answers a page limit with the same error as a full disk.
  const { exec } = Database.prototype;
  Database.prototype.exec = function (sql) {
    exec.call(this, `PRAGMA max_page_count = 1; ${sql}`);
  };
} else {
  let writes = 0;
  for (const name of ['run', 'get']) {
    const original = Database.prototype[name];
    Database.prototype[name] = function (sql, ...values) {
      const isJournalWrite = /^(INSERT|UPDATE|DELETE)/.test(sql) && this.sqlite.location()?.includes('target-');
      if (isJournalWrite && ++writes >= Number(fillsUp))
        throw Object.assign(new Error('database or disk is full'), { errcode: 13 });
      return original.call(this, sql, ...values);
    };
  }
}

import { quote } from '../org/soql.ts';
import type { Run } from '../load/run.ts';

const SCHEMA = 'CREATE TABLE formerParents (n INTEGER PRIMARY KEY, id TEXT, child TEXT, field TEXT, required INT)';

/**
 * A lookup cannot be given back a parent that has been deleted since. An optional one is cleared, as the delete would have
 * left it. A required one stays as it is, and so its row counts as changed.
 */
export async function forgoLostParents({ org, stage: { db } }: Run): Promise<void> {
  db.exec(`${SCHEMA}; CREATE INDEX formerParentsById ON formerParents (id)`);
  const parents = new Set<string>();
  for (const { object } of db.all<{ object: string }>('SELECT DISTINCT object FROM restores')) {
    const { fields = [] } = (await org.catalog.describe(object)) ?? {};
    for (const { name, nillable, referenceTo } of fields.filter(({ type }) => type === 'reference')) {
      const restored = db.run(
        `INSERT INTO formerParents (id, child, field, required)
         SELECT record ->> ?1, id, ?1, ?2 FROM restores WHERE object = ?3 AND record ->> ?1 IS NOT NULL`,
        name,
        Number(!nillable),
        object,
      );
      if (restored > 0) for (const parent of referenceTo) parents.add(parent);
    }
  }
  if (parents.size === 0) return;
  const readable = (await org.catalog.objects()).filter(({ name, queryable }) => queryable && parents.has(name));
  const prefixes = readable.map(({ keyPrefix }) => keyPrefix);
  db.run(
    'DELETE FROM formerParents WHERE substr(id, 1, 3) NOT IN (SELECT value FROM json_each(?))',
    JSON.stringify(prefixes.filter(Boolean)),
  );
  for (const { name, keyPrefix } of readable) {
    const ids = db
      .pages<{ n: number; id: string }>('SELECT n, id FROM formerParents WHERE substr(id, 1, 3) = ?', keyPrefix ?? '')
      .flatMap((page) => [...new Set(page.map(({ id }) => quote(id)))]);
    await org.read.eachIn({ object: name, fields: ['Id'] }, 'Id', ids, (rows) => {
      for (const { Id } of rows) db.run('DELETE FROM formerParents WHERE id = ?', Id!);
    });
  }
  type Lost = { child: string; field: string; required: number };
  for (const { child, field, required } of db.iterate<Lost>('SELECT * FROM formerParents')) {
    const change = required ? 'json_remove(record, ?1)' : 'json_set(record, ?1, NULL)';
    db.run(`UPDATE restores SET record = ${change} WHERE id = ?2`, `$.${field}`, child);
    if (required)
      db.run(
        "INSERT OR IGNORE INTO kept (id, object, cause) SELECT id, object, 'changed' FROM restores WHERE id = ?",
        child,
      );
  }
  db.run("DELETE FROM restores WHERE record = '{}'");
}

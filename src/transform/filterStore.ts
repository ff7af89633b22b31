import { Database } from '../core/database.ts';

let engine: Database | undefined;

/** Has SQLite evaluate the SQL of a `ComputedTerm` on one row's values at a time. Throws if it is malformed. */
export function compileSql(sql: string): (values: Array<string | null>) => boolean {
  engine ??= new Database(':memory:');
  const statement = engine.sqlite.prepare(`SELECT 1 WHERE (${sql})`);
  return (values) => statement.get(...values) !== undefined;
}

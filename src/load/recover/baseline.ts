import { fieldOf, type ObjectDescribe } from '../../graph/describe.ts';
import { allOf, literal, quote } from '../../org/soql.ts';
import type { Row } from '../../org/values.ts';
import type { Run } from '../run.ts';

/** Tells a job's rows from older ones without trusting any clock: they meet `condition`, and are not among `ids`. */
export type Baseline = { object: string; condition: string; ids: string[] };

const NEWEST = 200;
const A_MINUTE = 60_000;

/** Notes the newest rows that the running user has made, before the job inserts any. */
export async function takeBaseline({ org }: Run, describe: ObjectDescribe, written: string[] = []): Promise<Baseline> {
  const object = describe.name;
  // Audit fields that the job itself writes say nothing about who made a row, or when.
  const trusted = (name: string): boolean => fieldOf(describe, name) !== undefined && !written.includes(name);
  const { userId } = await org.identity();
  const mine = trusted('CreatedById') && userId ? `CreatedById = ${quote(userId)}` : undefined;
  const clock = ['CreatedDate', 'SystemModstamp'].find(trusted);
  const idsOf = (rows: Row[]): string[] => rows.map(({ Id }) => Id!);
  if (!clock)
    return { object, condition: mine ?? '', ids: idsOf(await org.read.all({ object, fields: ['Id'], where: mine })) };

  const newest = await org.read.all({
    object,
    fields: ['Id', clock],
    where: mine,
    orderBy: `${clock} DESC`,
    limit: NEWEST,
  });
  const stamp = newest[0]?.[clock];
  if (!stamp) return { object, condition: mine ?? '', ids: [] };
  const since = (operator: string): string => allOf(mine, `${clock} ${operator} ${literal(stamp, 'datetime')}`)!;
  const latest = newest.filter((row) => row[clock]?.slice(0, 19) === stamp.slice(0, 19));
  if (latest.length < NEWEST) return { object, condition: since('>='), ids: idsOf(latest) };
  if (Date.now() - Date.parse(stamp) > A_MINUTE) return { object, condition: since('>'), ids: [] };
  return {
    object,
    condition: since('>='),
    ids: idsOf(await org.read.all({ object, fields: ['Id'], where: since('>=') })),
  };
}

/** An earlier baseline stands for as long as one of its batches may still land. */
export function saveBaseline(run: Run, { object, condition, ids }: Baseline): void {
  const isNew = run.journal.db.run('INSERT OR IGNORE INTO baselines VALUES (?, ?)', object, condition);
  if (isNew) noteStrays(run, object, ids, 'foreign');
}

/** Records rows after the baseline that are someone else's, or that may be. */
export function noteStrays({ journal: { db } }: Run, object: string, ids: string[], kind: 'foreign' | 'doubted'): void {
  db.transaction(() => ids.forEach((id) => db.run('INSERT OR REPLACE INTO strays VALUES (?, ?, ?)', id, object, kind)));
}

export function doubtedIds({ journal }: Run, object: string): Set<string> {
  const rows = journal.db.all<{ id: string }>("SELECT id FROM strays WHERE object = ? AND kind = 'doubted'", object);
  return new Set(rows.map(({ id }) => id));
}

/** The rows made since the baseline that no recorded answer accounts for. */
export async function strayRows({ org, journal }: Run, object: string, fields: string[]): Promise<Row[]> {
  const baseline = journal.db.get<{ condition: string }>('SELECT condition FROM baselines WHERE object = ?', object);
  journal.db.exec('CREATE INDEX IF NOT EXISTS mapByTarget ON map (target)');
  const known = `SELECT 1 FROM changes WHERE id = ?1 UNION ALL SELECT 1 FROM map WHERE target = ?1
    UNION ALL SELECT 1 FROM strays WHERE id = ?1 AND kind = 'foreign'`;
  const ids = new Set<string>();
  await org.read.each({ object, fields: ['Id'], where: baseline?.condition || undefined }, (rows) => {
    for (const { Id } of rows) if (!journal.db.get(known, Id!)) ids.add(Id!);
  });
  const strays = new Map<string, Row>();
  await org.read.eachIn({ object, fields: ['Id', ...fields] }, 'Id', [...ids].map(quote), (rows) => {
    for (const row of rows) strays.set(row.Id!, row);
  });
  return [...strays.values()].sort((a, b) => (a.Id! < b.Id! ? -1 : 1));
}

import { fieldOf, type ObjectDescribe } from '../../../schema/describe.ts';
import { allOf, literal, quote } from '../../../org/soql.ts';
import type { Row } from '../../../core/row.ts';
import type { Run } from '../../run.ts';
import { noteStrays } from './strays.ts';

/** Tells a job's rows from older ones without trusting any clock: they meet `condition`, and are not among `ids`. */
export type Baseline = { object: string; condition: string; ids: string[] };

const NEWEST = 200;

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

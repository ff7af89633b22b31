import { fieldOf, type ObjectDescribe } from '../../../schema/describe.ts';
import { ruleOf } from '../../../schema/rules.ts';
import { bundle } from '../../../core/messages.ts';
import { quote } from '../../../org/soql.ts';
import type { Row } from '../../../core/row.ts';
import type { Sent } from '../../store/journal.ts';
import type { Run } from '../../run.ts';

const messages = bundle('load.recover');

const ROWS_NAMED = 20;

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
  const known = `SELECT 1 FROM map WHERE target = ?1
    UNION ALL SELECT 1 FROM strays WHERE id = ?1 AND kind = 'foreign'`;
  const ids = new Set<string>();
  await org.read.each({ object, fields: ['Id'], where: baseline?.condition || undefined }, (rows) => {
    for (const { Id } of rows) if (!journal.undoLog.has(Id!) && !journal.db.get(known, Id!)) ids.add(Id!);
  });
  const strays = new Map<string, Row>();
  await org.read.eachIn({ object, fields: ['Id', ...fields] }, 'Id', [...ids].map(quote), (rows) => {
    for (const row of rows) strays.set(row.Id!, row);
  });
  return [...strays.values()].sort((a, b) => (a.Id! < b.Id! ? -1 : 1));
}

/** The fields by which sent rows are recognised. */
export function fieldsOf(describe: ObjectDescribe, sent: Sent[]): string[] {
  const names = new Set([...sent.flatMap(({ record }) => Object.keys(record)), ...(ruleOf(describe.name).carry ?? [])]);
  return [...names].filter((name) => (fieldOf(describe, name)?.type ?? 'base64') !== 'base64');
}

/** The error for sent rows that cannot be told from the rows `ids` of the org. */
export function unknownRows({ name }: ObjectDescribe, sent: Sent[], ids: string[]): Error {
  const some = (items: string[]): string =>
    items.slice(0, ROWS_NAMED).join(', ') + (items.length > ROWS_NAMED ? ', ...' : '');
  const rows = sent.map(({ identity, line, record }) => ({
    line,
    identity,
    name: record.Name ?? record.LastName ?? record.Subject,
  }));
  const labels = rows.map((row) => messages.getMessage('rowLabel', [row.line, row.name ?? row.identity]));
  return messages
    .createError('error.unknownRows', [sent.length, name, some(labels), some(ids)])
    .setData({ object: name, rows, ids });
}

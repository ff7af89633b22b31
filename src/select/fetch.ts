import { ruleOf } from '../schema/rules.ts';
import { assertAllowance } from '../org/allowance.ts';
import type { Row } from '../core/row.ts';
import { PAGE_ROWS } from './allowance.ts';
import type { Step } from './itinerary.ts';
import { firstAmong } from './lists.ts';
import { anyRow, inOrder, ownRows, wording, type Question } from './questions.ts';
import { relatedLimit } from './related.ts';
import type { Source } from './source.ts';
import { companionKey, type Table } from './tables.ts';

type EdgeRead = { table: Table; question: Question; key: string[]; cap?: number };

/** How to ask the org for a step's rows. Undefined for a way up, where the rows themselves say. */
function edgeRead(
  { store: { bound } }: Source,
  { direction, relationship, into: [table] }: Step,
): EdgeRead | undefined {
  if (!table || (direction === 'up' && relationship)) return undefined;
  if (!relationship) {
    return {
      table,
      question: { ...anyRow(table), where: ruleOf(table.name).companion?.where },
      key: companionKey(table),
    };
  }
  const { field, cap, name } = relationship;
  const question = ownRows(bound, table);
  const place = `${bound.block?.place}.children (${name})`;
  return { table, question: cap ? inOrder(question, { place, ...cap }) : question, key: [field.name], cap: cap?.limit };
}

/** The piece that holds a step's edges. Steps that ask the same of the org share one. */
export function pieceOf(source: Source, step: Step): number | undefined {
  const read = edgeRead(source, step);
  return read && source.store.ledger.piece(wording(read.question, read.key, read.cap));
}

/** Finds the children of some parents. It reads their rows too, unless some may not be taken. */
export async function openEdges(source: Source, step: Step, piece: number, parents: string[]): Promise<void> {
  const { ledger, bound } = source.store;
  const read = edgeRead(source, step);
  if (!read) return;
  const { table, question, key, cap } = read;
  await assertAllowance(source.context.org, Math.floor(parents.length / PAGE_ROWS));
  const within = { field: key[0] ?? 'Id', ids: parents };
  const link = (rows: Row[]): void => {
    for (const row of rows) ledger.link(piece, key.map((field) => row[field] ?? '').join(''), row.Id ?? '', cap);
  };
  if (cap === undefined && !source.hasExclusions(table) && !relatedLimit(bound, table)) {
    await source.rows(table, question, { cause: step.name, within, then: link });
  } else {
    // An excluded child takes no place under a cap.
    if (cap !== undefined) await source.screen(table, anyRow(table), within.field, () => parents);
    await source.keys(question, ['Id', ...key], link, within);
  }
  ledger.noteOpened(piece, parents);
}

/** Reads rows by their ids, and bars those that do not come. */
export async function fetchMissing(source: Source, table: Table, ids: string[], cause?: string): Promise<void> {
  const { ledger, bound } = source.store;
  if (source.hasExclusions(table)) await source.screen(table, anyRow(table), 'Id', () => ids);
  const unseen = new Set(source.hasExclusions(table) ? ids.filter((id) => !ledger.barOf(id)) : ids);
  const then = (rows: Row[]): void => rows.forEach((row) => unseen.delete(row.Id ?? ''));
  const question = bound.block ? anyRow(table) : ownRows(bound, table);
  await source.rows(table, question, { cause, within: { field: 'Id', ids: [...unseen] }, then });
  ledger.bar([...unseen], 'absent');
}

/** Reads as many of a table's wanted rows as its LIMIT has room for, and bars the rest. */
export async function admit(source: Source, table: Table): Promise<void> {
  const { db, ledger, marks, bound } = source.store;
  const { limit = 0, orderBy } = relatedLimit(bound, table) ?? {};
  const [wanted, chosen] = [ledger.piece('wanted under a limit'), ledger.piece('chosen under a limit')];
  ledger.clear(wanted);
  ledger.clear(chosen);
  marks.listMissing(table, wanted);
  const room = limit - db.number(`SELECT count(*) FROM ${source.store.nameOf(table)}`);
  const question = inOrder(ownRows(bound, table), { place: table.entries[0].place, orderBy });
  if (room > 0) await firstAmong(source, question, wanted, chosen, room);
  await source.rows(table, anyRow(table), { within: { field: 'Id', ids: ledger.ids(chosen) } });
  const stored = `SELECT id FROM ${source.store.nameOf(table)}`;
  const rest = `SELECT id, 'beyond' FROM ${ledger.lists} WHERE piece = ? AND id NOT IN (${stored})`;
  db.run(`INSERT OR IGNORE INTO ${ledger.barred} ${rest}`, wanted);
}

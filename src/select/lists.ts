import { allOf, quote } from '../org/soql.ts';
import type { Row } from '../core/row.ts';
import { wording, type Question } from './questions.ts';
import { idsOf, type Source } from './source.ts';
import type { Table } from './tables.ts';

/** The most ids that surely fit in one statement, which is as far as the org can sort a list. */
const ONE_STATEMENT = 2000;

/** Reads all rows of a question into the store, unless an earlier run has. With `listed`, notes their ids too. */
export async function readWhole(source: Source, table: Table, question: Question, listed: boolean): Promise<number> {
  const { ledger } = source.store;
  const piece = ledger.piece(wording(question, listed));
  if (ledger.depthOf(piece) === Infinity) return piece;
  const checkpoint = ledger.checkpoint(piece);
  if (!checkpoint.load()) ledger.clear(piece);
  const then = listed ? (rows: Row[]) => ledger.append(piece, idsOf(rows)) : undefined;
  await source.rows(table, { ...question, checkpoint }, { then });
  ledger.finish(piece);
  return piece;
}

/** Lists the ids of a question's rows, without the excluded ones: the first `depth` at least, if it has an order. */
export async function readIds(source: Source, table: Table, question: Question, depth = Infinity): Promise<number> {
  const { ledger } = source.store;
  const piece = ledger.piece(wording(question, 'ids'));
  const { limit: most = Infinity } = question;
  const wanted = Math.min(depth, most);
  for (let reach = wanted; ledger.depthOf(piece) < depth; reach *= 2) {
    const limited = { ...question, limit: reach === Infinity ? undefined : reach };
    // The excluded rows among the first few are all among the first few that are excluded.
    if (source.hasExclusions(table)) {
      await source.screen(table, { ...limited, limit: limited.limit && reach + (question.offset ?? 0), offset: 0 });
    }
    ledger.clear(piece);
    let [seen, kept] = [0, 0];
    await source.keys(limited, ['Id'], (rows) => {
      seen += rows.length;
      kept += appendSome(source, piece, idsOf(rows), most - kept);
    });
    ledger.finish(piece, seen < reach || kept === most ? Infinity : kept);
  }
  return piece;
}

/** Adds to a list the first rows of a question that are on another list too. */
export async function firstAmong(
  source: Source,
  question: Question,
  among: number,
  piece: number,
  most: number,
): Promise<void> {
  const { ledger } = source.store;
  let kept = 0;
  const keep = (rows: Row[]): void => {
    const ids = idsOf(rows).filter((id) => ledger.has(among, id));
    kept += appendSome(source, piece, ids, most - kept);
  };
  const count = ledger.length(among);
  if (count === 0) return;
  if (!question.orderBy) return source.keys(question, ['Id'], keep, { field: 'Id', ids: ledger.ids(among) });
  const few = count <= ONE_STATEMENT ? `Id IN (${[...ledger.ids(among)].map(quote).join()})` : undefined;
  await source.keys({ ...question, where: allOf(few, question.where) }, ['Id'], keep);
}

function appendSome({ store: { ledger } }: Source, piece: number, ids: string[], room: number): number {
  const fresh = ids.filter((id) => ledger.barOf(id) !== 'excluded' && !ledger.has(piece, id));
  return ledger.append(piece, fresh.slice(0, room));
}

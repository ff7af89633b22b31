import { otherEnd } from '../schema/paths.ts';
import type { Edge } from '../schema/rank.ts';
import type { Row } from '../core/row.ts';
import type { Question } from './questions.ts';
import type { Source, Within } from './source.ts';
import type { Table } from './tables.ts';

/** One object of a joined combination. Its row meets the question and is on all of the lists. */
export type Member = { table: Table; question: Question; lists: number[]; isCriterion: boolean };

type Node = Member & { name: string; lookups: string[] };
type Branch = { near: Node; nearColumn: string; far: Node; farColumn: string };

/**
 * Fills each criterion's `result` list with its rows that are part of a combination that meets all the criteria.
 * The routes form a tree. Keys are read outwards from its smallest member, and then pruned in both directions.
 */
export async function conjoin(
  source: Source,
  members: Member[],
  routes: Edge[],
  results: Map<Table, number>,
): Promise<void> {
  const { db, ledger } = source.store;
  const nodes = members.map((member, index): Node => {
    const lookups = routes.filter(({ child }) => child === member.table.describe).map(({ field }) => field.name);
    const name = `${ledger.lists}_${[...results.values()].join('_')}_member${index}`;
    const columns = [...new Set(lookups)].map((lookup) => `, "${lookup}" TEXT`).join('');
    db.exec(`DROP TABLE IF EXISTS ${name}; CREATE TEMP TABLE ${name} (Id TEXT PRIMARY KEY${columns}) WITHOUT ROWID`);
    return { ...member, name, lookups: [...new Set(lookups)] };
  });

  const branches: Branch[] = [];
  async function read(node: Node, within?: Within, from?: Edge): Promise<void> {
    const fields = ['Id', ...node.lookups];
    const insert = `INSERT OR IGNORE INTO ${node.name} VALUES (${fields.map(() => '?').join()})`;
    const keep = (rows: Row[]): void => {
      for (const row of rows.filter(({ Id }) => node.lists.every((list) => ledger.has(list, Id ?? '')))) {
        db.run(insert, ...fields.map((field) => row[field] ?? null));
      }
    };
    await source.keys(node.question, fields, keep, within);
    await Promise.all(routes.filter((edge) => edge !== from).map((edge) => cross(node, edge)));
  }

  async function cross(near: Node, edge: Edge): Promise<void> {
    const far = nodes.find(({ table }) => table.name === otherEnd(edge, near.table.name));
    if (!far) return;
    const goesUp = edge.child === near.table.describe;
    const [nearColumn, farColumn] = goesUp ? [edge.field.name, 'Id'] : ['Id', edge.field.name];
    branches.push({ near, nearColumn, far, farColumn });
    const prefix = goesUp && edge.field.referenceTo.length > 1 ? edge.parent.keyPrefix : '';
    const keys = ledger.piece(`${far.name} keys`);
    ledger.clear(keys);
    const values = `SELECT ?, "${nearColumn}" FROM ${near.name} WHERE instr("${nearColumn}", ?) = 1`;
    db.run(`INSERT OR IGNORE INTO ${ledger.lists} (piece, id) ${values}`, keys, prefix);
    await read(far, { field: farColumn, ids: ledger.ids(keys) }, edge);
  }

  const root = await smallest(source, nodes);
  const [list] = root?.lists ?? [];
  if (root) await read(root, list === undefined ? undefined : { field: 'Id', ids: ledger.ids(list) });

  const prune = (node: Node, column: string, other: Node, otherColumn: string): void => {
    const partners = `SELECT "${otherColumn}" FROM ${other.name}`;
    db.run(`DELETE FROM ${node.name} WHERE ("${column}" IN (${partners})) IS NOT TRUE`);
  };
  db.transaction(() => {
    for (const { near, nearColumn, far, farColumn } of branches.toReversed()) prune(near, nearColumn, far, farColumn);
    for (const { near, nearColumn, far, farColumn } of branches) prune(far, farColumn, near, nearColumn);
    for (const { table, name, lists } of nodes) {
      const result = results.get(table);
      if (result === undefined) continue;
      const position = `SELECT n FROM ${ledger.lists} AS l WHERE l.piece = ? AND l.id = m.Id`;
      const ordered = `SELECT ?, m.Id FROM ${name} AS m ORDER BY (${position}), m.Id`;
      ledger.clear(result);
      db.run(`INSERT INTO ${ledger.lists} (piece, id) ${ordered}`, result, lists[0] ?? null);
      ledger.finish(result);
    }
  });
}

/** Starting from the criterion with the fewest rows keeps a broad one from being read whole. */
async function smallest(source: Source, nodes: Node[]): Promise<Node | undefined> {
  const criteria = nodes.filter(({ isCriterion }) => isCriterion);
  if (criteria.length === 1) return criteria[0];
  const sizes = await Promise.all(
    criteria.map(async ({ question, lists: [list] }) =>
      list === undefined ? source.count(question).then((rows) => rows ?? Infinity) : source.store.ledger.length(list),
    ),
  );
  return criteria[sizes.indexOf(Math.min(...sizes))];
}

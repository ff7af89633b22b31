/** Turns a set into the cards of its graph: one for each object, with a line for each lookup. */
import type { Direction, GraphRelationship, SetSelection } from '../../select/report/result.ts';

/** How a relationship was used: towards children, only towards parents, or for no row at all. */
export type Use = Direction | 'unused';

/** One relationship's joins in one direction, as a line on its child's card. */
export type Line = { relationship: GraphRelationship; field: string; use: Use; joins: number[]; rows: number };

/** One object of the graph. */
export type Card = { name: string; rows: number; startingRows?: number; lines: Line[] };

function linesOf(relationship: GraphRelationship, { joins }: SetSelection): Line[] {
  const field = relationship.name.slice(relationship.name.indexOf('.') + 1);
  const lines = (['down', 'up'] as const).flatMap((direction): Line[] => {
    const own = relationship.joins.filter((number) => joins[number - 1]?.direction === direction);
    const rows = own.reduce((sum, number) => sum + (joins[number - 1]?.rows ?? 0), 0);
    return own.length > 0 && (rows > 0 || direction === 'down')
      ? [{ relationship, field, use: direction, joins: own, rows }]
      : [];
  });
  return lines.length > 0 ? lines : [{ relationship, field, use: 'unused', joins: [], rows: 0 }];
}

const firstJoin = ({ joins }: Line): number => joins[0] ?? Number.MAX_SAFE_INTEGER;

export const cardsOf = (set: SetSelection): Card[] =>
  set.objects.map(({ name, uniqueRows }) => {
    const starts = set.graph.starts.filter(({ object }) => object === name);
    return {
      name,
      rows: uniqueRows,
      startingRows: starts.length > 0 ? starts.reduce((sum, { rows }) => sum + rows, 0) : undefined,
      lines: set.graph.relationships
        .filter(({ child }) => child === name)
        .flatMap((relationship) => linesOf(relationship, set))
        .sort((a, b) => firstJoin(a) - firstJoin(b)),
    };
  });

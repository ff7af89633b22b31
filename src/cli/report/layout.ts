/** Places the cards of a graph, and the curves between them. */
import dagre from '@dagrejs/dagre';
import type { Card, Line, Use } from './cards.ts';
import type { Arrow } from './links.ts';

type Point = { x: number; y: number };
type Size = { width: number; height: number };
type LayoutGraph = {
  setGraph(options: object): void;
  setNode(name: string, size: Size): void;
  setEdge(from: string, to: string, options: object, name: string): void;
  node(name: string): Point & Size;
  edge(from: string, to: string, name: string): { points: Point[] };
  graph(): Size;
};

// dagre's own declarations import without file extensions, which Node's module rules do not resolve.
const { graphlib, layout } = dagre as {
  graphlib: { Graph: new (options: object) => LayoutGraph };
  layout: (graph: LayoutGraph) => void;
};

export const HEAD_HEIGHT = 34;
const LINE_HEIGHT = 21;

export type PlacedCard = Card & { x: number; y: number; height: number };
/** `path` is SVG path data, from the parent to the child. */
type Curve = { name: string; use: Use; path: string };
type Drawing = { width: number; height: number; cards: PlacedCard[]; curves: Curve[] };

/** dagre keeps a heavier link shorter and straighter. */
const WEIGHTS: Record<Use, number> = { down: 12, up: 3, unused: 1 };
const MARGIN = 12;

const lineCount = ({ lines, startingRows }: Card): number => lines.length + Number(startingRows !== undefined);

const heightOf = (card: Card): number => HEAD_HEIGHT + (lineCount(card) > 0 ? lineCount(card) * LINE_HEIGHT + 8 : 0);

/** How far below the card's top the middle of a line is. Without a line, that of the starting rows. */
export const lineOffset = (card: Card, line?: Line): number =>
  HEAD_HEIGHT + 4 + LINE_HEIGHT * (0.5 + (line ? lineCount(card) - card.lines.length + card.lines.indexOf(line) : 0));

/** Puts parents left of their children, and joins each parent's head to the line of the child's lookup. */
export function layOutCards(cards: Card[], links: Arrow[], cardWidth: number): Drawing {
  const graph = new graphlib.Graph({ multigraph: true });
  // The greedy acyclicer turns round the lightest link of a cycle, so the path always reads left to right.
  graph.setGraph({
    rankdir: 'LR',
    acyclicer: 'greedy',
    ranksep: 80,
    nodesep: 16,
    edgesep: 7,
    marginx: MARGIN,
    marginy: MARGIN,
  });
  for (const card of cards) graph.setNode(card.name, { width: cardWidth, height: heightOf(card) });
  for (const { parent, card, line } of links) {
    const { name, parents } = line.relationship;
    graph.setEdge(parent, card.name, { weight: parents.length > 1 ? 1 : WEIGHTS[line.use] }, name);
  }
  layout(graph);

  const corner = (name: string): Point => {
    const { x, y, height } = graph.node(name);
    return { x: x - cardWidth / 2, y: y - height / 2 };
  };
  const curves = links.map(({ card, line, ...link }): Curve => {
    const { name } = line.relationship;
    const parent = corner(link.parent);
    const child = corner(card.name);
    const half = (parent.x < child.x ? cardWidth : -cardWidth) / 2;
    // dagre's points alternate between gaps and columns. A link runs level through a column and bends in a gap.
    const passes = graph
      .edge(link.parent, card.name, name)
      .points.slice(1, -1)
      .filter((_, index) => index % 2 === 1);
    const ends = [
      { x: parent.x + cardWidth / 2 + half, y: parent.y + HEAD_HEIGHT / 2 },
      ...passes.flatMap(({ x, y }) => [
        { x: x - half, y },
        { x: x + half, y },
      ]),
      { x: child.x + cardWidth / 2 - half, y: child.y + lineOffset(card, line) },
    ];
    return { name, use: line.use, path: curveThrough(ends) };
  });
  return {
    width: Math.ceil(graph.graph().width),
    height: Math.ceil(graph.graph().height),
    cards: cards.map((card) => ({ ...card, ...corner(card.name), height: heightOf(card) })),
    curves: curves.sort((a, b) => WEIGHTS[a.use] - WEIGHTS[b.use]),
  };
}

function curveThrough(points: Point[]): string {
  const at = (x: number, y: number): string => `${Math.round(x)},${Math.round(y)}`;
  return points
    .map(({ x, y }, index) => {
      const from = points[index - 1];
      return from ? `C${at((from.x + x) / 2, from.y)} ${at((from.x + x) / 2, y)} ${at(x, y)}` : `M${at(x, y)}`;
    })
    .join('');
}

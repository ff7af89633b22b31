/** A directed graph over the nodes 0 to size - 1, in parallel arrays so that millions of edges stay small. */
export type Digraph<Nodes extends number[] | Int32Array = number[]> = { size: number; from: Nodes; to: Nodes };
type AnyDigraph = Digraph<number[] | Int32Array>;

const NONE = -1;

/** Sorts edges into linked lists, one for each number below the graph's size. A list starts at `first` and ends at NONE. */
function linkedLists(
  { size, from }: AnyDigraph,
  edges: Iterable<number>,
  listOf: (edge: number) => number,
): { first: Int32Array; after: Int32Array } {
  const first = new Int32Array(size).fill(NONE);
  const after = new Int32Array(from.length);
  for (const edge of edges) {
    after[edge] = first[listOf(edge)]!;
    first[listOf(edge)] = edge;
  }
  return { first, after };
}

/** Numbers each node's strongly connected component (Tarjan's method), so that no edge leads to a higher number. */
export function components(graph: AnyDigraph, edges: Iterable<number> = graph.from.keys()): Int32Array {
  const { size, from, to } = graph;
  const { first: nextEdgeOfNode, after: edgeAfter } = linkedLists(graph, edges, (edge) => from[edge]!);
  const component = new Int32Array(size).fill(NONE);
  // When each node was first visited, from 1, and the earliest visit that it can reach among the unassigned nodes.
  const visit = new Int32Array(size);
  const lowest = new Int32Array(size);
  const unassigned: number[] = [];
  let visits = 0;
  let count = 0;
  for (let root = 0; root < size; root++) {
    // An explicit stack, because a chain of rows can be deeper than the call stack.
    const path = visit[root] ? [] : [root];
    while (path.length > 0) {
      const node = path.at(-1)!;
      if (!visit[node]) {
        visits++;
        visit[node] = visits;
        lowest[node] = visits;
        unassigned.push(node);
      }
      const edge = nextEdgeOfNode[node]!;
      if (edge !== NONE) {
        const next = to[edge]!;
        if (!visit[next]) path.push(next);
        else {
          if (component[next] === NONE) lowest[node] = Math.min(lowest[node]!, lowest[next]!);
          nextEdgeOfNode[node] = edgeAfter[edge]!;
        }
        continue;
      }
      path.pop();
      if (lowest[node] !== visit[node]) continue;
      while (component[node] === NONE) component[unassigned.pop()!] = count;
      count++;
    }
  }
  return component;
}

/**
 * Chooses edges to cut so that no cycle is left: only edges on a cycle, the weakest kind first.
 * An edge of weakness 0 cannot be cut; `stuck` lists those that still form cycles.
 */
export function cutCycles(graph: AnyDigraph, weakness: (edge: number) => number): { cut: number[]; stuck: number[] } {
  let cut: number[] = [];
  // At first these are all edges, which are too many to list.
  let remaining: number[] | undefined;
  for (;;) {
    const component = components(graph, remaining);
    const isOnCycle = (edge: number): boolean => component[graph.from[edge]!] === component[graph.to[edge]!];
    const edges = (remaining?.values() ?? graph.from.keys()).filter(isOnCycle).toArray();
    const weakest = edges.reduce((most, edge) => Math.max(most, weakness(edge)), 0);
    if (weakest === 0) return { cut, stuck: edges };
    cut = cut.concat(edges.filter((edge) => weakness(edge) === weakest));
    remaining = edges.filter((edge) => weakness(edge) !== weakest);
  }
}

/** For each node, the length of the longest chain of edges that ends at it. Cut edges, and those on a cycle, are passed over. */
export function depths(graph: AnyDigraph, cut: ReadonlySet<number>): Int32Array {
  const uncut = (): Iterable<number> => graph.from.keys().filter((edge) => !cut.has(edge));
  const component = components(graph, uncut());
  const { first, after } = linkedLists(graph, uncut(), (edge) => component[graph.from[edge]!]!);
  const depth = new Int32Array(graph.size);
  // Chains start at the components with the highest numbers.
  for (let number = graph.size - 1; number >= 0; number--) {
    for (let edge = first[number]!; edge !== NONE; edge = after[edge]!) {
      const to = graph.to[edge]!;
      if (component[to] !== number) depth[to] = Math.max(depth[to]!, depth[graph.from[edge]!]! + 1);
    }
  }
  return depth;
}

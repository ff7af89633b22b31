/** A directed graph over the nodes 0 to size - 1, in parallel arrays so that millions of edges stay small. */
export type Digraph = { size: number; from: number[]; to: number[] };

const NONE = -1;

/** Numbers each node's strongly connected component (Tarjan's method), so that no edge leads to a higher number. */
export function components({ size, from, to }: Digraph, edges: Iterable<number> = from.keys()): Int32Array {
  // Each node's edges form a linked list, which ends at NONE.
  const nextEdgeOfNode = new Int32Array(size).fill(NONE);
  const edgeAfter = new Int32Array(from.length);
  for (const edge of edges) {
    edgeAfter[edge] = nextEdgeOfNode[from[edge]!]!;
    nextEdgeOfNode[from[edge]!] = edge;
  }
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
export function cutCycles(graph: Digraph, weakness: (edge: number) => number): { cut: number[]; stuck: number[] } {
  let cut: number[] = [];
  let edges = [...graph.from.keys()];
  for (;;) {
    const component = components(graph, edges);
    edges = edges.filter((edge) => component[graph.from[edge]!] === component[graph.to[edge]!]);
    const weakest = edges.reduce((most, edge) => Math.max(most, weakness(edge)), 0);
    if (weakest === 0) return { cut, stuck: edges };
    cut = cut.concat(edges.filter((edge) => weakness(edge) === weakest));
    edges = edges.filter((edge) => weakness(edge) !== weakest);
  }
}

/** For each node, the length of the longest chain of these edges that ends at it. Edges on a cycle are passed over. */
export function depths(graph: Digraph, edges: number[]): Int32Array {
  const component = components(graph, edges);
  const depth = new Int32Array(graph.size);
  const fromRootsOn = edges.toSorted((a, b) => component[graph.from[b]!]! - component[graph.from[a]!]!);
  for (const edge of fromRootsOn) {
    const from = graph.from[edge]!;
    const to = graph.to[edge]!;
    if (component[from] !== component[to]) depth[to] = Math.max(depth[to]!, depth[from]! + 1);
  }
  return depth;
}

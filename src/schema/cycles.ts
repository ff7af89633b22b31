/** A directed graph over the nodes 0 to size - 1, in parallel arrays so that millions of edges stay small. */
export type Digraph = { size: number; from: number[]; to: number[] };

/** Numbers each node's strongly connected component (Tarjan's method), so that no edge leads to a higher number. */
export function components({ size, from, to }: Digraph, edges: Iterable<number> = from.keys()): Int32Array {
  const nextEdgeOfNode = new Int32Array(size).fill(-1);
  const edgeAfter = new Int32Array(from.length);
  for (const edge of edges) {
    edgeAfter[edge] = nextEdgeOfNode[from[edge]!]!;
    nextEdgeOfNode[from[edge]!] = edge;
  }
  const component = new Int32Array(size).fill(-1);
  const visit = new Int32Array(size);
  const lowest = new Int32Array(size);
  const unassigned: number[] = [];
  let visits = 0;
  let count = 0;
  for (let root = 0; root < size; root++) {
    // An explicit stack, because a chain of rows can be deeper than the call stack.
    for (const path = visit[root] ? [] : [root]; path.length > 0;) {
      const node = path.at(-1)!;
      if (!visit[node]) {
        visit[node] = lowest[node] = ++visits;
        unassigned.push(node);
      }
      const edge = nextEdgeOfNode[node]!;
      if (edge >= 0) {
        const next = to[edge]!;
        if (!visit[next]) path.push(next);
        else {
          if (component[next]! < 0) lowest[node] = Math.min(lowest[node]!, lowest[next]!);
          nextEdgeOfNode[node] = edgeAfter[edge]!;
        }
        continue;
      }
      path.pop();
      if (lowest[node] !== visit[node]) continue;
      while (component[node]! < 0) component[unassigned.pop()!] = count;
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
  for (let edges = [...graph.from.keys()]; ;) {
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
  for (const edge of edges.toSorted((a, b) => component[graph.from[b]!]! - component[graph.from[a]!]!)) {
    const [from, to] = [graph.from[edge]!, graph.to[edge]!];
    if (component[from] !== component[to]) depth[to] = Math.max(depth[to]!, depth[from]! + 1);
  }
  return depth;
}

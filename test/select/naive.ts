// The selection rules, in memory and step by step, for a world of custom objects and a configured path.

function relationshipsOf({ objects }) {
  const rank = ({ cascade, required, field, child, to }) => `${+!cascade}${+!required} ${field} ${child} ${to}`;
  return Object.entries(objects)
    .flatMap(([child, { lookups }]) => Object.entries(lookups).map(([field, lookup]) => ({ child, field, ...lookup })))
    .sort((a, b) => rank(a).localeCompare(rank(b), 'en'));
}

function untilStill(set: Set<unknown>, grow: () => void) {
  for (let size = -1; size < set.size; grow()) size = set.size;
}

function routesOf(relationships, objects: string[]) {
  const routes = new Map([[objects[0], []]]);
  for (const [object, route] of routes) {
    for (const link of relationships.filter(({ child, to }) => child === object || to === object)) {
      const other = link.child === object ? link.to : link.child;
      if (!routes.has(other)) routes.set(other, [...route, link]);
    }
  }
  return objects.every((name) => routes.has(name))
    ? [...new Set(objects.flatMap((name) => routes.get(name)))]
    : undefined;
}

/** Tries every combination of one row for each object on the routes. */
function startingRows({ rows }, criteria, routes): string[] {
  const objects = new Set([criteria[0].object, ...routes.flatMap(({ child, to }) => [child, to])]);
  let combinations = [{}];
  for (const object of objects) {
    combinations = combinations
      .flatMap((combination) => rows[object].map((row) => ({ ...combination, [object]: row })))
      .filter((rowOf) =>
        routes.every(({ child, field, to }) => !rowOf[child] || !rowOf[to] || rowOf[child][field] === rowOf[to].Key__c),
      );
  }
  return combinations
    .filter((rowOf) => criteria.every(({ object, kinds }) => [...kinds].includes(rowOf[object].Kind__c)))
    .flatMap((rowOf) => criteria.map(({ object }) => rowOf[object].Key__c));
}

function walk({ rows }, all, path, starts: string[], objects: string[], integrity: string) {
  const held = new Set(starts);
  const along = (links, add) => {
    for (const { child, field } of links) for (const row of rows[child]) add(row.Key__c, row[field]);
  };
  const down = (links) => untilStill(held, () => along(links, (child, parent) => held.has(parent) && held.add(child)));
  const up = () => untilStill(held, () => along(all, (child, parent) => parent && held.has(child) && held.add(parent)));
  if (integrity === 'transactional') {
    untilStill(held, () => [down(path), up()]);
    return [...held];
  }
  const covered = new Set(objects);
  let unused = path;
  untilStill(covered, () => {
    untilStill(covered, () => unused.forEach(({ child, to }) => covered.has(to) && covered.add(child)));
    down(unused.filter(({ to }) => covered.has(to)));
    unused = unused.filter(({ to }) => !covered.has(to));
    up();
    untilStill(covered, () => all.forEach(({ child, to }) => covered.has(child) && covered.add(to)));
  });
  return [...held];
}

/** The keys that ORed groups of criteria select. Undefined if a group has no route. */
export function naiveSelection(world, children: string[], groups, integrity: string): string[] | undefined {
  const all = relationshipsOf(world);
  const path = all.filter(({ child, field }) => children.includes(`${child}.${field}`));
  const held = [];
  for (const criteria of groups) {
    const objects = criteria.map(({ object }) => object);
    const routes = routesOf(path, objects) ?? routesOf(all, objects);
    if (!routes) return undefined;
    held.push(...walk(world, all, path, startingRows(world, criteria, routes), objects, integrity));
  }
  return [...new Set(held)];
}

import type { Hierarchy, SubsetBlock } from './plan.ts';
import type { SubsetJson } from './schema/subset.ts';
import { namesIn } from './schema/values.ts';

export const subsetOf = (json: SubsetJson, place: string): SubsetBlock => ({
  place,
  criteria: json.criteria.map(({ object, where, orderBy, limit, hierarchy, cover }) => ({
    object,
    where: where || undefined,
    orderBy: orderBy || undefined,
    limit,
    hierarchy: hierarchy && hierarchyOf(hierarchy),
    cover: namesIn(cover).length > 0 ? namesIn(cover) : undefined,
  })),
  logic: json.logic || undefined,
  integrity: json.integrity ?? 'path',
  children: json.children?.map((child) =>
    typeof child === 'string'
      ? { relationship: child }
      : { relationship: child.relationship, orderBy: child.orderBy || undefined, limit: child.limit },
  ),
  exclude: (json.exclude ?? []).map(({ object, where }) => ({ object, where })),
});

function hierarchyOf(json: NonNullable<SubsetJson['criteria'][number]['hierarchy']>): Hierarchy {
  const { select, values, key = 'Id', traverse = false, link, composite, list } = json;
  return {
    select,
    values: (typeof values === 'string' ? values.split(',') : values).map((name) => `${name}`.trim()).filter(Boolean),
    key,
    traverse,
    link: typeof link === 'string' ? link : { object: link.object, parent: link.parent, child: link.child },
    composite: composite || undefined,
    list: list || undefined,
  };
}

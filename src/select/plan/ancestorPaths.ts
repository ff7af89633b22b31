/** Lets selection climb several levels of a hierarchy in one query, by reading ids such as `Parent.Parent.ParentId`. */
import { MAX_PATH_STEPS } from '../../org/soql.ts';
import { atOrAbove } from '../../schema/relationships.ts';
import { objectNamed, type BoundSet, type SourceObject } from './boundSet.ts';

/** A path that gives the id of a record of `ancestor`. */
export type AncestorPath = { path: string; ancestor: SourceObject };

/** Each path can cost the query a join. SOQL allows 55, and the plan's keys may need some. */
const MAX_PATHS = 28;

/**
 * The paths to grandparents and beyond, the shortest first, through the lookups that can lead back to the object.
 * A subset holds every parent, and so every record that these paths give. A set with `exclude`, or without a `subset`
 * block, may leave parents out, so it gets no paths.
 */
export function ancestorPaths(bound: BoundSet, object: SourceObject): AncestorPath[] {
  if (!bound.block || bound.block.exclusions.length > 0) return [];
  const lookups = bound.relationships.filter(({ field }) => field.relationshipName && field.referenceTo.length === 1);
  const leadingBack = lookups.filter(({ parents }) => atOrAbove(lookups, parents).has(object.name));

  const paths: AncestorPath[] = [];
  const routes = [{ steps: [] as string[], end: object }];
  // An array's iterator also visits what is added meanwhile, so this goes up level by level.
  for (const { steps, end } of routes) {
    for (const { field, parents } of leadingBack.filter(({ child }) => child === end.name)) {
      const ancestor = objectNamed(bound, parents[0]!);
      if (steps.length > 0) paths.push({ path: [...steps, field.name].join('.'), ancestor });
      if (paths.length === MAX_PATHS) return paths;
      if (steps.length < MAX_PATH_STEPS) routes.push({ steps: [...steps, field.relationshipName!], end: ancestor });
    }
  }
  return paths;
}

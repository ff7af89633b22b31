/** Works out from the schema which objects `exclude` can take records from. */
import { isRequired } from '../../schema/fields.ts';
import { atOrBelow, type Relationship } from '../../schema/relationships.ts';
import { objectNamed, type BoundSet } from './boundSet.ts';
import { otherHalfOf } from './derivedColumns.ts';

/** A lookup whose child is left out with its parent. With `flag`, that holds only for the records with that checkbox. */
export type RequiredLookup = Relationship & { flag?: string };

export function requiredLookups(bound: BoundSet): RequiredLookup[] {
  return bound.relationships.flatMap((relationship) => {
    const { field } = relationship;
    const { describe } = objectNamed(bound, relationship.child);
    // A read-only lookup that is never empty, such as a history record's parent, counts as required too.
    const isNeverEmpty = !field.nillable && !field.defaultedOnCreate;
    if (isNeverEmpty || isRequired(describe, field)) return relationship;
    const half = otherHalfOf(describe);
    return half?.lookup === field.name ? { ...relationship, flag: half.flag } : [];
  });
}

/** The objects whose records `exclude` may leave out: those that it names, and those that require them. */
export const excludableObjects = (bound: BoundSet): Set<string> =>
  atOrBelow(requiredLookups(bound), bound.block?.exclusions.map(({ object }) => object.name) ?? []);

import type { Criterion, Entry, Hierarchy, ObjectSet, SubsetBlock } from '../../plan/plan.ts';
import { fieldOf, type FieldDescribe, type ObjectDescribe } from '../../schema/describe.ts';
import type { SourceLookup, Relationship } from '../../schema/relationships.ts';
import { ruleOf } from '../../schema/rules.ts';
import type { CoverField } from '../cover/fields.ts';
import { lookupPathsOf, otherHalfOf, type DerivedColumn } from './derivedColumns.ts';

/** An object set of the plan, with every name resolved against the source's describes and in the source's spelling. */
export type BoundSet = {
  set: ObjectSet;
  objects: SourceObject[];
  relationships: Relationship[];
  block?: BoundBlock;
};

/** One object that a set exports. */
export type SourceObject = {
  name: string;
  describe: ObjectDescribe;
  /** More than one if the set lists the object twice. The object then has the columns and the records of them all. */
  entries: [Entry, ...Entry[]];
  /** `Id` first, then fields, then the key's paths through lookups. */
  columns: string[];
  /** The first entry's key. Each part is a column. */
  key: string[];
  /** The columns that are lookups, whether their parents are in the set or not. */
  lookups: SourceLookup[];
  /** The fields that say how much storage a record takes, as far as the source has them. */
  sizedBy: string[];
  /** Set only under `exclude`. */
  derivedColumns?: DerivedColumn[];
};

/** The set's `subset` block. */
export type BoundBlock = Pick<SubsetBlock, 'place' | 'logic' | 'integrity' | 'namedRecords'> & {
  criteria: BoundCriterion[];
  children?: Relationship[];
  exclusions: Array<{ place: string; object: SourceObject; where: string }>;
};

export type BoundCriterion = Pick<Criterion, 'where' | 'orderBy' | 'limit'> & {
  place: string;
  /** From 1, as `logic` counts. */
  position: number;
  object: SourceObject;
  hierarchy?: BoundHierarchy;
  cover?: CoverField[];
};

export type BoundHierarchy = Omit<Hierarchy, 'key' | 'link'> & {
  key: FieldDescribe;
  /** A self lookup counts as a junction too: each record links its parent to its own `Id`. */
  link: { object: string; parent: string; child: string };
};

/** An object that is known to be in the set. */
export function objectNamed({ objects }: BoundSet, name: string): SourceObject {
  const object = objects.find((candidate) => candidate.name === name);
  if (!object) throw new RangeError(`${name} is not in the set`);
  return object;
}

/** The fields that selection itself reads: those that lead to a record's relatives, and those that `exclude` needs. */
export function linkColumns(object: SourceObject): string[] {
  const columns = [...object.lookups.map(({ field }) => field.name), ...companionKey(object)];
  if (object.derivedColumns) {
    const half = otherHalfOf(object.describe);
    columns.push(...lookupPathsOf(object.derivedColumns), ...(half ? [half.flag] : []));
  }
  return [...new Set(columns)];
}

/**
 * The fields on which a record and its companion agree, the lookup first: a custom price needs the standard price of
 * the same product and currency. Empty for an object that has no such rule.
 */
export function companionKey({ name, describe }: SourceObject): string[] {
  const { companion } = ruleOf(name);
  return companion ? [companion.lookup, ...companion.same].filter((field) => fieldOf(describe, field)) : [];
}

/** What the ids in a lookup begin with if they point at `parent`. Any id will do for a lookup with one parent. */
export const idPrefixIn = (lookup: FieldDescribe, parent: ObjectDescribe): string =>
  lookup.referenceTo.length > 1 ? (parent.keyPrefix ?? '') : '';

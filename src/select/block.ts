import { sameName, type FieldDescribe, type ObjectDescribe } from '../schema/describe.ts';
import { narrowed, type Relationship } from '../schema/relationships.ts';
import type { Context } from '../org/context.ts';
import { bundle } from '../core/messages.ts';
import type { Criterion, Hierarchy, SubsetBlock } from '../plan/plan.ts';
import { findField, findObject, namesOf, nearest } from './names.ts';
import type { Table } from './tables.ts';

const messages = bundle('select');

/** SOQL from the plan, and where it stands there. */
export type Condition = { place: string; where?: string; orderBy?: string };

export type BoundHierarchy = Omit<Hierarchy, 'key' | 'link'> & {
  key: FieldDescribe;
  /** A self lookup is a junction too: each row links its parent to its own `Id`. */
  link: { object: string; parent: string; child: string };
};

export type BoundCriterion = Condition & { table: Table; position: number; limit?: number; hierarchy?: BoundHierarchy };

export type BoundBlock = Pick<SubsetBlock, 'place' | 'logic' | 'integrity'> & {
  criteria: BoundCriterion[];
  children?: Relationship[];
  exclusions: Array<Condition & { table: Table }>;
};

/** Resolves the names in a `subset` block. Each one that is wrong is noted as a problem, and left out. */
export async function bindBlock(
  context: Context,
  block: SubsetBlock,
  tables: Table[],
  relationships: Relationship[],
): Promise<BoundBlock> {
  const findTable = (place: string, name: string): Table | undefined => {
    const table = tables.find((candidate) => sameName(candidate.name, name));
    if (!table) {
      context.diagnostics.error(messages.createError('error.notInSet', [place, name, nearest(name, namesOf(tables))]));
    }
    return table;
  };
  const bindCriterion = async ({ object, ...criterion }: Criterion, index: number): Promise<BoundCriterion[]> => {
    const place = `${block.place}.criteria[${index}]`;
    const table = findTable(place, object);
    if (!table) return [];
    const hierarchy =
      criterion.hierarchy && (await bindHierarchy(context, `${place}.hierarchy`, table.describe, criterion.hierarchy));
    return [{ ...criterion, place, table, position: index + 1, hierarchy }];
  };
  return {
    ...block,
    criteria: (await Promise.all(block.criteria.map(bindCriterion))).flat(),
    children: block.children && bindChildren(context, block, relationships),
    exclusions: block.exclude.flatMap(({ object, where }, index) => {
      const place = `${block.place}.exclude[${index}]`;
      const table = findTable(place, object);
      return table ? { place, table, where } : [];
    }),
  };
}

function bindChildren({ diagnostics }: Context, block: SubsetBlock, relationships: Relationship[]): Relationship[] {
  const known = relationships.flatMap((relationship) => [
    relationship,
    ...relationship.parents.flatMap(
      (parent) =>
        narrowed({ ...relationship, name: `${relationship.name}$${parent}` }, (name) => name === parent) ?? [],
    ),
  ]);
  const children: Relationship[] = [];
  for (const [index, { relationship: name, limit, orderBy }] of (block.children ?? []).entries()) {
    const place = `${block.place}.children[${index}]`;
    const found = known.find((candidate) => sameName(candidate.name, name));
    if (!found) {
      const near = nearest(name, namesOf(name.includes('$') ? known : relationships));
      diagnostics.error(messages.createError('error.unknownRelationship', [place, name, near]));
    } else if (children.some(({ edges }) => edges.some((edge) => found.edges.includes(edge)))) {
      diagnostics.error(messages.createError('error.relationshipTwice', [place, found.name]));
    } else {
      children.push(limit === undefined ? found : { ...found, cap: { limit, orderBy } });
    }
  }
  return children;
}

async function bindHierarchy(
  context: Context,
  place: string,
  describe: ObjectDescribe,
  { link, ...hierarchy }: Hierarchy,
): Promise<BoundHierarchy | undefined> {
  const key = findField(context, `${place}.key`, describe, hierarchy.key);
  const junction = typeof link === 'string' ? describe : await findObject(context, `${place}.link`, link.object);
  if (!junction) return undefined;
  const findLookup = (name: string): string | undefined => {
    const field = findField(context, `${place}.link`, junction, name);
    if (field && !field.referenceTo.includes(describe.name)) {
      const lookups = namesOf(junction.fields.filter(({ referenceTo }) => referenceTo.includes(describe.name)));
      const tokens = [`${place}.link`, field.name, describe.name, nearest(name, lookups)];
      context.diagnostics.error(messages.createError('error.notAParent', tokens));
    }
    return field?.name;
  };
  const parent = findLookup(typeof link === 'string' ? link : link.parent);
  const child = typeof link === 'string' ? 'Id' : findLookup(link.child);
  return key && parent && child ? { ...hierarchy, key, link: { object: junction.name, parent, child } } : undefined;
}

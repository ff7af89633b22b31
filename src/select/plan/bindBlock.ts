import { bundle } from '../../core/messages.ts';
import type { Criterion, Hierarchy, SubsetBlock } from '../../plan/plan.ts';
import { namesOf, sameName, type ObjectDescribe } from '../../schema/describe.ts';
import { splitByParent, type Relationship } from '../../schema/relationships.ts';
import { nearestList } from '../../source/nearestField.ts';
import type { SourceContext } from '../../source/recordSource.ts';
import { findCoverField, type CoverField } from '../cover/fields.ts';
import type { BoundBlock, BoundCriterion, BoundHierarchy, BoundSet, SourceObject } from './boundSet.ts';
import { findField, findObject } from './names.ts';

const messages = bundle('select');

/** Resolves the names in a `subset` block. Each wrong one is reported as an error, and left out. */
export async function bindBlock(context: SourceContext, block: SubsetBlock, bound: BoundSet): Promise<BoundBlock> {
  const findInSet = (place: string, name: string): SourceObject | undefined => {
    const object = bound.objects.find((candidate) => sameName(candidate.name, name));
    if (object) return object;
    const nearest = nearestList(name, namesOf(bound.objects));
    context.diagnostics.error(messages.createError('error.notInSet', [place, name, nearest]));
    return undefined;
  };
  const bindCriterion = async (criterion: Criterion, index: number): Promise<BoundCriterion[]> => {
    const place = `${block.place}.criteria[${index}]`;
    const object = findInSet(place, criterion.object);
    if (!object) return [];
    const hierarchy =
      criterion.hierarchy && (await bindHierarchy(context, `${place}.hierarchy`, object.describe, criterion.hierarchy));
    const cover = criterion.cover && (await bindCover(context, `${place}.cover`, bound, object, criterion));
    return [{ ...criterion, place, object, position: index + 1, hierarchy, cover }];
  };
  return {
    ...block,
    criteria: (await Promise.all(block.criteria.map(bindCriterion))).flat(),
    children: block.children && bindChildren(context, block, bound.relationships),
    exclusions: block.exclude.flatMap((exclusion, index) => {
      const place = `${block.place}.exclude[${index}]`;
      const object = findInSet(place, exclusion.object);
      return object ? { place, object, where: exclusion.where } : [];
    }),
  };
}

function bindChildren(
  { diagnostics }: SourceContext,
  block: SubsetBlock,
  relationships: Relationship[],
): Relationship[] {
  const known = [...relationships, ...relationships.flatMap(splitByParent)];
  const children: Relationship[] = [];
  for (const [index, { relationship: name, limit, orderBy }] of (block.children ?? []).entries()) {
    const place = `${block.place}.children[${index}]`;
    const found = known.find((candidate) => sameName(candidate.name, name));
    if (!found) {
      const nearest = nearestList(name, namesOf(name.includes('$') ? known : relationships));
      diagnostics.error(messages.createError('error.unknownRelationship', [place, name, nearest]));
    } else if (children.some(({ edges }) => edges.some((edge) => found.edges.includes(edge)))) {
      diagnostics.error(messages.createError('error.relationshipTwice', [place, found.name]));
    } else {
      children.push(limit === undefined ? found : { ...found, cap: { limit, orderBy } });
    }
  }
  return children;
}

async function bindCover(
  { source: { catalog }, diagnostics }: SourceContext,
  place: string,
  bound: BoundSet,
  object: SourceObject,
  { cover = [], limit, hierarchy }: Criterion,
): Promise<CoverField[]> {
  if (!limit || hierarchy) diagnostics.error(messages.createError('error.coverNeedsLimit', [place]));
  const search = { catalog, diagnostics, objects: bound.objects.map(({ describe }) => describe) };
  const fields = await Promise.all(cover.map((name) => findCoverField(search, object.describe, name, place)));
  return fields.filter((field) => field !== undefined);
}

async function bindHierarchy(
  context: SourceContext,
  place: string,
  describe: ObjectDescribe,
  { link, ...hierarchy }: Hierarchy,
): Promise<BoundHierarchy | undefined> {
  const key = findField(context, `${place}.key`, describe, hierarchy.key);
  const isSelfLookup = typeof link === 'string';
  const junction = isSelfLookup ? describe : await findObject(context, `${place}.link`, link.object);
  if (!junction) return undefined;
  const findLookup = (name: string): string | undefined => {
    const field = findField(context, `${place}.link`, junction, name);
    if (field && !field.referenceTo.includes(describe.name)) {
      const lookups = namesOf(junction.fields.filter(({ referenceTo }) => referenceTo.includes(describe.name)));
      const tokens = [`${place}.link`, field.name, describe.name, nearestList(name, lookups)];
      context.diagnostics.error(messages.createError('error.notAParent', tokens));
    }
    return field?.name;
  };
  const parent = findLookup(isSelfLookup ? link : link.parent);
  const child = isSelfLookup ? 'Id' : findLookup(link.child);
  return key && parent && child ? { ...hierarchy, key, link: { object: junction.name, parent, child } } : undefined;
}

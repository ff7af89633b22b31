/** The plan's `subset` block: where the subset starts, and which children it takes. */
import type { OrgClient } from '../org/client.ts';
import type { Context } from '../org/context.ts';
import { fieldOf, lookupOf, type ObjectDescribe } from '../schema/describe.ts';
import type { Relationship } from '../schema/relationships.ts';
import { ruleOf } from '../schema/rules.ts';
import { findCoverField, withRoutes } from '../select/cover/fields.ts';
import { childName } from './children.ts';
import { exclusionOf } from './eligibleObjects.ts';
import type { Choice } from './objects.ts';
import type { Layout } from './proposal.ts';
import type { PlanRequest, Scope } from './request.ts';

/** Under `--cover`, the most children that a starting record gives by one relationship. */
const CHILDREN_CAP = 25;

/** The plan's `subset` block, as `export.json` spells it. */
export async function subsetBlock(
  context: Pick<Context, 'org' | 'diagnostics'>,
  { where, limit, cover }: PlanRequest,
  layout: Layout,
): Promise<object> {
  const start = layout.scope.starts[0]!;
  const criterion = { object: start.name, where, limit };
  if (cover.length === 0) return { criteria: [criterion], children: layout.children.map(childName) };
  await checkCover(context, start, cover, layout);
  return {
    criteria: [{ ...criterion, cover }],
    children: layout.children.map((child) => (mayBeCapped(child, start) ? capped(child) : childName(child))),
  };
}

/** An opportunity needs all its line items for its amount, and a campaign all its statuses for its members. */
function mayBeCapped(relationship: Relationship, start: ObjectDescribe): boolean {
  const { requires, deletedWith } = ruleOf(relationship.child);
  return relationship.parents.includes(start.name) && !requires && !deletedWith && !isPart(relationship);
}

/** Selection follows these even if `children` does not list them. */
const isPart = ({ child, field }: Relationship): boolean => ruleOf(child).partOf?.[field.name] !== undefined;

function capped(relationship: Relationship): object {
  const hasCreatedDate = fieldOf(relationship.edges[0]!.child, 'CreatedDate');
  return { relationship: childName(relationship), orderBy: hasCreatedDate && 'CreatedDate DESC', limit: CHILDREN_CAP };
}

async function checkCover(
  { org: { catalog }, diagnostics }: Pick<Context, 'org' | 'diagnostics'>,
  start: ObjectDescribe,
  cover: string[],
  { choices, children, relationships }: Layout,
): Promise<void> {
  const search = { catalog, diagnostics, objects: choices.map(({ object }) => object) };
  const down = [...children, ...relationships.filter(isPart)];
  for (const name of cover) {
    const field = await findCoverField(search, start, name, '--cover');
    if (field) withRoutes(field, start.name, { down, up: relationships }, diagnostics);
  }
  diagnostics.refuseIfAny();
}

/** `--cover Case.Status` needs Case in the plan, as if `--add` had named it. */
export async function objectsMissingForCover(
  org: OrgClient,
  { starts, without }: Scope,
  choices: Choice[],
  cover: string[],
): Promise<ObjectDescribe[]> {
  const firstSteps = cover.filter((field) => field.includes('.')).map((field) => field.split('.')[0]!);
  const names = firstSteps.filter((name) => !starts.some((start) => lookupOf(start, name)));
  const objects = await Promise.all(names.map((name) => org.catalog.describe(name)));
  const isMissing = (object: ObjectDescribe): boolean => {
    const role = choices.find((choice) => choice.object === object)?.role;
    // Case may be in the plan as the parent of tasks, which does not bring an account's cases.
    const isChildOfStart = starts.some(({ childRelationships }) =>
      childRelationships.some(({ childSObject }) => childSObject === object.name),
    );
    return role === undefined || (role === 'parent' && isChildOfStart);
  };
  return objects
    .filter((object) => object !== undefined)
    .filter((object) => !exclusionOf(object) && !without.has(object.name) && isMissing(object));
}

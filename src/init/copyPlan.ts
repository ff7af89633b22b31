// The plan of `sf subset copy`: what init would write for the records' objects, starting from just those records.
import type { Diagnostics } from '../core/diagnostics.ts';
import { bundle } from '../core/messages.ts';
import type { OrgClient } from '../org/client.ts';
import { quote } from '../org/soql.ts';
import type { Plan } from '../plan/plan.ts';
import { planInMemory } from '../plan/read.ts';
import { namesOf, sameName, type ObjectDescribe } from '../schema/describe.ts';
import { atOrBelow, splitByParent, type Relationship } from '../schema/relationships.ts';
import { nearestList } from '../source/nearestField.ts';
import { childName, chooseChildren, relationshipsOf, routesToNamed } from './children.ts';
import { planJson } from './draft.ts';
import { exclusionOf } from './eligibleObjects.ts';
import { chooseObjects, type Choice } from './objects.ts';
import { proposeEntries, type Proposal } from './proposal.ts';
import { isSameOrgHost, parseRecordAddress } from './recordAddress.ts';
import { scopeOf, type Scope } from './request.ts';

const messages = bundle('subset.copy');
const initMessages = bundle('subset.init');

/** `records` are ids and URLs, as the user gave them. `dir` is the working directory. */
export type CopyRequest = { records: string[]; with: string[]; mask?: boolean; accept: string[]; dir: string };

type NamedRecord = { id: string; object: ObjectDescribe };

export async function planCopy(org: OrgClient, request: CopyRequest, diagnostics: Diagnostics): Promise<Plan> {
  const records = await findRecords(org, request.records, diagnostics);
  // The order of the flags must not change the plan, or an interrupted copy would not resume.
  const sorted = records.toSorted((a, b) => Number(a.id > b.id) - Number(a.id < b.id));
  const byObject = Map.groupBy(sorted, ({ object }) => object);
  // This refuses the copy if any record or object was wrong.
  const scope = { ...(await scopeOf(org, { with: request.with }, diagnostics)), starts: [...byObject.keys()] };
  const choices = await chooseObjects(org, { ...scope, takesOwnedChildren: true });
  const relationships = relationshipsOf(choices);
  const children = chooseChildren(choices, relationships, routesDown(scope, choices, relationships, diagnostics));
  diagnostics.refuseIfAny();

  const proposal = await proposeEntries({ org, diagnostics }, { scope, choices, relationships, children }, request);
  const criteria = [...byObject].map(([object, ofObject]) => ({
    object: object.name,
    where: `Id IN (${ofObject.map(({ id }) => quote(id)).join(', ')})`,
  }));
  const accept = acceptedFields(request.accept, proposal);
  const json = planJson(proposal, { subset: { criteria, children: children.map(childName) }, accept });
  const plan = planInMemory(json, request.dir, diagnostics);
  plan.sets[0]!.subset!.namedRecords = records.map(({ id }) => id);
  return plan;
}

/** The fields of `--accept`, spelt and ordered as the org has them, so that the same fields give the same plan. */
function acceptedFields(given: string[], { objects, privacy }: Proposal): string[] {
  const ofObjects = objects.flatMap(({ object }) => object.fields.map(({ name }) => `${object.name}.${name}`));
  // The clear fields also hold the keys of parents that the plan does not list.
  const known = [...new Set([...ofObjects, ...(privacy?.clear ?? [])])];
  const unknown = given.find((name) => !known.some((field) => sameName(field, name)));
  if (unknown) throw messages.createError('error.unknownField', [unknown], [nearestList(unknown, known)]);
  return known.filter((field) => given.some((name) => sameName(field, name)));
}

/** The records in the order given, each once. Any that the org does not have is reported as an error. */
async function findRecords(org: OrgClient, given: string[], diagnostics: Diagnostics): Promise<NamedRecord[]> {
  const identified = await Promise.all(given.map((text) => identify(org, text, diagnostics)));
  const byId = new Map(identified.flatMap((record) => (record ? [[record.id, record]] : [])));
  const absent = new Set(byId.keys());
  const reads = [...Map.groupBy(byId.values(), ({ object }) => object.name)].map(([object, records]) => {
    const ids = records.map(({ id }) => id);
    return org.read.byValues({ object, fields: ['Id'] }, 'Id', ids, (found) => {
      for (const { Id } of found) absent.delete(Id!);
    });
  });
  await Promise.all(reads);
  for (const id of absent)
    diagnostics.error(messages.createError('error.recordNotFound', [org.name, byId.get(id)!.object.name, id]));
  return [...byId.values()];
}

async function identify(org: OrgClient, text: string, diagnostics: Diagnostics): Promise<NamedRecord | undefined> {
  const refuse = (key: string, ...tokens: string[]): undefined => {
    diagnostics.error(messages.createError(key, tokens));
    return undefined;
  };
  const address = parseRecordAddress(text);
  if (!address) return refuse('error.notARecord', text);
  const { id, host } = address;
  // A sandbox shares ids with production, so the id alone would quietly copy another org's version of the record.
  const orgHost = new URL(org.http.session.origin).host;
  if (host && !isSameOrgHost(host, orgHost)) return refuse('error.otherOrg', id, host, org.name, orgHost);
  const summary = (await org.catalog.objects()).find(({ keyPrefix }) => keyPrefix === id.slice(0, 3));
  const object = summary && (await org.catalog.describe(summary.name));
  if (!object) return refuse('error.unknownPrefix', org.name, id);
  const exclusion = exclusionOf(object);
  if (exclusion) return refuse('error.cannotCopy', object.name, id, initMessages.getMessage(`why.${exclusion}`));
  return { id, object };
}

/**
 * The relationships that lead down from the records to the objects of `--with`: every direct one, or else the default
 * path. Unlike init, copy never goes up to a parent and down again to its other children.
 */
function routesDown(
  { starts, named }: Scope,
  choices: Choice[],
  relationships: Relationship[],
  diagnostics: Diagnostics,
): Relationship[] {
  const startNames = namesOf(starts);
  const direct = relationships
    .flatMap(splitByParent)
    .filter(({ child, parents }) => namesOf(named).includes(child) && startNames.includes(parents[0]!));
  const onPath = routesToNamed(choices, relationships);
  const below = atOrBelow(onPath, startNames);
  const routes = [...direct, ...onPath.filter(({ parents }) => below.has(parents[0]!))];
  for (const { name } of named.filter((object) => !routes.some(({ child }) => child === object.name)))
    diagnostics.error(messages.createError('error.notAChild', [name, startNames.join(', ')]));
  return routes;
}

import { chunks } from '../core/chunks.ts';
import type { Row } from '../core/row.ts';
import type { OrgClient } from '../org/client.ts';
import { QueryTooHeavyError } from '../org/errors.ts';
import { isHidden, isRefusal } from '../org/faults.ts';
import { allOf, quote, type Select } from '../org/soql.ts';
import { namesOf, type FieldDescribe, type ObjectDescribe } from '../schema/describe.ts';
import type { Edge } from '../schema/rank.ts';

// Small queries that ask how the org's data uses its schema. When one times out, init takes the object in doubt: one
// object too many costs an empty file, and one too few costs its records.

/** Salesforce refuses these as the inner object of a semi-join. */
const NO_SEMI_JOIN = new Set(['Task', 'Event']);
const KEY_SAMPLE_SIZE = 2000;
const LOOKUP_SAMPLE_SIZE = 200;
const VALUE_SAMPLE_SIZE = 200;
const FIELDS_IN_A_SAMPLE = 50;

type Sample = Row[] | 'refused' | 'timedOut';

/** The records, or why the org gives none: it refuses some standard objects and fields, and gives up on a large table. */
async function sample(org: OrgClient, select: Select): Promise<Sample> {
  try {
    return await org.read.all(select);
  } catch (error) {
    if (error instanceof QueryTooHeavyError) return 'timedOut';
    if (isHidden(error) || (isRefusal(error) && error.status === 400)) return 'refused';
    throw error;
  }
}

const firstRecord = (org: OrgClient, object: string, where: string): Promise<Sample> =>
  sample(org, { object, fields: ['Id'], where, limit: 1 });

/** Whether every record is known to have a value in the field. */
export async function isAlwaysSet(org: OrgClient, object: string, field: FieldDescribe): Promise<boolean> {
  if (!field.nillable) return true;
  const records = await firstRecord(org, object, `${field.name} = null`);
  return Array.isArray(records) && records.length === 0;
}

/** Whether the first records, sorted by the fields, all differ in them. Import still refuses a key that two target records share. */
export async function looksUnique(org: OrgClient, object: string, key: FieldDescribe[]): Promise<boolean> {
  const fields = namesOf(key);
  const records = await sample(org, { object, fields, orderBy: fields.join(), limit: KEY_SAMPLE_SIZE });
  if (!Array.isArray(records) || records.length === 0) return false;
  const values = records.map((record) => JSON.stringify(fields.map((field) => record[field])).toLowerCase());
  return new Set(values).size === records.length;
}

/** The relationships by which some record of the org points at a parent. */
export async function edgesInUse(org: OrgClient, edges: Edge[]): Promise<Edge[]> {
  const isInUse = async ({ child, field, parent }: Edge): Promise<boolean> => {
    const byType = field.referenceTo.length > 1 && child.name !== parent.name && !NO_SEMI_JOIN.has(parent.name);
    const where = byType ? `${field.name} IN (SELECT Id FROM ${parent.name})` : `${field.name} != null`;
    const records = await firstRecord(org, child.name, where);
    return Array.isArray(records) ? records.length > 0 : records === 'timedOut';
  };
  const verdicts = await Promise.all(edges.map(isInUse));
  return edges.filter((_, index) => verdicts[index]);
}

/** The lookups that have a value in some record. One query asks about them all, and the next about those still unseen. */
export async function lookupsInUse(org: OrgClient, object: string, lookups: FieldDescribe[]): Promise<FieldDescribe[]> {
  if (lookups.length === 0) return [];
  const fields = lookups.map(({ name }) => name);
  const where = fields.map((name) => `${name} != null`).join(' OR ');
  const records = await sample(org, { object, fields, where, limit: LOOKUP_SAMPLE_SIZE });
  if (records === 'timedOut') return lookups;
  if (records === 'refused') {
    // The org may object to only one of the fields.
    const singly = lookups.length > 1 ? lookups.map((lookup) => lookupsInUse(org, object, [lookup])) : [];
    return (await Promise.all(singly)).flat();
  }
  const seen = lookups.filter(({ name }) => records.some((record) => record[name]));
  if (records.length < LOOKUP_SAMPLE_SIZE || seen.length === 0) return seen;
  const unseen = lookups.filter((lookup) => !seen.includes(lookup));
  return [...seen, ...(await lookupsInUse(org, object, unseen))];
}

/**
 * The objects that a polymorphic lookup points at, in the records that meet `where`. `Task.WhatId` may allow hundreds,
 * so each query asks for the types not seen yet, and the ids' prefixes tell which they are.
 */
export async function parentsInUse(
  org: OrgClient,
  child: ObjectDescribe,
  lookup: FieldDescribe,
  where?: string,
): Promise<string[]> {
  const possible = (await org.catalog.objects()).filter(({ name }) => lookup.referenceTo.includes(name));
  const seen: string[] = [];
  for (;;) {
    const ofOtherTypes =
      seen.length > 0 ? `${lookup.relationshipName}.Type NOT IN (${seen.map(quote).join()})` : undefined;
    const records = await sample(org, {
      object: child.name,
      fields: [lookup.name],
      where: allOf(`${lookup.name} != null`, ofOtherTypes, where),
      limit: KEY_SAMPLE_SIZE,
    });
    if (!Array.isArray(records)) return seen;
    const prefixes = new Set(records.map((record) => record[lookup.name]?.slice(0, 3)));
    const found = possible.filter(
      ({ name, keyPrefix }) => keyPrefix && prefixes.has(keyPrefix) && !seen.includes(name),
    );
    seen.push(...found.map(({ name }) => name));
    if (records.length < KEY_SAMPLE_SIZE || found.length === 0 || !lookup.relationshipName) return seen;
  }
}

/**
 * For each parent that the newest children point at, how many customers do so. A child's customer is the first of the
 * `customerLookups` that has a value, or else the child itself. So one account's many cases count once.
 */
export async function customersOfEachParent(
  org: OrgClient,
  { child, field, parent }: Edge,
  customerLookups: string[],
): Promise<number[]> {
  const records = await sample(org, {
    object: child.name,
    fields: [...new Set(['Id', field.name, ...customerLookups])],
    where: `${field.name} != null`,
    orderBy: 'Id DESC',
    limit: KEY_SAMPLE_SIZE,
  });
  if (!Array.isArray(records)) return [];
  const otherLookups = customerLookups.filter((name) => name !== field.name);
  const customerOf = (record: Row): unknown => [...otherLookups, 'Id'].map((name) => record[name]).find(Boolean);
  // A lookup such as `Task.WhatId` points at other objects too.
  const ofParent = records.filter((record) => record[field.name]?.startsWith(parent.keyPrefix ?? ''));
  const byParent = Map.groupBy(ofParent, (record) => record[field.name]);
  return [...byParent.values()].map((children) => new Set(children.map(customerOf)).size);
}

/** What `judge` makes of each field's values in the newest records. The values themselves are not kept. */
export async function sampleValues<Verdict>(
  org: OrgClient,
  object: string,
  fields: FieldDescribe[],
  judge: (values: string[]) => Verdict,
): Promise<Map<string, Verdict>> {
  const verdicts = new Map<string, Verdict>();
  async function judgeFields(wanted: FieldDescribe[], where?: string): Promise<void> {
    const select = { object, fields: namesOf(wanted), where, orderBy: 'Id DESC', limit: VALUE_SAMPLE_SIZE };
    const records = await sample(org, select);
    if (!Array.isArray(records)) return;
    const valuesOf = ({ name }: FieldDescribe): string[] => records.flatMap((record) => record[name] ?? []);
    for (const field of wanted) verdicts.set(field.name, judge(valuesOf(field)));
    // A custom field that few records have is asked for again, among the records that have a value.
    const unseen = wanted.filter((field) => field.custom && field.filterable && valuesOf(field).length === 0);
    const mayFindMore = records.length === VALUE_SAMPLE_SIZE && (!where || unseen.length < wanted.length);
    if (unseen.length > 0 && mayFindMore)
      await judgeFields(unseen, unseen.map(({ name }) => `${name} != null`).join(' OR '));
  }
  for (const some of chunks(fields, FIELDS_IN_A_SAMPLE)) await judgeFields(some);
  return verdicts;
}

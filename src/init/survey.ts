import type { ObjectDescribe } from '../graph/describe.ts';
import type { Edge } from '../graph/rank.ts';
import type { OrgClient } from '../org/client.ts';
import { RequestFailedError } from '../org/errors.ts';

/** Salesforce refuses these as the inner object of a semi-join. */
const NO_SEMI_JOIN = new Set(['Task', 'Event']);
const SAMPLE_ROWS = 2000;

/** The describes of those of the named objects that the org has. */
export async function describeAll(org: OrgClient, names: string[]): Promise<ObjectDescribe[]> {
  const describes = await Promise.all([...new Set(names)].map((name) => org.catalog.describe(name)));
  return describes.filter((describe) => describe !== undefined);
}

/** Whether any row meets the condition. Undefined if the org refuses to say, as it does for some standard objects. */
export async function anyRow(org: OrgClient, object: string, where: string): Promise<boolean | undefined> {
  try {
    return (await org.read.all({ object, fields: ['Id'], where, limit: 1 })).length > 0;
  } catch (error) {
    if (error instanceof RequestFailedError && error.status === 400) return undefined;
    throw error;
  }
}

/** Whether the lowest values of an indexed field all differ. Import still refuses a key that two target rows share. */
export async function looksUnique(org: OrgClient, object: string, field: string): Promise<boolean> {
  const rows = await org.read.all({ object, fields: [field], orderBy: field, limit: SAMPLE_ROWS });
  return rows.length > 0 && new Set(rows.map((row) => row[field]?.toLowerCase())).size === rows.length;
}

/** The relationships by which some row of the org points at a parent. */
export async function inUse(org: OrgClient, edges: Edge[]): Promise<Edge[]> {
  const used = await Promise.all(
    edges.map(({ child, field, parent }) => {
      const byType = field.referenceTo.length > 1 && child.name !== parent.name && !NO_SEMI_JOIN.has(parent.name);
      return anyRow(org, child.name, `${field.name} ${byType ? `IN (SELECT Id FROM ${parent.name})` : '!= null'}`);
    }),
  );
  return edges.filter((_, index) => used[index]);
}

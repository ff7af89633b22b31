import type { ObjectDescribe } from '../schema/describe.ts';
import type { Edge } from '../schema/rank.ts';
import type { OrgClient } from '../org/client.ts';
import { QueryTooHeavyError } from '../org/errors.ts';
import { isHidden, isRefusal } from '../org/faults.ts';
import type { Select } from '../org/soql.ts';
import type { Row } from '../core/row.ts';

/** Salesforce refuses these as the inner object of a semi-join. */
const NO_SEMI_JOIN = new Set(['Task', 'Event']);
const SAMPLE_ROWS = 2000;

/** The describes of those of the named objects that the org has. */
export async function describeAll(org: OrgClient, names: string[]): Promise<ObjectDescribe[]> {
  const describes = await Promise.all([...new Set(names)].map((name) => org.catalog.describe(name)));
  return describes.filter((describe) => describe !== undefined);
}

/** The rows, or why the org gives none: it refuses some standard objects and fields, and gives up on a large table. */
async function sample(org: OrgClient, select: Select): Promise<Row[] | 'refused' | 'tooMany'> {
  try {
    return await org.read.all(select);
  } catch (error) {
    if (error instanceof QueryTooHeavyError) return 'tooMany';
    if (isHidden(error) || (isRefusal(error) && error.status === 400)) return 'refused';
    throw error;
  }
}

const firstRow = (org: OrgClient, object: string, where: string): ReturnType<typeof sample> =>
  sample(org, { object, fields: ['Id'], where, limit: 1 });

/** Whether every row is known to have a value in the field. */
export async function isAlwaysSet(org: OrgClient, object: string, field: string): Promise<boolean> {
  const rows = await firstRow(org, object, `${field} = null`);
  return Array.isArray(rows) && rows.length === 0;
}

/** Whether the lowest values of an indexed field all differ. Import still refuses a key that two target rows share. */
export async function looksUnique(org: OrgClient, object: string, field: string): Promise<boolean> {
  const rows = await sample(org, { object, fields: [field], orderBy: field, limit: SAMPLE_ROWS });
  if (!Array.isArray(rows)) return false;
  return rows.length > 0 && new Set(rows.map((row) => row[field]?.toLowerCase())).size === rows.length;
}

/** The relationships by which some row of the org points at a parent. */
export async function inUse(org: OrgClient, edges: Edge[]): Promise<Edge[]> {
  const used = await Promise.all(
    edges.map(async ({ child, field, parent }) => {
      const byType = field.referenceTo.length > 1 && child.name !== parent.name && !NO_SEMI_JOIN.has(parent.name);
      const where = `${field.name} ${byType ? `IN (SELECT Id FROM ${parent.name})` : '!= null'}`;
      const rows = await firstRow(org, child.name, where);
      // An object too many costs an empty file, and one too few its rows.
      return Array.isArray(rows) ? rows.length > 0 : rows === 'tooMany';
    }),
  );
  return edges.filter((_, index) => used[index]);
}

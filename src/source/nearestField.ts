/** Suggests the names that a misspelt field or relationship may have meant. */
import { bundle } from '../core/messages.ts';
import type { Catalog } from '../org/catalog.ts';
import { lookupOf, namesOf } from '../schema/describe.ts';
import { nearestNames } from '../schema/nearest.ts';

const messages = bundle('select');

/** The nearest names, as a message lists them. */
export const nearestList = (name: string, known: string[]): string =>
  nearestNames(name, known).join(', ') || messages.getMessage('none');

/** The org's reason for rejecting a query, followed by the nearest names if the reason is an unknown name. */
export async function withNearest(catalog: Catalog, object: string, reason: string, soql: string): Promise<string> {
  const nearest = await nearestTo(catalog, object, reason, soql);
  return nearest ? `${reason} ${messages.getMessage('nearest', [nearest])}` : reason.trim();
}

/** The names nearest to the field or the relationship that the org says it does not know. */
export async function nearestTo(
  catalog: Catalog,
  object: string,
  reason: string,
  soql: string,
): Promise<string | undefined> {
  const [, column, entity] = /No such column '(\w+)' on entity '(\w+)'/.exec(reason) ?? [];
  if (column && entity) return nearestList(column, namesOf((await catalog.describe(entity))?.fields ?? []));

  const [, relationship] = /Didn't understand relationship '(\w+)'/.exec(reason) ?? [];
  if (!relationship) return undefined;
  // In `Account.Parnt.Name`, the steps before the unknown one tell which object to look in.
  const [, stepsBefore = ''] = new RegExp(String.raw`\b((?:\w+\.)*)${relationship}\.`, 'i').exec(soql) ?? [];
  let describe = await catalog.describe(object);
  for (const step of stepsBefore.split('.').filter(Boolean)) {
    const parent = describe && lookupOf(describe, step)?.referenceTo[0];
    describe = parent ? await catalog.describe(parent) : undefined;
  }
  return nearestList(relationship, describe?.fields.flatMap(({ relationshipName }) => relationshipName ?? []) ?? []);
}

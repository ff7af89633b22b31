import { lookupOf } from '../schema/describe.ts';
import type { Context } from '../org/context.ts';
import { bundle } from '../core/messages.ts';
import type { Catalog } from '../org/catalog.ts';
import { RequestFailedError } from '../org/errors.ts';
import { namesOf, nearest } from './names.ts';
import type { Question } from './questions.ts';

const messages = bundle('select');

/** Says where in the plan a query comes from, if the org finds fault with it. */
export async function blaming<T>(
  { org }: Context,
  { object, parts }: Pick<Question, 'object' | 'parts'>,
  reading: Promise<T>,
): Promise<T> {
  try {
    return await reading;
  } catch (error) {
    const clauses = parts.flatMap(({ place, where, orderBy }) => [
      ...(where ? [`  ${place}: WHERE ${where}`] : []),
      ...(orderBy ? [`  ${place}: ORDER BY ${orderBy}`] : []),
    ]);
    if (!(error instanceof RequestFailedError) || error.status !== 400 || clauses.length === 0) throw error;
    // The org's words begin with a piece of our statement, and a place in it that means nothing in the plan.
    const words = error.detail.split(/ERROR at Row:\d+:Column:\d+\s*/).at(-1) ?? '';
    const explained = await withNearest(org.catalog, object, words, clauses.join());
    throw messages.createError('error.rejectedQuery', [clauses.join('\n'), error.errorCode, explained]);
  }
}

/** The org's words, followed by the nearest names if they say that it does not know one. */
export async function withNearest(catalog: Catalog, object: string, words: string, soql: string): Promise<string> {
  const near = await nearestTo(catalog, object, words, soql);
  return `${words} ${near ? messages.getMessage('nearest', [near]) : ''}`.trim();
}

/** The names nearest to the field or the relationship that the org's words say it does not know. */
export async function nearestTo(
  catalog: Catalog,
  object: string,
  words: string,
  soql: string,
): Promise<string | undefined> {
  const [, column = '', entity] = /No such column '(\w+)' on entity '(\w+)'/.exec(words) ?? [];
  if (entity) return nearest(column, namesOf((await catalog.describe(entity))?.fields ?? []));
  const [, relationship] = /Didn't understand relationship '(\w+)'/.exec(words) ?? [];
  if (!relationship) return undefined;
  const [, stepsBefore = ''] = new RegExp(String.raw`\b((?:\w+\.)*)${relationship}\.`, 'i').exec(soql) ?? [];
  let owner = await catalog.describe(object);
  for (const step of stepsBefore.split('.').filter(Boolean)) {
    const parent = owner && lookupOf(owner, step)?.referenceTo[0];
    owner = parent ? await catalog.describe(parent) : undefined;
  }
  return nearest(relationship, owner?.fields.flatMap(({ relationshipName }) => relationshipName ?? []) ?? []);
}

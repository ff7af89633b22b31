import type { Context } from '../job/context.ts';
import { bundle } from '../messages.ts';
import { RequestFailedError } from '../org/errors.ts';
import type { Condition } from './block.ts';
import { namesOf, nearest } from './names.ts';

const messages = bundle('select');

/** Says where in the plan a query comes from, if the org finds fault with it. */
export async function blaming<T>({ org }: Context, parts: Condition[], reading: Promise<T>): Promise<T> {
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
    const [, column, entity] = /No such column '(\w+)' on entity '(\w+)'/.exec(words) ?? [];
    const object = entity && (await org.catalog.describe(entity));
    const hint = column && object ? messages.getMessage('nearest', [nearest(column, namesOf(object.fields))]) : '';
    throw messages.createError('error.rejectedQuery', [clauses.join('\n'), error.errorCode, `${words} ${hint}`.trim()]);
  }
}

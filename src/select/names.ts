import type { SfError } from '@salesforce/core';
import { fieldOf, type FieldDescribe, type ObjectDescribe } from '../schema/describe.ts';
import { nearestNames } from '../schema/nearest.ts';
import type { Context } from '../org/context.ts';
import { bundle } from '../core/messages.ts';

const messages = bundle('select');

/** The nearest names, ready for a message. */
export const nearest = (name: string, known: string[]): string =>
  nearestNames(name, known).join(', ') || messages.getMessage('none');

export const namesOf = (things: Array<{ name: string }>): string[] => things.map(({ name }) => name);

export const unknownField = (place: string, object: ObjectDescribe, name: string): SfError =>
  messages.createError('error.unknownField', [place, object.name, name, nearest(name, namesOf(object.fields))]);

/** The org's describe of an object that the plan names. If there is none, that is noted as a problem. */
export async function findObject(
  { org, diagnostics }: Context,
  place: string,
  name: string,
): Promise<ObjectDescribe | undefined> {
  const describe = await org.catalog.describe(name);
  if (describe?.queryable) return describe;
  diagnostics.error(
    describe
      ? messages.createError('error.notQueryable', [place, describe.name])
      : messages.createError('error.unknownObject', [place, name, nearest(name, namesOf(await org.catalog.objects()))]),
  );
  return undefined;
}

export function findField(
  { diagnostics }: Context,
  place: string,
  object: ObjectDescribe,
  name: string,
): FieldDescribe | undefined {
  const field = fieldOf(object, name);
  if (!field) diagnostics.error(unknownField(place, object, name));
  return field;
}

import type { SfError } from '@salesforce/core/sfError';
import { bundle } from '../../core/messages.ts';
import { fieldOf, namesOf, type FieldDescribe, type ObjectDescribe } from '../../schema/describe.ts';
import { nearestList } from '../../source/nearestField.ts';
import type { SourceContext } from '../../source/recordSource.ts';

// Looks up the names that a plan uses. A name that the source lacks is reported as an error, with the nearest names.

const messages = bundle('select');

export const unknownField = (place: string, object: ObjectDescribe, name: string): SfError =>
  messages.createError('error.unknownField', [place, object.name, name, nearestList(name, namesOf(object.fields))]);

export async function unknownObject({ source }: SourceContext, place: string, name: string): Promise<SfError> {
  const nearest = nearestList(name, namesOf(await source.catalog.objects()));
  return messages.createError('error.unknownObject', [place, name, nearest]);
}

export async function findObject(
  context: SourceContext,
  place: string,
  name: string,
): Promise<ObjectDescribe | undefined> {
  const describe = await context.source.catalog.describe(name);
  if (describe?.queryable) return describe;
  if (describe) context.diagnostics.error(messages.createError('error.notQueryable', [place, describe.name]));
  else context.diagnostics.error(await unknownObject(context, place, name));
  return undefined;
}

export function findField(
  { diagnostics }: SourceContext,
  place: string,
  object: ObjectDescribe,
  name: string,
): FieldDescribe | undefined {
  const field = fieldOf(object, name);
  if (!field) diagnostics.error(unknownField(place, object, name));
  return field;
}

/** Lets selection follow a text field that holds an id as it follows a lookup. */
import type { Row } from '../../core/row.ts';
import type { Entry, ObjectSet } from '../../plan/plan.ts';
import { namesOf, type FieldDescribe, type ObjectDescribe } from '../../schema/describe.ts';
import { parentsOf } from '../../schema/fields.ts';
import type { SourceLookup } from '../../schema/relationships.ts';
import { asLookup, idFieldsOf, parentIdIn } from '../../schema/textIds.ts';
import type { RecordSource, ValueFilter } from '../../source/recordSource.ts';
import type { SourceObject } from './boundSet.ts';

/** The id fields among the entry's `fields`, each with those of its parents that the source has and the plan allows. */
export async function bindIdLookups(
  { catalog }: RecordSource,
  { set, entry, describe }: { set: ObjectSet; entry: Entry; describe: ObjectDescribe },
  fields: FieldDescribe[],
): Promise<SourceLookup[]> {
  const selected = idFieldsOf(describe, entry).filter(({ field }) => fields.includes(field));
  const lookups = selected.map(async (idField) => {
    const known = await Promise.all(idField.parents.map((name) => catalog.describe(name)));
    const field = asLookup({ ...idField, parents: namesOf(known.filter((parent) => parent !== undefined)) });
    return { field, parents: parentsOf(field, entry, set.excludedObjects) };
  });
  return (await Promise.all(lookups)).filter(({ parents }) => parents.length > 0);
}

/** A copy of the record in which each id field holds just its parent's 18-character id, as a lookup does. */
export function withPlainIds({ lookups }: SourceObject, record: Row): Row {
  let plain = record;
  for (const { field } of lookups) {
    if (field.isIdField && record[field.name]) plain = { ...plain, [field.name]: parentIdIn(record[field.name]) };
  }
  return plain;
}

/** To SOQL an id field is text, so its 15-character and its 18-character form must both be asked for. */
export function inBothLengths({ lookups }: SourceObject, filter: ValueFilter): ValueFilter {
  if (!lookups.some(({ field }) => field.isIdField && field.name === filter.field)) return filter;
  const values = Iterator.from(filter.values).flatMap((id) => [id, id.slice(0, 15)]);
  return { field: filter.field, values, type: 'string' };
}

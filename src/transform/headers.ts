/** Reads a CSV file's header cells, which may be API names, labels, or Data Loader's spelling of a parent's key. */
import { fieldOf, lookupOf, sameName, type ObjectDescribe } from '../schema/describe.ts';
import type { Entry } from '../plan/plan.ts';
import { targetField, targetStep } from '../plan/fieldMapping.ts';

/** What a header cell must look like to name a field, a path or a composite key. */
export const API_NAME = /^[\w.$]+$/;

/** `parentType` is the parent's object, where the header names it. */
export type HeaderPath = { path: string; parentType?: string };

/** The field or path that a header cell stands for. Other tools and people spell these in their own ways. */
export function pathOfHeader(
  written: string,
  describe: ObjectDescribe,
  entry: Entry | undefined,
  header: string[],
): HeaderPath {
  const parentKey = parentKeyIn(written, describe, entry);
  if (parentKey) return parentKey;
  const field = fieldWithLabel(written, describe, entry);
  // A label gives way to a column that has the field's API name.
  return { path: field && !header.some((other) => sameName(other, field)) ? field : written };
}

/** Data Loader's `Account:External_Id__c` and `Who:Contact-Email`, and the Bulk API's `Contact:Who.Email`. */
function parentKeyIn(written: string, describe: ObjectDescribe, entry: Entry | undefined): HeaderPath | undefined {
  const [, first, middle, separator, field] = /^(\w+):(?:(\w+)([.-]))?(\w+)$/.exec(written) ?? [];
  if (!first) return undefined;
  const isBulkSpelling = middle && separator === '.' && lookupOf(describe, targetStep(entry, middle));
  return isBulkSpelling
    ? { path: `${middle}.${field}`, parentType: first }
    : { path: `${first}.${field}`, parentType: middle };
}

/** The only field that has this label, such as `Origin` for `Case Origin`. */
function fieldWithLabel(written: string, describe: ObjectDescribe, entry: Entry | undefined): string | undefined {
  if (fieldOf(describe, targetField(entry, written))) return undefined;
  const [field, rival] = describe.fields.filter(({ label }) => sameName(label, written));
  if (!field || rival) return undefined;
  // A header of one word may be a field that the target lacks, so it is a label only if the query asks for that field.
  const isInQuery = (name: string): boolean => entry?.query.fields.some((one) => sameName(one.name, name)) ?? false;
  return !API_NAME.test(written) || (isInQuery(field.name) && !isInQuery(written)) ? field.name : undefined;
}

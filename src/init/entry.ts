import type { OrgClient } from '../org/client.ts';
import type { MockField } from '../privacy/classify.ts';
import { fieldOf, type FieldDescribe, type ObjectDescribe } from '../schema/describe.ts';
import { isRequired } from '../schema/fields.ts';
import type { Relationship } from '../schema/relationships.ts';
import type { ObjectPrivacy } from './privacy.ts';
import { isAlwaysSet, looksUnique } from './survey.ts';

/** An entry as `export.json` spells it. */
export type LoadEntry = {
  query: string;
  operation: 'Upsert';
  externalId: string;
  skipExistingRecords?: true;
  excludedFields?: string[];
  updateWithMockData?: true;
  mockFields?: MockField[];
};

type EntryOptions = { privacy?: ObjectPrivacy; isReferenceData: boolean; relationships: Relationship[] };

/** An object with no key is upserted on `Id`, which leaves it to the plan's `"matching": "full"`. */
export async function loadEntry(org: OrgClient, object: ObjectDescribe, options: EntryOptions): Promise<LoadEntry> {
  const { mockFields = [], dropped = [] } = options.privacy ?? {};
  // The target computes its own auto-numbers and formulas, and a masked value is not the one that the target has.
  const usable = object.fields.filter(
    (field) => field.createable && field.filterable && !mockFields.some(({ name }) => name === field.name),
  );
  let key = await uniqueKey(org, object, usable);
  if (!key && options.isReferenceData) key = await nameKey(org, object, usable, options.relationships);
  // SFDMU's `all` leaves these two out, so naming them makes the plan mean the same to both tools.
  const named = ['OwnerId', 'RecordTypeId'].filter((name) => fieldOf(object, name)?.createable);
  return {
    query: `SELECT ${['all', ...named].join(', ')} FROM ${object.name}`,
    operation: 'Upsert',
    externalId: key ?? 'Id',
    ...(options.isReferenceData && { skipExistingRecords: true }),
    ...(dropped.length > 0 && { excludedFields: dropped }),
    ...(mockFields.length > 0 && { updateWithMockData: true, mockFields }),
  };
}

/** A field that tells all records apart: unique ones first, then other external ids. */
async function uniqueKey(org: OrgClient, object: ObjectDescribe, usable: FieldDescribe[]): Promise<string | undefined> {
  const candidates = usable
    .filter((field) => (field.unique || field.externalId) && field.type !== 'reference')
    .sort((a, b) => Number(b.unique) - Number(a.unique) || Number(b.externalId) - Number(a.externalId));
  const isKey = async (field: FieldDescribe): Promise<boolean> =>
    (await isAlwaysSet(org, object.name, field)) && (field.unique || looksUnique(org, object.name, field.name));
  const verdicts = await Promise.all(candidates.map(isKey));
  return candidates.find((_, index) => verdicts[index])?.name;
}

/**
 * The name, with the required parents: the tier "Gold" of one program is not that of another. Where names repeat, the
 * product code and the optional parents join the key too.
 */
async function nameKey(
  org: OrgClient,
  object: ObjectDescribe,
  usable: FieldDescribe[],
  relationships: Relationship[],
): Promise<string | undefined> {
  const name = usable.find((field) => field.nameField);
  if (!name) return undefined;
  const lookups = relationships
    .filter(({ child, parents }) => child === object.name && !parents.includes(child))
    .map(({ field }) => field)
    .filter((field) => usable.includes(field) && field.referenceTo.length === 1);
  let others = lookups.filter((field) => isRequired(object, field));
  if (others.length === 0 && !(await looksUnique(org, object.name, name.name))) {
    others = [...usable.filter((field) => field.name === 'ProductCode'), ...lookups];
  }
  return [name, ...others].map((field) => field.name).join(';');
}

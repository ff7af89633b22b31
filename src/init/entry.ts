import { fieldOf, type FieldDescribe, type ObjectDescribe } from '../schema/describe.ts';
import { ruleOf } from '../schema/rules.ts';
import type { OrgClient } from '../org/client.ts';
import { proposeMasks, type MockField } from './masks.ts';
import { isAlwaysSet, looksUnique } from './survey.ts';

/** An entry as `export.json` spells it. */
export type LoadEntry = {
  query: string;
  operation: 'Upsert' | 'Insert';
  externalId?: string;
  updateWithMockData?: true;
  mockFields?: MockField[];
};

/** Upsert where the object has a real key. Insert is repeatable too, through the id map. */
export async function loadEntry(org: OrgClient, object: ObjectDescribe, mask: boolean): Promise<LoadEntry> {
  const mockFields = mask ? proposeMasks(object) : [];
  const externalId = await pickKey(org, object, mockFields);
  // SFDMU's `all` leaves these two out, so naming them makes the plan mean the same to both tools.
  const named = ['OwnerId', 'RecordTypeId'].filter((name) => fieldOf(object, name)?.createable);
  return {
    query: `SELECT ${['all', ...named].join(', ')} FROM ${object.name}`,
    ...(externalId ? { operation: 'Upsert', externalId } : { operation: 'Insert' }),
    ...(mockFields.length > 0 && { updateWithMockData: true, mockFields }),
  };
}

/** An unmasked field that tells all rows apart and can be written to another org: unique ones, then external ids. */
async function pickKey(org: OrgClient, object: ObjectDescribe, masks: MockField[]): Promise<string | undefined> {
  if (!object.updateable || ruleOf(object.name).insertOnly) return undefined;
  const candidates = object.fields
    .filter(
      (field) =>
        (field.unique || field.externalId) && field.createable && field.filterable && field.type !== 'reference',
    )
    .filter((field) => !masks.some(({ name }) => name === field.name))
    .sort((a, b) => Number(b.unique) - Number(a.unique) || Number(b.externalId) - Number(a.externalId));
  const isKey = async ({ name, nillable, unique }: FieldDescribe): Promise<boolean> =>
    (!nillable || (await isAlwaysSet(org, object.name, name))) &&
    (unique || (await looksUnique(org, object.name, name)));
  const areKeys = await Promise.all(candidates.map(isKey));
  return candidates.find((_, index) => areKeys[index])?.name;
}

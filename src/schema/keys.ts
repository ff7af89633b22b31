// The fields by which records are known across orgs, where the plan names none.
import { fieldOf, type ObjectDescribe } from './describe.ts';
import { ruleOf } from './rules.ts';

/** The keys by which a record that the plan does not list is known in another org, the best first. */
export function referenceKeys(object: ObjectDescribe): string[][] {
  const externalIds = object.fields.filter((field) => field.externalId && field.unique && !field.autoNumber);
  const own = ruleKeys(object);
  return [...externalIds.map(({ name }) => [name]), ...(own.length > 0 ? own : [defaultKey(object)])];
}

/** The key of an entry that names no `externalId`. It is SFDMU's, so that its files link up. */
export function defaultKey(object: ObjectDescribe): string[] {
  const { fields } = object;
  const field =
    fields.find(({ nameField }) => nameField) ??
    fields.find(({ autoNumber }) => autoNumber) ??
    fields.find(({ unique }) => unique);
  // SFDMU knows users and queues by name, which is the last of their keys.
  return ruleKeys(object).at(-1) ?? [field?.name ?? 'Id'];
}

const ruleKeys = (object: ObjectDescribe): string[][] =>
  (ruleOf(object.name).keys ?? [])
    .map((key) => key.filter((part) => part.includes('.') || fieldOf(object, part)))
    .filter((key) => key.length > 0);

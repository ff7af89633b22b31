/** Which fields an entry is upserted on. */
import type { OrgClient } from '../org/client.ts';
import type { FieldDescribe, ObjectDescribe } from '../schema/describe.ts';
import { isRequired } from '../schema/fields.ts';
import { ruleOf } from '../schema/rules.ts';
import { ARTICLE_KEY, isArticle } from '../schema/rules/knowledge.ts';
import { isAlwaysSet, looksUnique } from './survey.ts';

type KeyOptions = {
  masked: string[];
  /** Whether a name identifies a record, as it does in reference data and in the tables of `--whole`. */
  mayUseName: boolean;
  /** The objects of the plan. */
  listed: Set<string>;
};

/** The fields of an entry's `externalId`. Empty if nothing identifies the object's records. */
export async function chooseKey(org: OrgClient, object: ObjectDescribe, options: KeyOptions): Promise<FieldDescribe[]> {
  // The target computes its own auto-numbers and formulas, and a masked value is not the one that the target has.
  const usable = object.fields.filter(
    ({ createable, filterable, name }) => createable && filterable && !options.masked.includes(name),
  );
  if (isArticle(object.name)) return ARTICLE_KEY.flatMap((name) => usable.filter((field) => field.name === name));
  const unique = await uniqueField(org, object, usable);
  if (unique) return [unique];
  return options.mayUseName ? nameAndParents(org, object, usable, options.listed) : [];
}

/** A field that tells all records apart: unique ones first, then other external ids. */
async function uniqueField(
  org: OrgClient,
  object: ObjectDescribe,
  usable: FieldDescribe[],
): Promise<FieldDescribe | undefined> {
  const candidates = usable
    .filter((field) => (field.unique || field.externalId) && field.type !== 'reference')
    .sort((a, b) => Number(b.unique) - Number(a.unique) || Number(b.externalId) - Number(a.externalId));
  const isKey = async (field: FieldDescribe): Promise<boolean> =>
    (await isAlwaysSet(org, object.name, field)) && (field.unique || looksUnique(org, object.name, [field]));
  const verdicts = await Promise.all(candidates.map(isKey));
  return candidates.find((_, index) => verdicts[index]);
}

/**
 * The name, with the required parents: the tier "Gold" of one program is not that of another. Where those repeat, the
 * product code and the optional parents join the key too. A junction that has no name is known by its parents.
 */
async function nameAndParents(
  org: OrgClient,
  object: ObjectDescribe,
  usable: FieldDescribe[],
  listed: Set<string>,
): Promise<FieldDescribe[]> {
  const lookups = usable
    .filter(({ referenceTo: [parent, ...others] }) => parent && parent !== object.name && others.length === 0)
    .filter(({ referenceTo: [parent] }) => !ruleOf(parent!).readonly)
    .sort((a, b) => a.name.localeCompare(b.name, 'en'));
  const required = lookups.filter((field) => isRequired(object, field));
  const optional = lookups.filter((field) => !required.includes(field) && listed.has(field.referenceTo[0]!));
  const name = usable.find((field) => field.nameField);
  if (!name) {
    // The org itself allows one price for a product in a book, and import knows that.
    const isJunction = required.length > 1 && !ruleOf(object.name).unique;
    return isJunction && (await looksUnique(org, object.name, required)) ? required : [];
  }
  const key = [name, ...required];
  const tieBreaks = [...usable.filter((field) => field.name === 'ProductCode'), ...optional];
  return tieBreaks.length === 0 || (await looksUnique(org, object.name, key)) ? key : [...key, ...tieBreaks];
}

// Finds an object's rule, and has the rules that hold for every object.
import type { Row } from '../core/row.ts';
import { KB, type Rule } from './rule.ts';
import { ACTIVITY_RULES } from './rules/activities.ts';
import { CAMPAIGN_RULES } from './rules/campaigns.ts';
import { CPQ_RULES } from './rules/cpq.ts';
import { FILE_RULES } from './rules/files.ts';
import { categoryObjectOf, isArticle, knowledgeRuleOf } from './rules/knowledge.ts';
import { NPSP_RULES } from './rules/npsp.ts';
import { PEOPLE_RULES } from './rules/people.ts';
import { SALES_RULES } from './rules/sales.ts';
import { SETUP_RULES } from './rules/setup.ts';

export type { RowInContext, Rule } from './rule.ts';

// To add a rule for an object, add it to its family's file in rules/. rule.ts explains each key.
const FAMILIES = [
  SETUP_RULES,
  PEOPLE_RULES,
  SALES_RULES,
  CAMPAIGN_RULES,
  ACTIVITY_RULES,
  FILE_RULES,
  CPQ_RULES,
  NPSP_RULES,
];

const NO_RULE: Rule = {};
const byName = new Map<string, Rule>();
// Packages add to the rules of standard objects. Two families may both give `idFields`, but must share no other key.
for (const [object, rule] of FAMILIES.flatMap((family) => Object.entries(family))) {
  const known = byName.get(object.toLowerCase());
  byName.set(object.toLowerCase(), { ...known, ...rule, idFields: { ...known?.idFields, ...rule.idFields } });
}

export const ruleOf = (object: string): Rule => byName.get(object.toLowerCase()) ?? knowledgeRuleOf(object) ?? NO_RULE;

/** The lookups by which children are part of a record of this object. */
export function partsOf(parent: string): Array<{ child: string; field: string }> {
  if (isArticle(parent)) return [{ child: categoryObjectOf(parent), field: 'ParentId' }];
  return FAMILIES.flatMap((family) => Object.entries(family)).flatMap(([child, { partOf = {} }]) =>
    Object.keys(partOf)
      .filter((field) => partOf[field] === parent)
      .map((field) => ({ child, field })),
  );
}

/** The data storage that a row takes, by Salesforce's own accounting. */
export const storageBytes = (object: string, row: Row): number => ruleOf(object).storageBytes?.(row) ?? 2 * KB;

/** Whether the record's own values show that Salesforce created it. */
export const isAutoCreated = ({ name }: { name: string }, record: Row): boolean =>
  ruleOf(name).autoCreation?.when({ row: record, parent: () => undefined }) ?? false;

/** Whether the record can be deleted only along with another, as a person account's contact. See `undeletableIf`. */
export function isUndeletable(object: string, record: Row): boolean {
  const { undeletableIf } = ruleOf(object);
  return undeletableIf !== undefined && record[undeletableIf] === 'true';
}

// The rules that hold for every object.

/** The part of a key that only an org with multiple currencies has. */
export const CURRENCY = 'CurrencyIsoCode';

/** With state and country picklists, the field that holds this one's code. Given both, the org goes by the code. */
export const codeFieldOf = (field: string): string | undefined =>
  /^[A-Za-z]*(State|Country)$/.test(field) ? `${field}Code` : undefined;

/** Audit fields that an insert may set, and that the org overwrites at the next update. */
export const isRestamped = (field: string): boolean => field === 'LastModifiedDate' || field === 'LastModifiedById';

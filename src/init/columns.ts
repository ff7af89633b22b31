// A plan from init selects only the fields that import uses. Files then differ from one export to the next only where
// the data does, and not because a record was saved again or a formula such as "days open" has moved on.
import { fieldOf, type ObjectDescribe } from '../schema/describe.ts';
import { ruleOf } from '../schema/rules.ts';

/** `readonly_false` selects these for a user who may set audit fields. */
const CHANGED_BY_EVERY_SAVE = ['LastModifiedDate', 'LastModifiedById'];

/** The read-only fields that import uses, besides those that every export includes. */
const READ_BY_IMPORT = [
  // Matching: a record that was created before a row's source record is not that row's.
  'CreatedDate',
  // A lead stays converted if the target lets import set these.
  'ConvertedAccountId',
  'ConvertedContactId',
  'ConvertedOpportunityId',
  'ConvertedDate',
];

/** The SELECT list of an object's entry, and the fields to exclude from it. */
export function chooseColumns(object: ObjectDescribe): { selected: string[]; excluded: string[] } {
  const { neverSent = [] } = ruleOf(object.name);
  const has = (name: string): boolean => fieldOf(object, name) !== undefined;
  // SFDMU's keywords leave these two out, so naming them makes the plan mean the same to both tools.
  const forSfdmu = ['OwnerId', 'RecordTypeId'].filter((name) => fieldOf(object, name)?.createable);
  const updateOnly = object.fields
    .filter(({ name, createable, updateable }) => updateable && !createable && !neverSent.includes(name))
    .map(({ name }) => name);
  return {
    selected: ['readonly_false', ...forSfdmu, ...updateOnly, ...READ_BY_IMPORT.filter(has)],
    excluded: CHANGED_BY_EVERY_SAVE.filter(has),
  };
}

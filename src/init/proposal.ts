/** The entries of a plan. */
import { bundle } from '../core/messages.ts';
import type { Context } from '../org/context.ts';
import type { MockField } from '../privacy/classify.ts';
import { CATALOGUE_OBJECTS } from '../privacy/personalFields.ts';
import { namesOf, type ObjectDescribe } from '../schema/describe.ts';
import { atOrBelow, type Relationship } from '../schema/relationships.ts';
import { ruleOf } from '../schema/rules.ts';
import { chooseColumns } from './columns.ts';
import { chooseKey } from './keys.ts';
import type { Choice } from './objects.ts';
import { proposePrivacy, type PrivacyProposal } from './privacy.ts';
import { findObjectsOfNoCustomer } from './referenceData.ts';
import type { Scope } from './request.ts';

const messages = bundle('subset.init');

/** The objects of a plan, the lookups among them, and those of the lookups that it follows from parent to child. */
export type Layout = { scope: Scope; choices: Choice[]; relationships: Relationship[]; children: Relationship[] };

/** An entry as `export.json` spells it. */
type LoadEntry = {
  query: string;
  operation: 'Upsert';
  externalId: string;
  master?: boolean;
  excludedFromInClauseFields?: string[];
  skipExistingRecords?: true;
  excludedFields?: string[];
  updateWithMockData?: true;
  mockFields?: MockField[];
};

export type Proposal = {
  objects: Array<Choice & { entry: LoadEntry }>;
  referenceData: Set<string>;
  privacy?: PrivacyProposal;
};

/** Gives each object its entry: its columns, its key and its masks. */
export async function proposeEntries(
  { org, diagnostics }: Pick<Context, 'org' | 'diagnostics'>,
  layout: Layout,
  { mask }: { mask?: boolean },
): Promise<Proposal> {
  const { scope, choices, relationships, children } = layout;
  const objects = choices.map(({ object }) => object);
  const listed = new Set(namesOf(objects));
  const whole = new Set(namesOf(scope.whole));
  const ofNoCustomer = await findObjectsOfNoCustomer(org, objects, relationships);
  const starts = namesOf(scope.starts);
  const referenceData = ofNoCustomer.difference(atOrBelow(children, [...starts, ...whole]));
  const knownByName = referenceData.union(whole);
  // Products and their options stay readable even when the plan starts from them.
  const customerStarts = starts.filter((name) => !CATALOGUE_OBJECTS.has(name));
  const readable = ofNoCustomer.difference(atOrBelow(children, customerStarts));
  const privacy = mask
    ? await proposePrivacy(org, { objects, relationships, ofNoCustomer: readable, whole })
    : undefined;

  async function entryOf(object: ObjectDescribe): Promise<LoadEntry> {
    const { name } = object;
    const { mockFields = [], dropped = [] } = privacy?.byObject.get(name) ?? {};
    const key = await chooseKey(org, object, {
      masked: namesOf(mockFields),
      mayUseName: knownByName.has(name),
      listed,
    });
    if (key.length === 0 && whole.has(name) && !ruleOf(name).unique)
      diagnostics.warn(messages.getMessage('warning.noKey', [name]));
    const { selected, excluded } = chooseColumns(object);
    const excludedFields = [...excluded, ...dropped];
    return {
      query: `SELECT ${selected.join(', ')} FROM ${name}`,
      operation: 'Upsert',
      // An object with no key is upserted on `Id`, which leaves it to the plan's `"matching": "full"`.
      externalId: namesOf(key).join(';') || 'Id',
      ...extentOf(object, layout),
      ...(referenceData.has(name) && { skipExistingRecords: true }),
      ...(excludedFields.length > 0 && { excludedFields }),
      ...(mockFields.length > 0 && { updateWithMockData: true, mockFields }),
    };
  }

  const withEntries = choices.map(async (choice) => ({ ...choice, entry: await entryOf(choice.object) }));
  return { objects: await Promise.all(withEntries), referenceData, privacy };
}

/** The keys that say whether an entry takes all records. A plan with only `--whole` has no `subset` block to say so. */
function extentOf(
  object: ObjectDescribe,
  { scope, relationships, children }: Layout,
): Pick<LoadEntry, 'master' | 'excludedFromInClauseFields'> {
  const isWhole = scope.whole.includes(object);
  if (scope.starts.length > 0) return isWhole ? { master: true } : {};
  if (isWhole) return {};
  // The object is there as a parent. Its own lookups must not bring more of it, such as all accounts of a whole tier.
  const lookups = relationships
    .filter(({ child, field }) => child === object.name && !children.some((followed) => followed.field === field))
    .map(({ field }) => field.name);
  return { master: false, ...(lookups.length > 0 && { excludedFromInClauseFields: lookups }) };
}

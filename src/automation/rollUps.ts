// A roll-up saves the parent of each record that is saved or deleted, so the parent's automation runs too.
import type { SetupApi } from '../org/setup/setupApi.ts';
import type { FieldDescribe, ObjectDescribe } from '../schema/describe.ts';

/** Standard parents that always hold a total of their children. */
const STANDARD_TOTALS: Record<string, string> = {
  OpportunityLineItem: 'Opportunity',
  OrderItem: 'Order',
  QuoteLineItem: 'Quote',
};

/** Standard lookups that can have a custom roll-up although they are not master-detail fields. */
const OPTIONAL_ROLL_UPS: Record<string, string> = { CampaignMember: 'Campaign', Opportunity: 'Account' };

/** The objects, their roll-up parents, and those parents' own. */
export async function withRollUpParents(api: SetupApi, objects: string[]): Promise<string[]> {
  const all = new Set(objects);
  let latest = objects;
  while (latest.length > 0) {
    const parents = (await Promise.all(latest.map((object) => rollUpParentsOf(api, object)))).flat();
    latest = [...new Set(parents).difference(all)];
    for (const parent of latest) all.add(parent);
  }
  return [...all];
}

async function rollUpParentsOf(api: SetupApi, object: string): Promise<string[]> {
  // Every master counts, because field-level security can hide its roll-up fields from the describe.
  const masters = (await describeOf(api, object))?.fields.filter(isMasterDetail) ?? [];
  const parents = masters.flatMap(({ referenceTo }) => referenceTo);
  if (STANDARD_TOTALS[object]) parents.push(STANDARD_TOTALS[object]);
  const optional = OPTIONAL_ROLL_UPS[object];
  if (optional && (await describeOf(api, optional))?.fields.some(isRollUp)) parents.push(optional);
  return parents;
}

/** The job has most of these describes already. Listing goes on without one that the org fails to give. */
const describeOf = (api: SetupApi, object: string): Promise<ObjectDescribe | undefined> =>
  (api.org.catalog.has(object) ? api.org.catalog : api.catalog).describe(object).catch(() => undefined);

const isMasterDetail = ({ custom, cascadeDelete, relationshipOrder }: FieldDescribe): boolean =>
  custom && (cascadeDelete || typeof relationshipOrder === 'number');

const isRollUp = ({ custom, calculated, calculatedFormula }: FieldDescribe): boolean =>
  custom && calculated && !calculatedFormula;

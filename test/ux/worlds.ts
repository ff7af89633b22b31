import { benchmarkPlan, benchmarkSchema, fillBenchmark } from '../org/benchmarkData.ts';
import { startOrg } from '../support/index.ts';

const entries = (objects: string[]) =>
  objects.map((name) => ({ query: `SELECT all FROM ${name}`, operation: 'Insert' }));

/** Each custom object with its master, and then its other parents. */
const CUSTOM_PARENTS = {
  Region: [],
  Vendor: ['Region'],
  Warehouse: ['Region'],
  Site: ['Account', 'Region'],
  Project: ['Account', 'Opportunity'],
  Invoice: ['Account', 'Contact'],
  Subscription: ['Account', 'Product2'],
  Meter: ['Site', 'Vendor'],
  Meter_Reading: ['Meter'],
  Inspection: ['Site', 'Contact'],
  Inspection_Finding_Remediation_Step: ['Inspection', 'Case'],
  Milestone: ['Project'],
  Timesheet: ['Milestone', 'Contact'],
  Risk: ['Project'],
  Invoice_Line: ['Invoice', 'Subscription'],
  Payment: ['Invoice'],
  Shipment: ['Site', 'Warehouse'],
  Survey: ['Case'],
  Certification: ['Contact'],
  Dispute: ['Payment'],
};

/** Accounts with their contacts and opportunities. */
export async function threeObjects() {
  const org = await startOrg({ schema: benchmarkSchema });
  fillBenchmark(org, 500);
  const { subset } = benchmarkPlan({ subset: true });
  return { org, plan: { objects: entries(['Account', 'Contact', 'Opportunity']), subset } };
}

/** The benchmark's ten objects and twenty custom ones, the last with no rows. */
export async function thirtyObjects() {
  const apiName = (name: string) => (name in CUSTOM_PARENTS ? `${name}__c` : name);
  const custom = Object.entries(CUSTOM_PARENTS).map(([name, parents]) => {
    const lookups = parents.map((parent, index) => [`${parent}__c`, { to: apiName(parent), cascade: index === 0 }]);
    return [apiName(name), { fields: Object.fromEntries(lookups) }] as const;
  });
  const org = await startOrg({ schema: { ...benchmarkSchema, ...Object.fromEntries(custom) } });
  fillBenchmark(org, 100);
  for (const [name, parents] of Object.entries(CUSTOM_PARENTS).slice(0, -1)) {
    const rowsOf = parents.map((parent) => org.rows(apiName(parent)));
    const length = 2 * (rowsOf[0]?.length ?? 2);
    const lookups = (share: number) =>
      parents.map((parent, index) => [`${parent}__c`, rowsOf[index][Math.floor(share * rowsOf[index].length)].Id]);
    org.seed(
      apiName(name),
      Array.from({ length }, (_, row) => ({ Name: name, ...Object.fromEntries(lookups(row / length)) })),
    );
  }
  const plan = benchmarkPlan({ subset: true });
  return { org, plan: { ...plan, objects: [...plan.objects, ...entries(custom.map(([name]) => name))] } };
}

/** A hierarchy whose keys, which the estimate shows, are the given text. */
export async function keyedBy(text: string) {
  const org = await startOrg();
  org.insert('Account', { Name: text, ParentId: org.insert('Account', { Name: 'Top' }) });
  const hierarchy = { select: 'EntityID', values: ['Top'], key: 'Name', traverse: true, link: 'ParentId' };
  return { org, plan: { objects: entries(['Account']), subset: { criteria: [{ object: 'Account', hierarchy }] } } };
}

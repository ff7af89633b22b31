import { expect } from 'chai';
import { startOrg, subset, workspace } from '../support/index.ts';

const STANDARD_FIELDS = new Set(['Name', 'FirstName', 'LastName', 'AccountId']);
const TEXT = { type: 'string', length: 80 };

function schemaOf(objects) {
  const fieldsOf = ({ fields = [], lookups = {} }) => [
    ['Key__c', { ...TEXT, unique: true, externalId: true }],
    ...fields.map((name) => [name, TEXT]),
    ...Object.entries(lookups).map(([name, lookup]) => [name, { type: 'reference', ...lookup }]),
  ];
  return Object.fromEntries(
    Object.entries(objects).map(([name, object]) => [
      name,
      { fields: Object.fromEntries(fieldsOf(object).filter(([field]) => !STANDARD_FIELDS.has(field))) },
    ]),
  );
}

/** Starts an org with a world in the form of test/cases: every row has a `Key__c`, and a lookup holds its parent's. */
export async function startWorld({ objects, rows }, options = {}) {
  const org = await startOrg({ schema: schemaOf(objects), ...options });
  const ids = new Map(
    Object.entries(rows).flatMap(([object, list]) => list.map(({ Key__c }) => [Key__c, org.newId(object)])),
  );
  for (const [object, list] of Object.entries(rows)) {
    const { lookups = {} } = objects[object];
    const linked = (row) =>
      Object.fromEntries(Object.entries(row).map(([name, value]) => [name, name in lookups ? ids.get(value) : value]));
    org.seed(
      object,
      list.map((row) => ({ ...linked(row), Id: ids.get(row.Key__c) })),
    );
  }
  return Object.assign(org, { ids });
}

/** Runs a command on a plan in a folder of its own. */
export async function run(command: string, org, plan, ...flags: string[]) {
  const folder = workspace(plan);
  const outcome = await subset(command, '--target-org', org.username, '--dir', folder.dir, flags);
  return { ...outcome, folder, set: outcome.result?.sets[0] };
}

export async function estimate(org, plan, ...flags: string[]) {
  const outcome = await run('estimate', org, plan, ...flags);
  expect(outcome.error, outcome.error?.stack).to.equal(undefined);
  return outcome;
}

/** Exports a plan, checks that its estimate says the same, and gives the sorted keys in each object's file. */
export async function select(org, plan, ...flags: string[]) {
  const estimated = await estimate(org, plan, ...flags);
  const exported = await run('export', org, plan, ...flags);
  expect(exported.error, exported.error?.stack).to.equal(undefined);
  const keys = {};
  for (const part of ['integrity', 'joins', 'objects', 'hierarchies', 'fit', 'excluded']) {
    expect(exported.set[part], part).to.deep.equal(estimated.set[part]);
  }
  for (const { name, uniqueRows } of estimated.set.objects) {
    keys[name] = exported.folder
      .csv(`${name}.csv`)
      .map((row) => row.Key__c ?? row.Id)
      .sort();
    expect(keys[name], name).to.have.length(uniqueRows);
  }
  return { ...estimated, folder: exported.folder, keys };
}

/** Entries that insert all of a world's fields. `more` adds keys, or a `clause` after the query, by object. */
export const entriesOf = ({ objects }, more = {}) =>
  Object.entries(objects).map(([name, { fields = [], lookups = {} }]) => {
    const { clause = '', ...keys } = more[name] ?? {};
    const query = `SELECT ${['Key__c', ...fields, ...Object.keys(lookups)].join(', ')} FROM ${name} ${clause}`;
    return { query, operation: 'Insert', ...keys };
  });

export const queriesOf = (org): string[] => org.requests.flatMap(({ soql }) => soql);
/** sf itself asks for the Organization row when it first meets an org. */
export const ownRequests = (org) => org.requests.filter(({ soql }) => !/FROM Organization/i.test(soql.join()));
export const rowsRead = (org): number => ownRequests(org).reduce((sum, request) => sum + request.rowsRead, 0);

import { expect } from 'chai';
import { startOrg, subset, workspace } from '../support/index.ts';

export const schema = {
  Maker__c: { fields: { Code__c: { length: 60, externalId: true }, Tier__c: { length: 20 } } },
  Item__c: {
    fields: {
      Maker__c: { to: 'Maker__c' },
      Code__c: { length: 60, externalId: true },
      Short__c: { length: 5 },
      Notes__c: { type: 'textarea', length: 2000 },
      Price__c: { type: 'currency' },
      Weight__c: { type: 'double', precision: 18, scale: 3 },
      Serial__c: { type: 'double', precision: 18, scale: 0 },
      Share__c: { type: 'percent' },
      Made__c: { type: 'date' },
      Seen__c: { type: 'datetime' },
      Opens__c: { type: 'time' },
      Active__c: { type: 'boolean' },
    },
  },
};

export const entry = (query, more = {}) => ({ query, operation: 'Insert', ...more });
export const ITEMS = 'SELECT readonly_false FROM Item__c';

/** Imports the files into a new org, or into the one given. */
export async function load(plan, files, org = undefined) {
  org ??= await startOrg({ schema });
  const folder = workspace(Array.isArray(plan) ? { objects: plan } : plan, files);
  const writes = org.writes;
  const run = await subset('import', ['-o', org.username, '-d', folder.dir, '--no-prompt']);
  return { ...run, org, folder, writes: org.writes - writes };
}

/** The given fields of every row, by name, after an import that had nothing to say. */
export function loaded(run, fields, object = 'Item__c') {
  expect(run.error?.message).to.equal(undefined);
  expect([run.status, run.warnings]).to.deep.equal([0, []]);
  return run.org
    .query(`SELECT ${fields.join()} FROM ${object} ORDER BY Name`)
    .map((row) => fields.map((path) => path.split('.').reduce((value, step) => value?.[step] ?? null, row)));
}

export function expectRefusal(run, ...texts) {
  expect([run.status, run.writes]).to.deep.equal([1, 0]);
  for (const text of texts) expect(run.error.message).to.include(text);
  expect(run.error.actions).to.not.have.length(0);
}

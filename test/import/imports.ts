import { expect } from 'chai';
import { subset } from '../support/index.ts';

export const importInto = (org, folder, ...flags) => subset('import', '-o', org.username, '-d', folder.dir, ...flags);

export function succeeded(outcome, status = 0) {
  expect(outcome.status, outcome.error?.stack ?? JSON.stringify(outcome.result)).to.equal(status);
  return outcome;
}

/** Asserts that the command was refused with this error, and returns its message and remedies as one text. */
export function refused(outcome, name) {
  expect(outcome.error?.name, outcome.error?.stack ?? JSON.stringify(outcome.result)).to.equal(name);
  expect(outcome.status).to.equal(1);
  return [outcome.error.message, ...outcome.error.actions].join('\n');
}

export const countsOf = ({ result }, object, set = 1) =>
  result.sets[set - 1].objects.find(({ name }) => name === object);

export const entry = (query, operation = 'Insert', more = {}) => ({ query, operation, ...more });

export const wipe = (object, more = {}) => entry(`SELECT Id FROM ${object}`, 'DeleteHierarchy', more);

export const lines = (...rows) => `${rows.join('\n')}\n`;

export const valuesOf = (org, object, field = 'Name') =>
  org
    .rows(object)
    .map((row) => row[field])
    .sort();

const label = (row) => row.External_Id__c ?? row.Key__c ?? row.LastName ?? row.Name ?? row.Subject;

/** Each row's label with that of the row its lookup points at, as `child>parent`. */
export const linksOf = (org, object, field) =>
  org
    .rows(object)
    .map((row) => `${label(row)}>${row[field] ? label(org.row(row[field])) : ''}`)
    .sort();

/** The writable values of an object's rows, with labels in place of ids, so that two orgs can be compared. */
export function contentsOf(org, object, keep = Boolean) {
  const fields = org.data.schema.get(object).fields.filter(({ createable }) => createable);
  const valueOf = (row, { name, type }) => (type === 'reference' && row[name] ? label(org.row(row[name])) : row[name]);
  return org
    .rows(object)
    .filter(keep)
    .map((row) => JSON.stringify(Object.fromEntries(fields.map((field) => [field.name, valueOf(row, field)]))))
    .sort();
}

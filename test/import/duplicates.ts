import { expect } from 'chai';
import { refused } from './imports.ts';

/** Asserts that the command named this many duplicates, and deletes them, as its user would. */
export function deleteNamedDuplicates(org, outcome, count) {
  refused(outcome, 'UnknownRowsError');
  expect(outcome.error.data.duplicates).to.have.length(count);
  org.delete(outcome.error.data.ids);
}

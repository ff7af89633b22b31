import { expect } from 'chai';
import { spawnSubset, startOrg, workspace } from '../support/index.ts';
import { entry, lines } from './imports.ts';

/** Node ends a run whose live objects outgrow this. */
const HEAP_MB = 140;
/** Their notes come to 150 MB. */
const OTHER_RECORDS = 1500;
const note = (n) => `${n} ${'-'.repeat(100_000)}`;

describe('a lost response while the same user creates more records than the heap can hold', () => {
  it('is recovered', async () => {
    const schema = { Item__c: { fields: { Note__c: { type: 'textarea', length: 131_072 } } } };
    const target = await startOrg({ schema, logBodies: false });
    const fault = target.fault({ kind: 'drop-after-commit', when: ({ isWrite }) => isWrite });
    target.onRequest(({ isWrite }) => {
      for (let n = 0; isWrite && n < OTHER_RECORDS; n++) target.seed('Item__c', { Name: 'Other', Note__c: note(n) });
    });
    const folder = workspace(
      { objects: [entry('SELECT Name, Note__c FROM Item__c')] },
      { 'Item__c.csv': lines('Name,Note__c', 'A,first', 'B,second') },
    );
    const env = { NODE_OPTIONS: `--max-old-space-size=${HEAP_MB}` };
    const { status, stderr } = await spawnSubset('import', ['-o', target.username, '-d', folder.dir], { env }).done;
    expect(status, stderr).to.equal(0);
    expect([fault.fired, target.count('Item__c')]).to.deep.equal([1, OTHER_RECORDS + 2]);
  });
});

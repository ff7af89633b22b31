import { expect } from 'chai';
import { entry, importInto, succeeded } from '../import/imports.ts';
import { startOrg, workspace } from '../support/index.ts';

const masterDetail = (to) => ({ type: 'reference', to, required: true, cascade: true });
const schema = {
  Left__c: {},
  Right__c: {},
  Pair__c: { fields: { Left__c: masterDetail('Left__c'), Right__c: masterDetail('Right__c') } },
};

describe('parallel deletes in an org that locks parents', () => {
  const ways = {
    REST: ['Delete', { restApiBatchSize: 20 }],
    Bulk: ['Delete', { bulkThreshold: 1, bulkApiV1BatchSize: 25 }],
    'a hard delete': ['HardDelete', { bulkApiV1BatchSize: 25 }],
  };
  for (const [way, [operation, settings]] of Object.entries(ways)) {
    it(`share no parent of a junction: ${way}`, async () => {
      const org = await startOrg({ schema, features: { hardDelete: true }, busy: { triggerMs: 2, lockWaitMs: 0 } });
      const rights = org.insert('Right__c', [{}, {}]);
      for (const Left__c of org.insert('Left__c', Array(100).fill({})))
        org.insert(
          'Pair__c',
          rights.map((Right__c) => ({ Left__c, Right__c })),
        );
      const folder = workspace({ objects: [entry('SELECT Id FROM Pair__c', operation)], ...settings });
      succeeded(await importInto(org, folder, '--no-prompt'));
      expect([org.count('Pair__c'), org.locks.waits]).to.deep.equal([0, 0]);
    });
  }
});

import { expect } from 'chai';
import { startOrg } from '../support/index.ts';
import { exportWith, readsItems } from './samples.ts';

const schema = {
  Item__c: {
    fields: {
      Note__c: { type: 'textarea', length: 131_072 },
      Odd__c: 'string',
      Amount__c: { type: 'double', precision: 18, scale: 2 },
    },
  },
};
const query = 'SELECT Name, Note__c, Odd__c, Amount__c FROM Item__c';

/** 100 of these make a response of 12 MB, which is parsed as a stream. */
const itemOf = (index: number) => ({
  Name: `Item ${String(index).padStart(3, '0')}`,
  Note__c: `${index} ${'\uFEFFé "😀"\\\n'.repeat(6500)}.`,
  Odd__c: 'a byte order mark: \uFEFF.',
  Amount__c: `1234567890123${String(index).padStart(3, '0')}.78`,
});

describe('a response of many megabytes', () => {
  const items = Array.from({ length: 100 }, (_, index) => itemOf(index));

  async function exportItems(soql: string, prepare: (org) => void = () => {}) {
    const org = await startOrg({ schema });
    org.seed('Item__c', items);
    prepare(org);
    const { error, files } = await exportWith(org, { objects: [{ query: soql, operation: 'Insert' }] });
    expect(error).to.equal(undefined);
    const rows = files.csv('Item__c.csv').map(({ Id: _id, ...row }) => row);
    return rows.sort((a, b) => a.Name.localeCompare(b.Name));
  }

  it('keeps every digit and character', async () => {
    expect(await exportItems(query)).to.deep.equal(items);
  });

  it('is asked for again when it is cut short', async () => {
    let fault;
    const when = (request) => readsItems(request) && request.soql.join().includes('Note__c');
    const rows = await exportItems(query, (org) => (fault = org.fault({ kind: 'cut-download', when })));
    expect(rows).to.deep.equal(items);
    expect(fault.fired).to.equal(1);
  });
});

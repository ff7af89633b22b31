import { expect } from 'chai';
import { stringify } from 'csv-stringify/sync';
import { subset, workspace } from '../support/index.ts';
import { orgWithItems } from './samples.ts';

const REST = { alwaysUseRestApi: true };
const BULK = { alwaysUseBulkApiToUpdateRecords: true };

const fields = {
  Key__c: { type: 'string', externalId: true },
  Note__c: 'textarea',
  Flag__c: 'boolean',
  Moment__c: 'datetime',
  Big__c: { type: 'double', precision: 18, scale: 0 },
};
const valuesOf = (org) => org.query(`SELECT Name, ${Object.keys(fields)} FROM Item__c ORDER BY Key__c`);

function load(org, rows: object[], settings: object, operation = 'Upsert') {
  const plan = { objects: [{ query: 'SELECT all FROM Item__c', operation, externalId: 'Key__c' }], ...settings };
  const { dir } = workspace(plan, { 'Item__c.csv': stringify(rows, { header: true }) });
  return subset('import', '-o', org.username, '-d', dir);
}

describe('rows written through Bulk', () => {
  const blank = { Name: 'Item', Note__c: '', Flag__c: '', Moment__c: '', Big__c: '' };
  const rows = [
    {},
    {
      Note__c: 'one\ntwo, "three"',
      Flag__c: 'true',
      Moment__c: '2024-02-29T23:59:59.000+0000',
      Big__c: '123456789012345678',
    },
    { Note__c: "'#N/A" },
    { Note__c: 'one\r\ntwo' },
  ].map((row, index) => ({ ...blank, Key__c: `K${index}`, ...row }));
  const many = Array.from({ length: 300 }, (_, index) => ({ Name: `Item ${index}`, Key__c: `K${index}` }));

  for (const lineEnding of ['LF', 'CRLF']) {
    it(`hold what REST would save, and are cleared alike, with ${lineEnding} lines`, async () => {
      const [overRest, overBulk] = [
        await orgWithItems(0, { item: { fields } }),
        await orgWithItems(0, { item: { fields } }),
      ];
      for (const version of [rows, rows.map(({ Key__c }) => ({ ...blank, Key__c }))]) {
        expect((await load(overRest, version, REST)).error).to.equal(undefined);
        expect((await load(overBulk, version, { ...BULK, bulk: { lineEnding } })).error).to.equal(undefined);
        expect(valuesOf(overBulk)).to.deep.equal(valuesOf(overRest)).and.have.length(4);
      }
      expect(valuesOf(overBulk).map(({ Note__c }) => Note__c)).to.deep.equal(Array(4).fill(null));
      expect(overBulk.jobs.map(({ operation }) => operation)).to.deep.equal(['insert', 'update']);
    });
  }

  for (const kind of ['drop-before-commit', 'drop-after-commit', 'unavailable', 'expired-token']) {
    it(`land once after ${kind} at the upload`, async () => {
      const org = await orgWithItems(0, { item: { fields } });
      const fault = org.fault({ kind, when: ({ isWrite }) => isWrite });
      expect((await load(org, many, BULK, 'Insert')).status).to.equal(0);
      expect([fault.fired, org.count('Item__c')]).to.deep.equal([1, 300]);
    });
  }

  it('land once when the upload arrives after the client has given up on it', async () => {
    const org = await orgWithItems(0, { item: { fields } });
    const fault = org.fault({ kind: 'late-commit', when: ({ isWrite }) => isWrite });
    expect((await load(org, many, BULK, 'Insert')).status).to.equal(0);
    await fault.release();
    await org.jobsDone();
    expect(org.count('Item__c')).to.equal(300);
  });

  it('land once when the batch fails halfway', async () => {
    const org = await orgWithItems(0, { item: { fields } });
    org.failBatch({ afterRows: 200 });
    expect((await load(org, many, BULK, 'Insert')).status).to.equal(0);
    expect(valuesOf(org).map(({ Key__c }) => Key__c)).to.have.members(many.map(({ Key__c }) => Key__c));
  });

  for (const [cause, options] of [
    ['Bulk refuses the object', { item: { fields, noBulk: true } }],
    ["the day's batches are used up", { item: { fields }, limits: { dailyBulkBatches: 0 } }],
  ]) {
    it(`go over REST when ${cause}`, async () => {
      const org = await orgWithItems(0, options);
      expect((await load(org, many, BULK, 'Insert')).error).to.equal(undefined);
      expect(org.count('Item__c')).to.equal(300);
    });
  }
});

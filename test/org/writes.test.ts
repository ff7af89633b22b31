import { expect } from 'chai';
import { startOrg } from '../support/index.ts';
import { collection, queryPath, REST, send } from '../support/rest.ts';

const schema = {
  Region__c: { fields: { Key__c: { type: 'string', length: 4, unique: true, externalId: true } } },
  Shop__c: {
    fields: {
      Region__c: { type: 'reference', to: 'Region__c', required: true, cascade: true },
      Rival__c: { type: 'reference', to: 'Region__c' },
      Size__c: { type: 'picklist', values: ['S', 'L'], restricted: true },
      Staff__c: { type: 'double', precision: 2, scale: 0 },
      Twice__c: { type: 'double', formula: (row) => row.Staff__c * 2, formulaText: 'Staff__c * 2' },
    },
  },
};
const codes = (results) => results.map((result) => result.errors[0]?.statusCode);

describe('local org: writes', () => {
  it('fails each bad row alone, in request order', async () => {
    const org = await startOrg({ schema });
    const Region__c = org.insert('Region__c', { Key__c: 'n' });
    org.validate('Shop__c', (row) => row.Name === 'Bad' && 'No');
    const rows = [
      [{ Name: '  Good ', Staff__c: '4' }, undefined],
      [{ Region__c: null }, 'REQUIRED_FIELD_MISSING'],
      [{ Twice__c: 1 }, 'INVALID_FIELD_FOR_INSERT_UPDATE'],
      [{ Size__c: 'M' }, 'INVALID_OR_NULL_FOR_RESTRICTED_PICKLIST'],
      [{ Staff__c: 100 }, 'NUMBER_OUTSIDE_VALID_RANGE'],
      [{ Name: 'x'.repeat(81) }, 'STRING_TOO_LONG'],
      [{ Rival__c: org.newId('Region__c') }, 'INVALID_CROSS_REFERENCE_KEY'],
      [{ Rival__c: org.userId }, 'FIELD_INTEGRITY_EXCEPTION'],
      [{ Name: 'Bad' }, 'FIELD_CUSTOM_VALIDATION_EXCEPTION'],
    ];
    const { body } = await send(
      org,
      'POST',
      '/composite/sobjects',
      collection(
        'Shop__c',
        rows.map(([row]) => ({ Region__c, ...row })),
      ),
    );
    expect(codes(body)).to.eql(rows.map(([, code]) => code));
    expect(org.query('SELECT Name, Twice__c FROM Shop__c')).to.eql([{ Name: 'Good', Twice__c: 8 }]);
    expect(org.writes).to.equal(1);
    expect(() => org.insert('Region__c', { Key__c: 'N' })).to.throw('DUPLICATE_VALUE');
  });

  it('upserts on an external id, and links by one', async () => {
    const org = await startOrg({ schema });
    const id = org.insert('Region__c', { Key__c: 'n' });
    const { body } = await send(
      org,
      'PATCH',
      '/composite/sobjects/Region__c/Key__c',
      collection(
        'Region__c',
        ['N', 's', 'w', 'W'].map((Key__c) => ({ Key__c })),
      ),
    );
    expect(body.map((result) => [result.success, result.created])).to.eql([
      [true, false],
      [true, true],
      [false, false],
      [false, false],
    ]);
    expect(org.row(org.insert('Shop__c', { Region__r: { Key__c: 'n' } })).Region__c).to.equal(id);
  });

  it('cascades, restricts and clears on delete, and keeps a recycle bin', async () => {
    const org = await startOrg({ schema });
    const [north, south] = org.insert('Region__c', [{}, {}]);
    const [, kept] = org.insert('Shop__c', [{ Region__c: north }, { Region__c: south, Rival__c: north }]);
    const AccountId = org.insert('Account', { Name: 'A' });
    org.insert('Case', { AccountId });
    const { body } = await send(org, 'DELETE', `/composite/sobjects?ids=${[north, north, AccountId]}`);
    expect(codes(body)).to.eql([undefined, 'ENTITY_IS_DELETED', 'DELETE_FAILED']);
    expect(org.query('SELECT Id, Rival__c FROM Shop__c')).to.eql([{ Id: kept, Rival__c: null }]);
    expect(org.query('SELECT Id FROM Shop__c WHERE IsDeleted = true', { all: true })).to.have.length(1);
  });

  it('holds composite requests to their limits, and rolls them back whole', async () => {
    const org = await startOrg();
    const part = (record, index: number) => ({
      method: 'POST',
      url: `${REST}/composite/sobjects`,
      referenceId: `r${index}`,
      body: collection('Account', [record]),
    });
    const composite = (records, allOrNone = false) =>
      send(org, 'POST', '/composite', { allOrNone, compositeRequest: records.map(part) });
    expect((await composite(Array(6).fill({ Name: 'A' }))).status).to.equal(400);
    await composite([{ Name: 'A' }, {}], true);
    expect([org.count('Account'), org.writes]).to.eql([0, 0]);
    await composite([{ Name: 'A' }, { Name: 'B', ParentId: '@{r0[0].id}' }]);
    expect(org.query('SELECT Parent.Name FROM Account WHERE ParentId != null')).to.eql([{ Parent: { Name: 'A' } }]);
    expect(
      (await send(org, 'POST', '/composite/sobjects', collection('Account', Array(201).fill({ Name: 'A' })))).status,
    ).to.equal(400);
    expect(org.apiCalls).to.equal(4);
  });

  it('counts each part of a batch, and retrieves a null for an unknown id', async () => {
    const org = await startOrg();
    const { body } = await send(org, 'POST', '/composite/batch', {
      batchRequests: ['limits', 'sobjects/Nope'].map((url) => ({ method: 'GET', url: `v60.0/${url}` })),
    });
    expect([body.results.map((result) => result.statusCode), org.apiCalls]).to.eql([[200, 404], 2]);
    const users = await send(org, 'POST', '/composite/sobjects/User', {
      ids: [org.newId('User'), org.userId],
      fields: ['Alias'],
    });
    expect(users.body.map((user) => user?.Alias)).to.eql([undefined, 'admin']);
  });

  it('refuses setup objects beside data', async () => {
    const org = await startOrg();
    const records = ['Account', 'Group'].map((type) => ({ attributes: { type }, Name: 'A' }));
    expect(codes((await send(org, 'POST', '/composite/sobjects', { records })).body)).to.eql([
      undefined,
      'MIXED_DML_OPERATION',
    ]);
  });

  it('runs out of storage and of calls', async () => {
    const org = await startOrg({ limits: { dataStorageMB: 4 / 1024, dailyApiRequests: 1 } });
    const { body, headers } = await send(
      org,
      'POST',
      '/composite/sobjects',
      collection('Account', Array(3).fill({ Name: 'A' })),
    );
    expect(codes(body)).to.eql([undefined, undefined, 'STORAGE_LIMIT_EXCEEDED']);
    expect(headers.get('sforce-limit-info')).to.equal('api-usage=1/1');
    expect((await send(org, 'GET', queryPath('SELECT Id FROM Account'))).status).to.equal(403);
  });

  it('gives each org its own ids and custom key prefixes', async () => {
    const [first, second] = [await startOrg({ schema }), await startOrg({ schema })];
    expect(first.insert('Region__c', {}).slice(0, 3)).not.to.equal(second.insert('Region__c', {}).slice(0, 3));
    expect(() =>
      second.insert('Contact', { LastName: 'C', AccountId: first.insert('Account', { Name: 'A' }) }),
    ).to.throw('INVALID_CROSS_REFERENCE_KEY');
  });
});

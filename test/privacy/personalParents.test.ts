// A custom parent may be a lookup table, or may hold one customer's own data. --mask must tell them apart.
import { expect } from 'chai';
import { filesHolding } from '../export/exports.ts';
import { exportAndImport, init, succeed, valuesOf } from '../init/support.ts';
import { spawnSubset, startOrg, workspace } from '../support/index.ts';
import { useSecret } from './support.ts';

const address = { Street__c: 'string', City__c: 'string', Postal_Code__c: 'string', Latitude__c: 'double' };
const home = { Street__c: '14 Larkspur Lane', City__c: 'Tiverton', Postal_Code__c: '02878', Latitude__c: 41.62591 };
const care = { Diagnosis__c: 'string', Income__c: 'double', Description__c: 'textarea' };
const patient = { Diagnosis__c: 'Type 1 diabetes', Income__c: 48_211, Description__c: 'lives alone' };

/** Two orgs in which contacts have an optional lookup to `object`. Each of the `records` has `contacts` contacts. */
async function orgsWith(object: string, fields, records, { contacts = 1, lookup = 'Link__c', others = {} } = {}) {
  const schema = { [object]: { fields }, Contact: { fields: { [lookup]: { to: object } } }, ...others };
  const [source, target] = [await startOrg({ schema }), await startOrg({ schema })];
  const AccountId = source.insert('Account', { Name: 'Harbor Supply' });
  for (const record of records) {
    const parent = source.insert(object, record);
    source.insert('Contact', Array(contacts).fill({ LastName: 'Okonkwo', AccountId, [lookup]: parent }));
  }
  return { source, target };
}

async function expectMasked({ source, target }, values: unknown[], flags = ['--from', 'Account']) {
  const { folder } = await init(source, ...flags, '--mask');
  await exportAndImport(source, target, folder);
  for (const value of values.map(String)) {
    expect(filesHolding(folder, value), value).to.deep.equal([]);
    expect(JSON.stringify(target.requests), value).not.to.include(value);
  }
  return folder;
}

describe("a parent that holds a customer's own data", () => {
  for (const [sign, object, fields, records, options] of [
    ['its name, however many share it', 'Address__c', address, [{ Name: 'Larkspur', ...home }], { contacts: 6 }],
    ['the name of the lookup', 'Place__c', {}, [{ Name: 'Larkspur Cottage' }], { lookup: 'Home__c' }],
    ['an address', 'Location__c', address, [{ Name: 'Larkspur', ...home }], { contacts: 3 }],
    ['health data', 'Support__c', care, [{ Name: 'Insulin review', ...patient }]],
    ['numbered records', 'Policy__c', { Plate__c: 'string' }, [{ Name: 'POL-1042', Plate__c: '7ABC120' }]],
    ['a record for each customer', 'Pet__c', {}, [...'abcdefghij'].map((letter) => ({ Name: `Rocinante ${letter}` }))],
    ['the name of a list of conditions', 'Diagnosis_Code__c', {}, [{ Name: 'Type 1 diabetes' }], { contacts: 6 }],
  ]) {
    it(`is masked, by ${sign}`, async () => {
      const orgs = await orgsWith(object, fields, records, options);
      await expectMasked(orgs, records.flatMap(Object.values));
      expect(orgs.target.count(object)).to.equal(records.length);
    });
  }

  it("is masked with its own parents and children, and not with the address's country", async () => {
    const others = {
      Building__c: { fields: { ...address, Country__c: { to: 'Country__c' } } },
      Country__c: { fields: {} },
      Goal__c: { fields: { Household__c: { to: 'Household__c', required: true, cascade: true } } },
    };
    const fields = { Building__c: { to: 'Building__c' } };
    const orgs = await orgsWith('Household__c', fields, [{ Name: 'Blue house' }], { others });
    const { source, target } = orgs;
    const Country__c = source.insert('Country__c', { Name: 'Norway' });
    const Building__c = source.insert('Building__c', { Name: 'Larkspur', ...home, Country__c });
    const [{ Id }] = source.rows('Household__c');
    source.update('Household__c', { Id, Building__c });
    source.insert('Goal__c', { Name: 'Stop drinking', Household__c: Id });

    const values = ['Blue house', 'Stop drinking', ...Object.values(home)];
    await expectMasked(orgs, values, ['--from', 'Account', '--add', 'Goal__c']);

    expect(target.count('Goal__c')).to.equal(1);
    expect(valuesOf(target, 'Country__c')).to.deep.equal(['Norway']);
  });

  it('is masked when a case points at it', async () => {
    const schema = { Site__c: { fields: address }, Case: { fields: { Site__c: { to: 'Site__c' } } } };
    const [source, target] = [await startOrg({ schema }), await startOrg({ schema })];
    const Site__c = source.insert('Site__c', { Name: 'Larkspur', ...home });
    source.insert('Case', Array(6).fill({ Site__c, AccountId: source.insert('Account', { Name: 'Harbor' }) }));
    await expectMasked({ source, target }, Object.values(home), ['--from', 'Case']);
  });

  it('is masked when it is taken whole', async () => {
    const orgs = await orgsWith('Address__c', address, [{ Name: 'Larkspur', ...home }]);
    await expectMasked(orgs, Object.values(home), ['--whole', 'Address__c']);
  });

  it('is found again from another checkout with the same secret', async () => {
    useSecret('shared by the team');
    const orgs = await orgsWith('Address__c', address, [{ Name: 'ADR-1', ...home }]);
    const folder = await expectMasked(orgs, Object.values(home));
    const writes = orgs.target.writes;
    await exportAndImport(orgs.source, orgs.target, workspace(folder.read('export.json')));
    expect(orgs.target.writes).to.equal(writes);
  });

  it('is masked by copy', async () => {
    const { source, target } = await orgsWith('Care_Plan__c', care, [{ Name: 'CP-1', ...patient }]);
    const flags = ['--source-org', source.username, '--record', source.rows('Contact')[0].Id, '--mask'];
    await succeed('copy', target, workspace(), ...flags);
    const [plan] = target.rows('Care_Plan__c');
    for (const [field, value] of Object.entries(patient)) expect(plan[field], field).to.exist.and.not.equal(value);
  });
});

describe('a lookup table that contacts point at', () => {
  const office = { Name: 'Harbour Front', ...home, Description__c: 'Open on weekdays' };
  const fields = { ...address, Description__c: 'textarea' };

  for (const [sign, object, options] of [
    ['its name', 'Office__c'],
    ['the name of the lookup', 'Location__c', { lookup: 'Branch__c' }],
    ['the many who share a record', 'Location__c', { contacts: 5 }],
  ]) {
    it(`stays readable and matches the target's own records, by ${sign}`, async () => {
      const { source, target } = await orgsWith(object, fields, [office], options);
      const own = target.insert(object, { Name: office.Name });
      const { folder } = await init(source, '--from', 'Account', '--mask');
      await exportAndImport(source, target, folder);
      expect(folder.read(`${object}.csv`))
        .to.include(home.Street__c)
        .and.include(office.Description__c);
      expect(valuesOf(target, object, 'Id')).to.deep.equal([own]);
    });
  }

  it('has its health data masked, which would tell of each contact', async () => {
    const orgs = await orgsWith('Category__c', care, [{ Name: 'Priority', ...patient }]);
    await expectMasked(orgs, [patient.Diagnosis__c]);
    expect(valuesOf(orgs.target, 'Category__c')).to.deep.equal(['Priority']);
  });

  it('keeps its names and has its free text masked, if nothing shows what it is', async () => {
    const record = { Name: 'Ground floor', Description__c: 'uses a wheelchair', Detail__c: 'since a fall in May' };
    const orgs = await orgsWith('Arrangement__c', { Description__c: 'string', Detail__c: 'textarea' }, [record]);
    await expectMasked(orgs, [record.Description__c, record.Detail__c]);
    expect(valuesOf(orgs.target, 'Arrangement__c')).to.deep.equal(['Ground floor']);
  });

  it('is named by copy, with the fields that stay clear', async () => {
    const { source, target } = await orgsWith('Office__c', { City__c: 'string' }, [{ Name: 'North', City__c: 'Oslo' }]);
    const orgs = ['--source-org', source.username, '--target-org', target.username, '--dir', workspace().dir];
    const record = ['--record', source.rows('Contact')[0].Id];
    const { stdout } = await spawnSubset('copy', [...orgs, ...record, '--mask']).done;
    expect(stdout).to.match(/not masked.*\n( .*\n)* +Office__c: City__c, Name\n/);
  });
});

import { expect } from 'chai';
import { countsOf, entry, importInto, lines, refused, succeeded, valuesOf } from '../import/imports.ts';
import { startOrg, subset, workspace } from '../support/index.ts';

const schema = {
  Setting__c: {
    recordTypes: ['Basic', 'Premium'],
    fields: {
      Url__c: { type: 'string', length: 60 },
      Tier__c: 'string',
      Limit__c: 'double',
      Live__c: 'boolean',
      Until__c: 'date',
      Account__c: { type: 'reference', to: 'Account' },
    },
  },
  Option__c: { fields: { Setting__c: { type: 'reference', to: 'Setting__c' } } },
};
const users = [
  { Username: 'jo@acme.example.uat', LastName: 'Jo' },
  { Username: 'kim@acme.example.uat', LastName: 'Kim' },
  { Username: 'left@acme.example.uat', LastName: 'Left', IsActive: false },
];

const settings = (set, more = {}) => entry('SELECT all FROM Setting__c', 'Upsert', { set, ...more });
const folderWith = (objects, ...rows) => workspace({ objects }, { 'Setting__c.csv': lines(...rows) });
const verify = (org, folder, ...flags) => subset('verify', '-o', org.username, '-d', folder.dir, ...flags);
const byName = (org, read) => Object.fromEntries(org.rows('Setting__c').map((row) => [row.Name, read(row)]));
const owners = (org) => byName(org, ({ OwnerId }) => org.row(OwnerId).Username);

describe('set', () => {
  it("reads values by type, tests conditions on the file's values, and lets the last item win", async () => {
    const target = await startOrg({ schema });
    const set = [
      { field: 'tier__c', value: 'Gold' },
      { field: 'Tier__c', value: null, where: "Name = 'B'" },
      { field: 'Limit__c', value: 12.5, where: "Tier__c = 'Trial'" },
      { field: 'Live__c', value: 'yes', where: 'Limit__c > 100' },
      { field: 'Until__c', value: '31 Jan 2030' },
    ];
    const folder = folderWith([settings(set)], 'Name,Tier__c,Limit__c', 'A,Trial,1', 'B,Paid,200');
    expect(succeeded(await importInto(target, folder)).warnings).to.deep.equal([]);
    expect(byName(target, (row) => [row.Tier__c, row.Limit__c, row.Live__c, row.Until__c])).to.deep.equal({
      A: ['Gold', 12.5, false, '2030-01-31'],
      B: [null, 200, true, '2030-01-31'],
    });
    succeeded(await verify(target, folder));
  });

  it('leaves a field alone where it does not apply, if the entry would not write the field without it', async () => {
    const target = await startOrg({ schema });
    const theirs = { Url__c: 'theirs', Tier__c: 'theirs' };
    target.insert('Setting__c', [
      { Name: 'A', ...theirs },
      { Name: 'B', ...theirs },
    ]);
    const set = ['Url__c', 'Tier__c'].map((field) => ({ field, value: 'set', where: "Name = 'A'" }));
    const objects = [entry('SELECT Name FROM Setting__c', 'Upsert', { set })];
    succeeded(await importInto(target, folderWith(objects, 'Name,Tier__c', 'A,file', 'B,file')));
    expect(byName(target, (row) => `${row.Url__c} ${row.Tier__c}`)).to.deep.equal({ A: 'set set', B: 'theirs theirs' });
  });

  it('keeps the text of a variable as it is, and updates a row with no key when the variable changes', async () => {
    const target = await startOrg({ schema });
    const set = [{ field: 'Url__c', value: 'https://${host}/${path}' }];
    const folder = folderWith([settings(set, { externalId: 'Id' })], 'Name,Url__c', 'A,https://prod');
    const first = ['--var', "host=a=b,'$&${path}", '--var', 'path=null'];
    succeeded(await importInto(target, folder, ...first));
    expect(valuesOf(target, 'Setting__c', 'Url__c')).to.deep.equal(["https://a=b,'$&${path}/null"]);
    succeeded(await verify(target, folder, ...first));

    const second = ['--var', 'host=uat', '--var', 'path=', '--var', 'Host=x'];
    expect(succeeded(await verify(target, folder, ...second), 1).result.total).to.equal(1);
    const outcome = succeeded(await importInto(target, folder, ...second));
    expect(countsOf(outcome, 'Setting__c')).to.include({ inserted: 0, updated: 1 });
    expect(outcome.warnings.join()).to.include('--var Host has no effect');
    expect(valuesOf(target, 'Setting__c', 'Url__c')).to.deep.equal(['https://uat/']);
  });

  it("gives an owner by username, with or without the sandbox's suffix, in place of the file's", async () => {
    const source = await startOrg({ schema, users: [{ Username: 'kim@acme.example', LastName: 'Kim' }] });
    const target = await startOrg({ schema, users, kind: 'sandbox' });
    const OwnerId = source.rows('User').find(({ LastName }) => LastName === 'Kim').Id;
    source.insert(
      'Setting__c',
      ['A', 'B', 'C'].map((Name) => ({ Name, OwnerId })),
    );
    const set = [
      { field: 'OwnerId', value: '${owner}', where: "Name = 'A'" },
      { field: 'OwnerId', value: 'KIM@acme.example.uat', where: "Name = 'B'" },
    ];
    const folder = workspace({ objects: [settings(set)] });
    succeeded(await subset('export', '-o', source.username, '-d', folder.dir));
    expect(succeeded(await importInto(target, folder, '--var', 'owner=jo@acme.example')).warnings).to.deep.equal([]);
    expect(owners(target)).to.deep.equal({ A: users[0].Username, B: users[1].Username, C: users[1].Username });
    succeeded(await verify(target, folder, '--var', 'owner=jo@acme.example.uat'));
  });

  it('sets an owner although users are excluded, and keeps the record when the owner changes', async () => {
    const target = await startOrg({ schema, users });
    const objects = [settings([{ field: 'OwnerId', value: '${owner}' }], { externalId: 'Id' })];
    const folder = workspace({ excludedObjects: ['User', 'Group'], objects }, { 'Setting__c.csv': lines('Name', 'A') });
    for (const { Username } of users.slice(0, 2)) {
      succeeded(await importInto(target, folder, '--var', `owner=${Username}`));
      expect(target.count('Setting__c')).to.equal(1);
      expect(owners(target)).to.deep.equal({ A: Username });
    }
  });

  it('gives a record type by name, and a queue or any other parent by its id in the target', async () => {
    const target = await startOrg({ schema });
    const values = {
      Account__c: target.insert('Account', { Name: 'Harbor' }),
      OwnerId: target.addQueue('Admins', ['Setting__c']),
    };
    const set = Object.entries({ ...values, RecordTypeId: 'Premium' }).map(([field, value]) => ({ field, value }));
    const folder = folderWith([settings(set)], 'Name,Account__r.Name,RecordType.DeveloperName', 'A,Elsewhere,Basic');
    expect(succeeded(await importInto(target, folder)).warnings).to.deep.equal([]);
    const RecordTypeId = target.recordTypeId('Setting__c', 'Premium');
    expect(target.rows('Setting__c')[0]).to.include({ ...values, RecordTypeId });
  });

  it('names a mapped field as the source does, and may test a column that is no field', async () => {
    const target = await startOrg({ schema });
    const mapping = { useFieldMapping: true, fieldMapping: [{ sourceField: 'Level__c', targetField: 'Tier__c' }] };
    const set = [{ field: 'Level__c', value: 'Gold', where: "Note = 'promote'" }];
    const objects = [entry('SELECT Name, Level__c FROM Setting__c', 'Upsert', { set, ...mapping })];
    const folder = folderWith(objects, 'Name,Level__c,Note', 'A,Trial,promote', 'B,Trial,');
    expect(succeeded(await importInto(target, folder)).warnings).to.deep.equal([]);
    expect(byName(target, (row) => row.Tier__c)).to.deep.equal({ A: 'Gold', B: 'Trial' });
  });

  it("beats the file's code for the same state", async () => {
    const target = await startOrg({ features: { stateAndCountryPicklists: true } });
    const set = [{ field: 'BillingState', value: 'Texas' }];
    const folder = workspace(
      { objects: [entry('SELECT all FROM Account', 'Upsert', { set })] },
      { 'Account.csv': lines('Name,BillingCountryCode,BillingState,BillingStateCode', 'Harbor,US,California,CA') },
    );
    succeeded(await importInto(target, folder));
    expect(target.rows('Account')[0]).to.include({ BillingState: 'Texas', BillingStateCode: 'TX' });
  });

  it('is not shifted, and is cut to length only if the plan allows that', async () => {
    const target = await startOrg({ schema });
    const set = [
      { field: 'Until__c', value: '2030-01-31', where: 'Until__c = 2020-01-01' },
      { field: 'Url__c', value: 'x'.repeat(61) },
    ];
    const plan = { shiftDates: { from: '2020-01-01' }, objects: [settings(set)] };
    const folder = workspace(plan, { 'Setting__c.csv': lines('Name,Until__c', 'A,2020-01-01') });
    refused(await importInto(target, folder), 'SetValueTooLongError');
    folder.write('export.json', { ...plan, allowFieldTruncation: true });
    succeeded(await importInto(target, folder));
    expect(target.rows('Setting__c')[0]).to.include({ Until__c: '2030-01-31', Url__c: 'x'.repeat(60) });
  });

  it('refuses variables that are unset or badly given', async () => {
    const target = await startOrg({ schema });
    const folder = folderWith([settings([{ field: 'Url__c', value: '${host}' }])], 'Name', 'A');
    expect(refused(await importInto(target, folder), 'UnsetVariableError')).to.include('--var host=');
    refused(await verify(target, folder), 'UnsetVariableError');
    refused(await importInto(target, folder, '--var', 'host=a', '--var', 'host'), 'InvalidVariableError');
    refused(await importInto(target, folder, '--var', 'host=a', '--var', 'host=b'), 'VariableGivenTwiceError');
    expect(target.writes).to.equal(0);
  });

  it('reports all bad fields, values, users and conditions together, before any write', async () => {
    const target = await startOrg({ schema, users });
    const set = [
      { field: 'Ulr__c', value: 'x' },
      { field: 'CreatedDate', value: '2020-01-01' },
      { field: 'Until__c', value: '2030-02-30' },
      { field: 'Limit__c', value: 'many' },
      { field: 'OwnerId', value: "o'neil%@acme.example" },
      { field: 'OwnerId', value: 'left@acme.example' },
      { field: 'RecordTypeId', value: 'Deluxe' },
      { field: 'Account__c', value: target.newId('Account') },
      { field: 'Tier__c', value: 'x', where: "Nmae = 'A'" },
    ];
    const outcome = await importInto(target, folderWith([settings(set)], 'Name', 'A'));
    expect(refused(outcome, 'SeveralProblemsError')).to.include('Nearest names: Url__c');
    expect(outcome.error.data.map(({ name }) => name.replace('Error', ''))).to.have.members([
      'UnknownSetField',
      'UnwritableSetField',
      'InvalidSetValue',
      'InvalidSetValue',
      'UnknownSetUser',
      'UnknownSetUser',
      'UnknownSetRecordType',
      'UnknownSetParent',
      'InvalidSetCondition',
    ]);
    expect(target.writes).to.equal(0);
  });

  it('refuses to change the key by which children name their parent', async () => {
    const target = await startOrg({ schema });
    const objects = [settings([{ field: 'Name', value: 'New' }]), entry('SELECT all FROM Option__c', 'Upsert')];
    const folder = folderWith(objects, 'Name', 'A');
    folder.write('Option__c.csv', lines('Name,Setting__r.Name', 'One,A'));
    expect(refused(await importInto(target, folder), 'SetOnParentKeyError')).to.include('Setting__r.Name');
  });
});

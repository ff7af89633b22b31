import { rmSync } from 'node:fs';
import { expect } from 'chai';
import { startOrg, subset, workspace } from '../support/index.ts';
import { deal, exportAndImport, init, succeed, valuesOf } from './support.ts';

const schema = {
  Region__c: {},
  Visit__c: { fields: { Case__c: { to: 'Case', required: true, cascade: true } } },
  Rule__c: { fields: { Rate__c: 'int', Region__c: { to: 'Region__c' }, Sponsor__c: { to: 'Account' } } },
  Condition__c: { fields: { Rule__c: { to: 'Rule__c', required: true, cascade: true }, Value__c: 'string' } },
  Rule_Region__c: {
    fields: {
      Name: { autoNumber: true },
      Rule__c: { to: 'Rule__c', required: true, cascade: true },
      Region__c: { to: 'Region__c', required: true },
      Weight__c: 'int',
    },
  },
  Step__c: { fields: { Name: { autoNumber: true }, Rule__c: { to: 'Rule__c', required: true, cascade: true } } },
  Account: { fields: { Region__c: { to: 'Region__c' }, Rule__c: { to: 'Rule__c' } } },
};

async function production() {
  const source = await startOrg({ schema });
  const [north] = source.insert('Region__c', [{ Name: 'North' }, { Name: 'South' }]);
  const AccountId = source.insert('Account', { Name: 'Harbor', Region__c: north });
  const ContactId = source.insert('Contact', { LastName: 'Ames', AccountId });
  source.insert('Opportunity', { ...deal, AccountId });
  source.insert('Visit__c', { Name: 'First', Case__c: source.insert('Case', { AccountId, ContactId }) });
  const rules = source.insert('Rule__c', [
    { Name: 'Volume', Rate__c: 5, Region__c: north, Sponsor__c: AccountId },
    { Name: 'Loyalty', Rate__c: 7 },
  ]);
  source.insert('Account', { Name: 'Birch', Rule__c: rules[0] });
  const conditions = rules.map((Rule__c) => source.insert('Condition__c', { Name: 'Minimum', Rule__c, Value__c: '1' }));
  const junctions = rules.map((Rule__c) => source.insert('Rule_Region__c', { Rule__c, Region__c: north }));
  return { source, rules, conditions, junctions };
}

const HARBOR = ['--from', 'Account', '--where', "Name = 'Harbor'"];
const keysOf = ({ objects }) => Object.fromEntries(objects.map(({ name, externalId }) => [name, externalId]));

describe('init --add and --without', () => {
  it('adds an object and the children that it owns to the proposed ones', async () => {
    const { source } = await production();
    const target = await startOrg({ schema });
    const { folder } = await init(source, ...HARBOR, '--add', 'case');
    await exportAndImport(source, target, folder);
    const counts = ['Contact', 'Opportunity', 'Case', 'Visit__c'].map((object) => target.count(object));
    expect(counts).to.deep.equal([1, 1, 1, 1]);
  });

  it("adds the children of the start's parent, but no more of the start", async () => {
    const { source } = await production();
    source.insert('Contact', { LastName: 'Berg', AccountId: source.rows('Contact')[0].AccountId });
    const { folder } = await init(source, '--from', 'Contact', '--where', "LastName = 'Ames'", '--add', 'Account');
    const { warnings } = await succeed('export', source, folder);
    expect([folder.csv('Contact.csv').length, folder.csv('Opportunity.csv').length, warnings]).to.deep.equal([
      1,
      1,
      [],
    ]);
  });

  it("leaves out a child and a parent, and links to the target's own record of that parent", async () => {
    const { source } = await production();
    const target = await startOrg({ schema });
    const north = target.insert('Region__c', { Name: 'North' });
    const { folder, names } = await init(
      source,
      ...HARBOR,
      '--without',
      'opportunity,Region__c',
      '--without',
      'Rule__c',
    );
    await exportAndImport(source, target, folder);
    expect(names).to.deep.equal(['Account', 'Contact']);
    expect(valuesOf(target, 'Account', 'Region__c')).to.deep.equal([north]);
  });

  it('warns when it leaves out a required parent', async () => {
    const { source } = await production();
    const { result, warnings } = await init(source, '--whole', 'Condition__c', '--without', 'Rule__c');
    expect(keysOf(result)).to.deep.equal({ Condition__c: 'Name;Rule__c' });
    expect(warnings.join()).to.include('Condition__c.Rule__c is required');
  });

  it('refuses contradictions and unknown names together, and flags that need --from', async () => {
    const { source } = await production();
    const folder = workspace();
    const run = (...flags) => subset('init', '--target-org', source.username, '--dir', folder.dir, flags);
    const { error } = await run(...HARBOR, '--add', 'Case', '--without', 'Case,Account,Contcat', '--whole', 'User');
    for (const text of ['Case is named in both', 'Account is named in both', '"Contcat" (--without)', 'take User'])
      expect(error.message).to.include(text);
    for (const flags of [[], ['--whole', 'Rule__c', '--limit', '5'], ['--whole', 'Rule__c', '--refresh']])
      expect((await run(...flags)).status, flags.join(' ')).to.equal(2);
    expect((await run('--whole', ',')).error.name).to.equal('NoObjectsError');
    expect(folder.list()).to.deep.equal([]);
  });
});

describe('init --whole', () => {
  it('promotes changed values by key from a fresh checkout, with only the parents that are pointed at', async () => {
    const { source, rules, conditions, junctions } = await production();
    const target = await startOrg({ schema });
    const { folder, result, plan } = await init(source, '--whole', 'Rule__c,Condition__c,Rule_Region__c');
    expect(plan).to.not.have.property('subset');
    expect(keysOf(result)).to.include({
      Rule__c: 'Name',
      Condition__c: 'Name;Rule__c',
      Rule_Region__c: 'Region__c;Rule__c',
    });
    await exportAndImport(source, target, folder);
    expect([valuesOf(target, 'Region__c'), valuesOf(target, 'Account')]).to.deep.equal([['North'], ['Harbor']]);

    source.update('Rule__c', { Id: rules[0], Rate__c: 6 });
    source.update('Condition__c', { Id: conditions[1], Value__c: '2' });
    source.update('Rule_Region__c', { Id: junctions[1], Weight__c: 3 });
    rmSync(folder.path('.subset'), { recursive: true });
    await exportAndImport(source, target, folder);
    for (const soql of [
      'SELECT Rule__r.Name, Rule__r.Rate__c, Value__c FROM Condition__c ORDER BY Rule__r.Name',
      'SELECT Rule__r.Name, Weight__c FROM Rule_Region__c ORDER BY Rule__r.Name',
    ])
      expect(target.query(soql)).to.deep.equal(source.query(soql));
  });

  it('warns of a table that nothing keys', async () => {
    const { source } = await production();
    const { warnings } = await init(source, '--whole', 'Step__c');
    expect(warnings.join()).to.include('Step__c has no field that tells its records apart');
  });

  it('takes tables whole beside a subset, and keeps them from --refresh', async () => {
    const { source } = await production();
    const target = await startOrg({ schema });
    target.insert('Region__c', { Name: 'West' });
    const { folder, result } = await init(source, ...HARBOR, '--whole', 'Region__c', '--refresh');
    await exportAndImport(source, target, folder);
    expect(result.wiped).to.not.include('Region__c');
    expect(valuesOf(target, 'Region__c')).to.deep.equal(['North', 'South', 'West']);
    expect(valuesOf(target, 'Account')).to.deep.equal(['Harbor']);
  });
});

describe('the columns of a plan from init', () => {
  for (const [user, features] of [
    ['an ordinary user', {}],
    ['a user who may set audit fields', { auditFields: true }],
  ]) {
    it(`give the same files after records were only saved again, for ${user}`, async () => {
      const source = await startOrg({ features });
      const AccountId = source.insert('Account', { Name: 'Harbor' });
      const ids = { Account: AccountId, Opportunity: source.insert('Opportunity', { ...deal, AccountId }) };
      const { folder } = await init(source, '--from', 'Account');
      const exportedFiles = async () => {
        await succeed('export', source, folder);
        return folder.list().flatMap((name) => (name.endsWith('.csv') ? [name, folder.read(name)] : []));
      };
      const before = await exportedFiles();
      const later = '2040-01-01T00:00:00.000+0000';
      const saved = { LastModifiedDate: later, SystemModstamp: later };
      for (const [object, Id] of Object.entries(ids)) source.seed(object, { Id, ...saved });
      expect(await exportedFiles()).to.deep.equal(before);
      expect(folder.csv('Opportunity.csv')[0]).to.include.keys('StageName').and.not.include.keys('IsWon');
    });
  }

  it("leave a warning where the target's user may not write a field", async () => {
    const source = await startOrg({ schema: { Account: { fields: { Tier__c: 'string' } } } });
    const locked = { type: 'string', createable: false, updateable: false };
    const target = await startOrg({ schema: { Account: { fields: { Tier__c: locked } } } });
    source.insert('Account', { Name: 'Harbor', Tier__c: 'Gold' });
    const { folder } = await init(source, '--from', 'Account');
    const { warnings } = await exportAndImport(source, target, folder);
    expect(warnings.join()).to.include('Tier__c');
  });
});

// What init --mask and export make of data that many orgs have, with no change to the plan.
import { expect } from 'chai';
import { deal, exportAndImport, init, succeed, valuesOf } from '../init/support.ts';
import { startOrg, subset, workspace } from '../support/index.ts';

const ofAccount = { to: 'Account', required: true, cascade: true };

describe('a masked plan from init', () => {
  it('exports leads without the opportunities that they may be converted to', async () => {
    const source = await startOrg();
    source.insert('Opportunity', deal);
    source.insert('Lead', { LastName: 'Okonkwo', Company: 'Harbor Supply' });
    const { folder } = await init(source, '--from', 'Lead', '--mask');
    await succeed('export', source, folder);
    expect(folder.csv('Lead.csv')).to.have.length(1);
  });

  it("masks birth dates that only their values give away, and keeps a policy's number a number", async () => {
    const fields = { Account__c: ofAccount, DOB__c: 'date', Date2__c: 'date', Starts__c: 'date' };
    const source = await startOrg({ schema: { Policy__c: { fields } } });
    const Account__c = source.insert('Account', { Name: 'Harbor Supply' });
    source.insert('Policy__c', { Name: 'POL-204817', Account__c, Date2__c: '1971-03-04', Starts__c: '2025-06-01' });
    const { folder } = await init(source, '--from', 'Account', '--mask');
    await succeed('export', source, folder);
    const [policy] = folder.csv('Policy__c.csv');
    expect(policy.Name)
      .to.match(/^[A-Z]{3}-\d{6}$/)
      .and.not.equal('POL-204817');
    expect(policy.Date2__c).to.not.equal('1971-03-04');
    expect(policy.Starts__c).to.equal('2025-06-01');
  });

  it('exports a state that is also the name of a customer', async () => {
    const source = await startOrg();
    const AccountId = source.insert('Account', { Name: 'Harbor', BillingState: 'Victoria', ShippingState: 'Kent' });
    source.insert('Contact', { FirstName: 'Victoria', LastName: 'Kent', MailingState: 'Alberta', AccountId });
    source.insert('Contact', { FirstName: 'Alberta', LastName: 'Okonkwo', AccountId });
    const { folder } = await init(source, '--from', 'Account', '--mask');
    await succeed('export', source, folder);
    expect(folder.csv('Account.csv')[0].BillingState).to.equal('Victoria');
  });

  it('leaves the tables of --whole readable', async () => {
    const fields = { Rule__c: 'textarea', Partner__c: { to: 'Account' } };
    const source = await startOrg({ schema: { Discount__c: { fields } } });
    const Partner__c = source.insert('Account', { Name: 'Harbor Supply' });
    const discounts = [
      { Name: 'Bulk order', Rule__c: 'Ten or more' },
      { Name: 'Reseller', Rule__c: 'Any amount', Partner__c },
    ];
    source.insert('Discount__c', discounts);
    for (const start of [[], ['--from', 'Account']]) {
      const { folder } = await init(source, ...start, '--whole', 'Discount__c', '--mask');
      await succeed('export', source, folder);
      expect(folder.read('Discount__c.csv')).to.contain('Bulk order').and.contain('Any amount');
      expect(folder.read('Discount__c.csv')).to.not.contain('Harbor');
    }
  });

  it("passes the target's duplicate rules, even for people of one name", async () => {
    const [source, target] = [await startOrg(), await startOrg()];
    const AccountId = source.insert('Account', { Name: 'Harbor Supply' });
    source.insert('Contact', Array(3).fill({ FirstName: 'Ngozi', LastName: 'Okonkwo', AccountId }));
    target.addDuplicateRule({ object: 'Contact', name: 'Names', fields: ['FirstName', 'LastName'], action: 'block' });
    const { folder } = await init(source, '--from', 'Account', '--mask');
    await exportAndImport(source, target, folder);
    expect(new Set(valuesOf(target, 'Contact', 'LastName')).size).to.equal(3);
  });

  describe('at import', () => {
    const schema = { Account: { fields: { Erp_Id__c: { type: 'string', unique: true, externalId: true } } } };
    const users = [{ Username: 'p@example.com', FirstName: 'Priya', LastName: 'Raghunathan' }];
    const harbor = { Name: 'Harbor Supply', Erp_Id__c: 'E-1', Phone: '415 867 5309', Industry: 'Energy' };

    async function exported() {
      const [source, target] = [await startOrg({ schema, users }), await startOrg({ schema, users })];
      source.insert('Account', { ...harbor, OwnerId: source.rows('User')[1].Id });
      const { folder, plan } = await init(source, '--from', 'Account', '--mask');
      await succeed('export', source, folder);
      return { source, target, folder, plan };
    }

    it('shows none of the real values that a full sandbox has in masked fields', async () => {
      const { target, folder } = await exported();
      const ParentId = target.insert('Account', { Name: 'Quarrington Holding' });
      target.insert('Account', { ...harbor, Industry: 'Banking', ParentId });
      const { result } = await succeed('import', target, folder, '--dry-run');
      const shown = JSON.stringify(result) + folder.read('reports/changes.csv');
      expect(shown).to.not.match(/Harbor|867 5309|Quarrington|Raghunathan|p@example/);
      const verified = await subset('verify', '-o', target.username, '-d', folder.dir);
      expect(JSON.stringify(verified))
        .to.contain('Banking')
        .and.not.match(/Harbor|867 5309/);
      expect(result.changes[0].fields).to.deep.include({ field: 'Industry', from: 'Banking', to: 'Energy' });
      expect(result.changes[0].fields.find(({ field }) => field === 'Name').from).to.equal('(hidden)');
    });

    it('says how each field was treated, also when it resumes a job from the source org', async () => {
      const { source, target, folder } = await exported();
      const flags = ['--source-org', source.username];
      const fault = target.fault({ kind: 'daily-limit', when: ({ isWrite }) => isWrite, times: 1 });
      await subset('import', '-o', target.username, '-d', folder.dir, flags);
      expect(fault.fired).to.equal(1);
      source.insert('Account', { Name: 'Added since' });
      const { result } = await succeed('import', target, folder, ...flags);
      expect(target.count('Account')).to.equal(1);
      expect(result.privacy.fields).to.deep.include({ object: 'Account', field: 'Name', treatment: 'masked' });
    });

    it("refuses a value mapping that compares a user's name, which the file does not hold", async () => {
      const { target, folder, plan } = await exported();
      plan.objects[0].useValuesMapping = true;
      folder.write('export.json', plan);
      const mapOwner = (RawValue: string) =>
        folder.write('ValueMapping.csv', `ObjectName,FieldName,RawValue,Value\nAccount,Owner.Name,${RawValue},x\n`);
      mapOwner('Priya Raghunathan');
      const { error } = await subset('import', '-o', target.username, '-d', folder.dir);
      expect(error.message).to.contain('Owner.Name').and.contain('"User.Name"');
      expect(target.count('Account')).to.equal(0);
      for (const comparable of ['/.*/', folder.csv('Account.csv')[0]['Owner.Name']]) {
        mapOwner(comparable);
        await succeed('import', target, folder, '--dry-run');
      }
    });
  });
});

describe('copy --mask', () => {
  it('says how to get past the scan, since it has no plan to change', async () => {
    const [source, target] = [await startOrg(), await startOrg()];
    const AccountId = source.insert('Account', { Name: 'Quarrington' });
    const Product2Id = source.insert('Product2', { Name: 'Quarrington Switch' });
    const asset = source.insert('Asset', { Name: 'Switch', AccountId, Product2Id });
    const orgs = ['--source-org', source.username, '--target-org', target.username];
    const { error } = await subset('copy', orgs, '--dir', workspace().dir, '--record', asset, '--mask');
    expect(error.name).to.equal('PersonalDataFoundError');
    expect(error.actions.join()).to.contain('--accept Product2.Name');
  });
});

import { expect } from 'chai';
import { benchmarkSchema, fillBenchmark } from '../org/benchmarkData.ts';
import { startOrg, workspace } from '../support/index.ts';
import { deal, succeed } from './support.ts';

/** Runs init, then export and import twice. After each import the target must hold just what was exported. */
async function initAndRun(source, target, ...flags: string[]) {
  const folder = workspace();
  const { result } = await succeed('init', source, folder, ...flags);
  const writes = [];
  for (const run of ['first', 'second']) {
    const before = target.writes;
    await succeed('export', source, folder);
    await succeed('import', target, folder, '--no-prompt');
    writes.push(target.writes - before);
    for (const { name } of result.objects) {
      expect(target.count(name), `${name} after the ${run} run`).to.equal(folder.csv(`${name}.csv`).length);
    }
  }
  const keys = Object.fromEntries(result.objects.map(({ name, externalId }) => [name, externalId]));
  return { folder, result, keys, writes, plan: JSON.parse(folder.read('export.json')) };
}

const twoOrgs = async (options = {}) => [await startOrg(options), await startOrg(options)];

async function salesOrgs() {
  const [source, target] = await twoOrgs({ schema: benchmarkSchema });
  fillBenchmark(source, 30);
  fillBenchmark(target, 0);
  return [source, target];
}

describe('a plan from init', () => {
  it('takes the owned children that have rows, their children, and the price books that lines need', async () => {
    const [source, target] = await salesOrgs();
    const { keys, writes, plan, result } = await initAndRun(
      source,
      target,
      '--from',
      'account',
      '--where',
      "Industry = 'Energy'",
    );

    expect(keys).to.have.all.keys(
      ...['Account', 'Contact', 'Opportunity', 'Task', 'OpportunityContactRole', 'OpportunityLineItem'],
      ...['PricebookEntry', 'Pricebook2', 'Product2', 'Case'],
    );
    expect(new Set(Object.values(keys))).to.deep.equal(new Set(['External_Id__c']));
    expect(plan.objects[0].query).to.equal('SELECT readonly_false, OwnerId, RecordTypeId, CreatedDate FROM Account');
    expect(result.startingRows).to.equal(3);
    expect(target.count('OpportunityLineItem')).to.be.at.least(12);
    expect(writes[1]).to.equal(0);
  });

  it('takes only the named objects and what they need, from a limited start', async () => {
    const [source, target] = await twoOrgs();
    for (const AccountId of source.insert('Account', [{ Name: 'Twin' }, { Name: 'Twin' }, { Name: 'Twin' }])) {
      source.insert('Contact', { LastName: 'Berg', AccountId });
      source.insert('Opportunity', { ...deal, AccountId });
      source.insert('Case', { AccountId });
    }
    const { keys, writes } = await initAndRun(
      source,
      target,
      '--from',
      'Account',
      '--limit',
      '2',
      '--with',
      'Contact, Case',
    );

    expect(keys).to.deep.equal({ Account: 'Id', Contact: 'Id', Case: 'Id' });
    expect(new Set(target.rows('Case').map(({ AccountId }) => AccountId)).size).to.equal(2);
    expect(writes).to.deep.equal([6, 0]);
  });

  it('follows required lookups up from a junction, and keys on unique fields that are filled in', async () => {
    const unique = { type: 'string', unique: true };
    const schema = {
      Site__c: { fields: { Serial__c: unique, Code__c: { ...unique, externalId: true } } },
      Shelf__c: {
        fields: {
          Site__c: { to: 'Site__c', required: true },
          Code__c: { ...unique, externalId: true },
          Tag__c: unique,
        },
      },
      Part__c: {
        fields: { Number__c: { autoNumber: true, unique: true, externalId: true }, Maker__c: { to: 'Account' } },
      },
      Stock__c: {
        fields: {
          Shelf__c: { to: 'Shelf__c', required: true, cascade: true },
          Part__c: { to: 'Part__c', required: true },
        },
      },
    };
    const [source, target] = await twoOrgs({ schema });
    const Site__c = source.insert('Site__c', { Name: 'Depot', Serial__c: 'S1', Code__c: 'D' });
    const shelves = source.insert('Shelf__c', [
      { Name: 'Top', Site__c, Tag__c: 'T', Code__c: 'C' },
      { Name: 'Low', Site__c, Tag__c: 'L' },
    ]);
    const Part__c = source.insert('Part__c', { Name: 'Bolt' });
    source.insert(
      'Stock__c',
      shelves.map((Shelf__c) => ({ Name: 'Box', Shelf__c, Part__c })),
    );
    const { keys, writes } = await initAndRun(source, target, '--from', 'Stock__c');

    expect(keys).to.deep.equal({ Stock__c: 'Id', Shelf__c: 'Tag__c', Part__c: 'Name', Site__c: 'Code__c' });
    expect(writes).to.deep.equal([6, 0]);
  });

  it('keys on an external id that the org does not hold unique, unless rows share a value', async () => {
    const externalId = { type: 'string', externalId: true };
    const [source, target] = await twoOrgs({
      schema: { Site__c: { fields: { Batch__c: externalId, Code__c: externalId } } },
    });
    source.insert('Site__c', [
      { Name: 'Depot', Batch__c: 'b', Code__c: 'D' },
      { Name: 'Yard', Batch__c: 'B', Code__c: 'Y' },
    ]);
    const { keys, writes } = await initAndRun(source, target, '--from', 'Site__c');
    expect([keys, writes]).to.deep.equal([{ Site__c: 'Code__c' }, [2, 0]]);
  });

  it('brings the people and statuses that campaign members need', async () => {
    const [source, target] = await twoOrgs();
    const CampaignId = source.insert('Campaign', { Name: 'Spring' });
    source.insert('CampaignMemberStatus', { CampaignId, Label: 'Attended', SortOrder: 3 });
    source.insert('CampaignMember', {
      CampaignId,
      Status: 'Attended',
      LeadId: source.insert('Lead', { LastName: 'Endo', Company: 'Endo' }),
    });
    const { keys } = await initAndRun(source, target, '--from', 'Campaign', '--with', 'CampaignMember');

    expect(keys).to.have.all.keys('Campaign', 'CampaignMember', 'CampaignMemberStatus', 'Lead');
    expect(target.query('SELECT Status, Lead.LastName FROM CampaignMember')).to.deep.equal([
      { Status: 'Attended', Lead: { LastName: 'Endo' } },
    ]);
  });

  it('refreshes a target that holds the records', async () => {
    const [source, target] = await salesOrgs();
    const stale = target.insert('Account', { Name: 'Stale' });
    const { plan, writes } = await initAndRun(source, target, '--from', 'Account', '--limit', '3', '--refresh');

    expect(plan.objectSets[0].objects[0]).to.deep.equal({
      query: 'SELECT Id FROM Account',
      operation: 'DeleteHierarchy',
    });
    expect(target.row(stale)).to.equal(undefined);
    expect(writes[1]).to.be.above(writes[0]);
  });

  it('refreshes past the cases that block an account or its contact, and keeps other cases', async () => {
    const [source, target] = await twoOrgs();
    source.insert('Account', { Name: 'New' });
    const AccountId = target.insert('Account', { Name: 'Old' });
    const ContactId = target.insert('Contact', { LastName: 'Old', AccountId });
    const stranger = target.insert('Contact', { LastName: 'Stranger' });
    target.insert('Case', [{ AccountId }, { ContactId }, { Subject: 'Kept', ContactId: stranger }]);
    const { keys, result } = await initAndRun(source, target, '--from', 'Account', '--refresh');

    expect(keys).to.have.all.keys('Account');
    expect(result.blockers).to.include.members(['Case', 'Contact']);
    expect(target.rows('Account').map(({ Name }) => Name)).to.deep.equal(['New']);
    expect(target.rows('Case').map(({ Subject }) => Subject)).to.deep.equal(['Kept']);
  });

  describe('with masks', () => {
    const schema = {
      Contact: { fields: { Login__c: { type: 'email', unique: true, externalId: true } } },
    };
    const personal = {
      FirstName: 'Zebulon',
      LastName: 'Quixote',
      Email: 'zq@private.example',
      Login__c: 'zebulon@private.example',
      MobilePhone: '0170 987654',
      MailingStreet: '9 Hidden Lane',
      MailingCity: 'Secretville',
      MailingPostalCode: 'ZZ9 9ZZ',
      Birthdate: '1951-03-04',
    };

    async function maskedRun(options, ...flags: string[]) {
      const [source, target] = await twoOrgs({ schema, ...options });
      const AccountId = source.insert('Account', { Name: 'Quixote Holdings', Phone: personal.MobilePhone });
      const ContactId = source.insert('Contact', { ...personal, AccountId });
      source.insert('Case', { AccountId, ContactId, SuppliedName: 'Zebulon Quixote', SuppliedEmail: personal.Email });
      if (options.features) {
        const { FirstName, LastName, Email: PersonEmail, Birthdate: PersonBirthdate } = personal;
        const RecordTypeId = source.rows('RecordType').find(({ IsPersonType }) => IsPersonType).Id;
        source.insert('Account', { FirstName, LastName, PersonEmail, PersonBirthdate, RecordTypeId });
      }
      const run = await initAndRun(source, target, '--mask', ...flags);
      const written = run.folder.list().map(run.folder.read).join() + JSON.stringify(target.requests);
      for (const value of Object.values(personal)) expect(written).not.to.include(value);
      return { ...run, target };
    }

    it('lets no personal value reach a file or the target, and keys on no masked field', async () => {
      const { keys, writes, target } = await maskedRun({}, '--from', 'Account', '--with', 'Contact,Case');

      expect(keys.Contact).to.equal('Id');
      for (const field of Object.keys(personal)) expect(target.rows('Contact')[0][field], field).to.be.a('string');
      expect(writes).to.deep.equal([3, 0]);
    });

    it('names no person who is outside the plan', async () => {
      const { plan, keys } = await maskedRun({}, '--from', 'Contact', '--with', 'Task');

      expect(keys).to.have.all.keys('Contact', 'Task', 'Account');
      expect(plan.excludedObjects).to.have.members(['Lead']);
    });

    it('runs on an org with person accounts', async () => {
      const { target } = await maskedRun({ features: { personAccounts: true } }, '--from', 'Account');

      expect(target.rows('Account').map((row) => row.IsPersonAccount)).to.have.members([true, false]);
    });
  });
});

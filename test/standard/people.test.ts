import { expect } from 'chai';
import { countsOf, importInto, linksOf, refused, succeeded } from '../import/imports.ts';
import { startOrg } from '../support/index.ts';
import { copy, expectSame, exported, exportFrom, planOf, travels } from './journeys.ts';

const persons = { features: { personAccounts: true } };

function fillPersons(org) {
  const AccountId = org.insert('Account', { Name: 'Harbor Supply' });
  const clerk = org.insert('Contact', { LastName: 'Clerk', AccountId });
  const person = org.insert('Account', { FirstName: 'Pia', LastName: 'Lund', PersonEmail: 'pia@example.com' });
  org.insert('Case', [
    { Subject: 'Late', AccountId: person, ContactId: org.row(person).PersonContactId },
    { Subject: 'Broken', AccountId, ContactId: clerk },
  ]);
}

describe('person accounts', () => {
  travels('with their contacts and cases', { org: persons, fill: fillPersons, objects: 'Case Contact Account' });

  for (const excludeIdsFromCSVFiles of [false, true])
    it(`points a case at the contact that the target made, with Contact not listed, ${excludeIdsFromCSVFiles ? 'without' : 'with'} ids`, async () => {
      const [source, target] = [await startOrg(persons), await startOrg(persons)];
      fillPersons(source);
      await copy(source, target, planOf('Account Case', 'Insert', { excludeIdsFromCSVFiles }));
      expect(linksOf(target, 'Case', 'ContactId')).to.deep.equal(['Broken>', 'Late>Lund']);
      expect(target.count('Contact')).to.equal(1);
    });

  it('loads a person from a query that names only Name', async () => {
    const org = { features: { personAccounts: true } };
    const [source, target] = [await startOrg(org), await startOrg(org)];
    const RecordTypeId = source.rows('RecordType').find(({ IsPersonType }) => IsPersonType).Id;
    source.insert('Account', [{ RecordTypeId, FirstName: 'Ann', LastName: 'van Dam' }, { Name: 'Harbor' }]);
    await copy(source, target, { objects: [{ query: 'SELECT Name FROM Account', operation: 'Insert' }] });
    expect(target.rows('Account').map(({ Name, LastName }) => [Name, LastName ?? null])).to.have.deep.members([
      ['Ann van Dam', 'van Dam'],
      ['Harbor', null],
    ]);
  });

  it('skips a person contact whose account is neither listed nor in the target', async () => {
    const [source, target] = [await startOrg(persons), await startOrg(persons)];
    fillPersons(source);
    const outcome = succeeded(await importInto(target, await exported(source, planOf('Contact'))));
    expect(countsOf(outcome, 'Contact')).to.include({ inserted: 1, skipped: 1, failed: 0 });
    expect(outcome.warnings.join()).to.contain('Only the org can make it');
  });

  it("gives a person the target's person type when it lacks the source's", async () => {
    const recordTypes = [
      { developerName: 'Business', default: true },
      { developerName: 'Patient', person: true },
    ];
    const [source, target] = [
      await startOrg({ ...persons, schema: { Account: { recordTypes } } }),
      await startOrg(persons),
    ];
    fillPersons(source);
    const { warnings } = await copy(source, target, planOf('Account'));
    expect(warnings.join()).to.contain('Patient');
    const sent = target.requests.map(({ body }) => JSON.stringify(body)).join();
    expect(sent).to.contain(target.recordTypeId('Account', 'PersonAccount'));
    expect(target.rows('Account').filter((row) => row.IsPersonAccount)).to.have.length(1);
  });

  for (const objects of ['Account', 'Contact'])
    it(`refuses person rows of ${objects} for a target without them`, async () => {
      const [source, target] = [await startOrg(persons), await startOrg()];
      fillPersons(source);
      const folder = await exported(source, planOf(objects));
      expect(refused(await importInto(target, folder), 'FeatureLackingError')).to.contain(
        '1 row needs person accounts',
      );
      expect(target.writes).to.equal(0);
    });
});

describe('contacts related to several accounts', () => {
  const org = { features: { contactsToMultipleAccounts: true } };
  function fill(source) {
    const [own, other] = source.insert('Account', [{ Name: 'Own' }, { Name: 'Other' }]);
    const ContactId = source.insert('Contact', { LastName: 'Ames', AccountId: own });
    source.update('AccountContactRelation', { Id: source.rows('AccountContactRelation')[0].Id, Roles: 'Evaluator' });
    source.insert('AccountContactRelation', { AccountId: other, ContactId, Roles: 'Influencer' });
  }
  travels('directly and indirectly', { org, fill, objects: 'AccountContactRelation Contact Account' });

  it('completes the direct relation when a later set loads the relations', async () => {
    const [source, target] = [await startOrg(org), await startOrg(org)];
    fill(source);
    await copy(source, target, { objectSets: [planOf('Account Contact'), planOf('AccountContactRelation')] });
    expectSame(source, target, 'AccountContactRelation');
  });
});

describe('converted leads', () => {
  const org = {
    features: { auditFields: true },
    schema: {
      Lead: { fields: { Referrer__c: { type: 'reference', to: 'Contact' } } },
      Contact: { fields: { Lead__c: { type: 'reference', to: 'Lead' } } },
    },
  };
  function fill(source) {
    const AccountId = source.insert('Account', { Name: 'Harbor Supply' });
    const contact = source.insert('Contact', { LastName: 'Ames', AccountId });
    const lead = source.insert('Lead', {
      ...{ LastName: 'Ames', Company: 'Harbor', Status: 'Closed - Converted', Referrer__c: contact },
      ...{ IsConverted: true, ConvertedAccountId: AccountId, ConvertedContactId: contact, ConvertedDate: '2024-03-01' },
    });
    source.update('Contact', { Id: contact, Lead__c: lead });
    source.insert('Lead', { LastName: 'Open', Company: 'Dock' });
  }
  travels('on a cycle, with writable audit fields', { org, fill, objects: 'Lead Contact Account' });

  for (const [cause, options, objects] of [
    ['audit fields are not writable', { schema: org.schema }, 'Lead Contact Account'],
    ['their account is not in the target', org, 'Lead'],
  ])
    it(`loads them as open leads, and says so, when ${cause}`, async () => {
      const [source, target] = [await startOrg(org), await startOrg(options)];
      fill(source);
      const { warnings } = await copy(source, target, planOf(objects, 'Upsert'));
      expect(warnings.join()).to.contain('1 converted lead is loaded as an open lead');
      expect(target.rows('Lead').map(({ IsConverted }) => IsConverted)).to.deep.equal([false, false]);
    });

  it('never updates one, and counts it when the file differs', async () => {
    const [source, target] = [await startOrg(org), await startOrg(org)];
    fill(source);
    const { folder } = await copy(source, target, planOf('Lead Contact Account', 'Upsert'));
    source.seed(
      'Lead',
      source.rows('Lead').map(({ Id }) => ({ Id, Title: 'Buyer' })),
    );
    await exportFrom(source, folder);
    const outcome = succeeded(await importInto(target, folder));
    expect(countsOf(outcome, 'Lead')).to.include({ updated: 1, unchanged: 1 });
    expect(outcome.warnings.join()).to.contain('1 row differs from the file').and.to.contain('Title');
  });
});

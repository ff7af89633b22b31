import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { exportAndImport, init } from '../init/support.ts';
import { copy, expectSame, namesIn, planOf, travels } from '../standard/journeys.ts';
import { startOrg } from '../support/index.ts';

const folder = join(import.meta.dirname, '../../../shared/salesforce/recordings/describe');
const describes = (names: string) =>
  namesIn(names).map((name) => JSON.parse(readFileSync(join(folder, `${name}.json`), 'utf8')));

const SAMPLES = {
  boolean: true,
  date: '2024-02-29',
  datetime: '2024-02-29T10:20:30Z',
  email: 'sample@example.com',
  url: 'https://example.com',
  ...Object.fromEntries(['double', 'currency', 'percent', 'int'].map((type) => [type, 7])),
};
const PERSONAL = /^(FirstName|LastName|Salutation|Person\w+|\w+__pc)$/;

/** Inserts a row with a value in every field that takes one, lookups apart. */
function insertFull(org, object: string, values: object, fits = (name: string) => !PERSONAL.test(name)) {
  const fields = org.data.schema
    .get(object)
    .fields.filter(({ createable, type, name }) => createable && type !== 'reference' && fits(name));
  const sample = ({ type, values: choices, name, length }) =>
    SAMPLES[type] ?? choices?.at(-1) ?? name.slice(0, length || 10);
  return org.insert(object, { ...Object.fromEntries(fields.map((field) => [field.name, sample(field)])), ...values });
}

function fillBusiness(org) {
  const ParentId = insertFull(org, 'Account', { Name: 'Holding' });
  const AccountId = insertFull(org, 'Account', { Name: 'Harbor Supply', ParentId });
  const ContactId = insertFull(org, 'Contact', { AccountId, LastName: 'Ames' }, () => true);
  insertFull(org, 'Opportunity', { AccountId, ContactId });
  insertFull(org, 'Case', { AccountId, ContactId });
}

function fillPersons(org) {
  fillBusiness(org);
  for (const { Id: RecordTypeId, Name } of org.rows('RecordType').filter(({ IsPersonType }) => IsPersonType)) {
    const AccountId = insertFull(org, 'Account', { RecordTypeId, LastName: Name }, (name) => name !== 'Name');
    org.insert('Case', { Subject: Name, AccountId, ContactId: org.row(AccountId).PersonContactId });
  }
}

describe('SELECT all between orgs built from the recorded describes', () => {
  const objects = 'Account Contact Opportunity Case';
  const business = { describes: describes(`${objects} OpportunityContactRole`) };
  const persons = { describes: describes('Account.person Contact Opportunity Case OpportunityContactRole') };
  const alsoSame = 'OpportunityContactRole';
  travels('of business accounts', { org: business, fill: fillBusiness, objects, alsoSame });
  travels('of person accounts', { org: persons, fill: fillPersons, objects, alsoSame });

  for (const [shape, org, fill] of [
    ['business accounts', business, fillBusiness],
    ['person accounts', persons, fillPersons],
  ] as const) {
    it(`loads ${shape} under the masks of init, with none of their names, emails or free text`, async () => {
      const [source, target] = [await startOrg(org), await startOrg(org)];
      fill(source);
      const { folder, plan } = await init(source, '--from', 'Account', '--with', 'Contact,Opportunity,Case', '--mask');
      await exportAndImport(source, target, folder);

      const firstNames = folder.csv('Contact.csv').map(({ FirstName }) => FirstName);
      expect(firstNames).to.include.members(folder.csv('Account.csv').flatMap(({ FirstName }) => FirstName || []));
      for (const object of namesIn(objects)) expect(target.count(object), object).to.equal(source.count(object));
      expect(
        plan.privacy.clear.filter((name) => /^(Account|Contact|Opportunity|Case)\.(?!\w*(State|Country)$)/.test(name)),
      ).to.deep.equal([]);
      expect(JSON.stringify(namesIn(objects).map((object) => target.rows(object)))).not.to.match(
        /Harbor Supply|\bAmes\b|sample@|:"(Description|Subject|FirstName)"/,
      );
    });
  }

  it('loads business accounts into an org that has person accounts', async () => {
    const [source, target] = [await startOrg(business), await startOrg(persons)];
    fillBusiness(source);
    await copy(source, target, planOf(objects));
    expectSame(source, target, 'Opportunity Case');
    expect(target.rows('Account').map(({ IsPersonAccount }) => IsPersonAccount)).to.deep.equal([false, false]);
  });
});

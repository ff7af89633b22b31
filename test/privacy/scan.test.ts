import { expect } from 'chai';
import { attempt, filesHolding, insert, run, snapshot } from '../export/exports.ts';
import { refused } from '../import/imports.ts';
import { startOrg, workspace } from '../support/index.ts';
import { masks, useSecret } from './support.ts';

const schema = { Contact: { fields: { SSN__c: 'string', Member_No__c: 'string' } } };
const CONTACT = {
  FirstName: 'first_name',
  LastName: 'last_name',
  Phone: 'phone',
  MailingStreet: 'street',
  SSN__c: 'national_id',
  Member_No__c: 'same_shape',
};
const planWith = (privacy = {}, product = {}) => ({
  objects: [
    insert('SELECT Name, OwnerId FROM Account', masks({ Name: 'company_name' })),
    insert(`SELECT ${Object.keys(CONTACT)} FROM Contact`, masks(CONTACT)),
    insert('SELECT Name, ProductCode, Description FROM Product2', product),
  ],
  privacy: { clear: ['Product2.Name', 'Product2.ProductCode', 'Product2.Description'], ...privacy },
});

async function sourceOrg() {
  const org = await startOrg({
    schema,
    users: [{ Username: 'p@example.com', FirstName: 'Priya', LastName: 'Raghunathan' }],
  });
  org.seed('Account', [{ Name: 'Harbor Supply, Inc.', OwnerId: org.rows('User')[1].Id }, { Name: 'Summit' }]);
  org.insert('Contact', [
    { FirstName: 'Zoë', LastName: 'Okonkwo-Müller', Phone: '+1 415 867 5309', SSN__c: '219-09-9999' },
    { FirstName: 'Mark', LastName: 'Green', MailingStreet: '12 Elm Street', Member_No__c: 'MB-204817' },
    { FirstName: 'Customer', LastName: 'Service', Phone: 'not provided' },
    { FirstName: 'April', LastName: 'Orton' },
    { FirstName: 'Raj', LastName: 'Rao' },
    { FirstName: 'Bo', LastName: 'Li' },
    { FirstName: '太郎', LastName: '山田' },
  ]);
  return org;
}

describe('the scan', () => {
  let org;
  let Id;
  before(async () => {
    org = await sourceOrg();
    Id = org.insert('Product2', { Name: 'Tea' });
  });

  const leaks = {
    'Made for Ms. OKONKWO': 'Contact.LastName',
    'Made for Dr. Rao': 'Contact.LastName',
    'Made for Bo Li': 'Contact.LastName',
    'ask muller first': 'Contact.LastName',
    'Sample for mark.green': 'Contact.LastName',
    'Green, Mark': 'Contact.LastName',
    山田太郎様の注文: 'Contact.LastName',
    'Custom part for Harbor Supply': 'Account.Name',
    'Approved by Raghunathan': 'User.Name',
    'ref 219099999': 'Contact.SSN__c',
    'call 4158675309': 'Contact.Phone',
    'Ship to 12 Elm Street.': 'Contact.MailingStreet',
    'for member MB204817': 'Contact.Member_No__c',
    'write to stranger@elsewhere.org': 'an email address',
    'call +44 20 7946 0958': 'a phone number',
    'pay to DE89 3704 0044 0532 0130 00': 'an IBAN',
    'card 4111 1111 1111 1111': 'a card number',
    'id 078-05-1120': 'a national id',
  };
  for (const [Description, cause] of Object.entries(leaks)) {
    it(`stops at "${Description}", and names the field and the record`, async () => {
      org.update('Product2', { Id, Description });
      const folder = workspace(planWith());
      const outcome = await attempt('export', org, folder);
      expect(refused(outcome, 'PersonalDataFoundError'))
        .to.contain('Product2.Description')
        .and.contain(Id)
        .and.contain(cause);
      expect(JSON.stringify(outcome)).to.not.contain(Description);
      expect(Object.keys(snapshot(folder))).to.deep.equal(['export.json']);
      expect(filesHolding(folder, Description)).to.deep.equal([]);
    });
  }

  it('lets a field in privacy.accept pass, and says so', async () => {
    org.update('Product2', { Id, Description: 'Write to sales@ourcompany.com' });
    const folder = workspace(planWith({ accept: ['Product2.Description'] }));
    const { result } = await run('export', org, folder);
    expect(folder.read('Product2.csv')).to.contain('sales@ourcompany.com');
    expect(result.privacy.explanations['Product2.Description'].scan).to.equal('accepted');
  });
});

describe('the scan of harmless text', () => {
  it('passes common words, codes, dates, versions and ids', async () => {
    const org = await sourceOrg();
    const harmless = [
      'Green Tea',
      'Li-ion cell RAO-200',
      'Service Plan',
      'Customer Service',
      'Summit Tent',
      'Harbor cruise',
      'April offer',
      'By kilo or ton',
      'Manual not provided',
      'Valid 2024-01-15 to 2025-12-31, firmware v10.2.3.4512',
      'GTIN 4006381333931, part X-555-123-4567-B',
      `Replaces ${org.newId('Product2')}`,
      'kris.hf3ijzvfon1z@example.invalid',
    ];
    org.insert('Product2', [
      ...harmless.map((Name) => ({ Name, Description: Name })),
      { Name: 'Kit', ProductCode: 'MB-204817' },
    ]);
    const { result } = await run('export', org, workspace(planWith()));
    expect(result.privacy.scan).to.deep.equal({ values: 2 * harmless.length + 2 });
  });

  for (const unique of [false, true]) {
    it(`stops at what a mask's regex spares, and not at ${unique ? 'unique ' : ''}masked values`, async () => {
      const org = await sourceOrg();
      const Id = org.insert('Product2', [
        { Name: 'A', Description: 'Tel. unlisted' },
        { Name: 'B', Description: 'Fine' },
      ])[1];
      const product = masks({ Description: { pattern: 'phone', includedRegex: '^Tel', unique } });
      const folder = workspace(planWith({ clear: ['Product2.Name', 'Product2.ProductCode'] }, product));
      await run('export', org, folder);
      expect(folder.read('Product2.csv')).to.match(/\(555\) \d{3}-\d{4}/);
      const before = snapshot(folder);
      org.update('Product2', { Id, Description: 'Fine, says Okonkwo' });
      expect((await attempt('export', org, folder)).error.data).to.deep.equal([
        { field: 'Product2.Description', recordIds: [Id] },
      ]);
      expect(snapshot(folder)).to.deep.equal(before);
    });
  }

  it('looks only at the records that are exported', async () => {
    const org = await sourceOrg();
    org.insert('Product2', [{ Name: 'Tea' }, { Name: 'For Okonkwo', IsActive: true }]);
    const subset = {
      criteria: [{ object: 'Product2' }, { object: 'Contact' }],
      logic: '1 OR 2',
      exclude: [{ object: 'Product2', where: 'IsActive = true' }],
    };
    const folder = workspace({ ...planWith(), subset });
    await run('export', org, folder);
    expect(folder.csv('Product2.csv').map(({ Name }) => Name)).to.deep.equal(['Tea']);
  });
});

describe("the scan of parents' keys", () => {
  it('names the parent that a key belongs to, and every field in one error', async () => {
    const org = await sourceOrg();
    const Product2Id = org.insert('Product2', { Name: 'Gift for Okonkwo' });
    org.insert('Asset', { Name: 'a@b.com', Product2Id, AccountId: org.rows('Account')[0].Id });
    const folder = workspace({
      objects: [
        insert('SELECT Name, Product2Id FROM Asset'),
        // The contact's name is read only as its key.
        insert('SELECT Id FROM Contact', masks({ Name: 'name' })),
        { query: 'SELECT Name FROM Product2 WHERE IsActive = true' },
      ],
      privacy: { clear: ['Asset.Name', 'Product2.Name'] },
    });
    org.insert('Contact', { LastName: 'Okonkwo' });
    const { error } = await attempt('export', org, folder);
    expect(error.data).to.deep.equal([
      { field: 'Asset.Name', recordIds: [org.rows('Asset')[0].Id] },
      { field: 'Product2.Name', recordIds: [Product2Id] },
    ]);
    expect(error.actions.join()).to.contain('"Asset.Name", "Product2.Name"');
  });

  it("does not stop at a parent's masked name that is another person's real one", async () => {
    useSecret('fixed');
    const org = await startOrg();
    const WhoId = org.insert('Contact', { LastName: 'Okonkwo' });
    org.insert('Task', { WhoId });
    const contacts = insert(
      'SELECT LastName FROM Contact',
      masks({ Name: 'name', LastName: { pattern: 'last_name', unique: true } }),
    );
    const objects = [contacts, insert('SELECT WhoId FROM Task')];
    const folder = workspace({ objects, excludedObjects: ['Lead'], privacy: { clear: ['Task.Subject'] } });
    await run('export', org, folder);
    org.insert('Contact', { LastName: folder.csv('Task.csv')[0]['Who.Name'] });
    await run('export', org, folder);
    expect(folder.csv('Contact.csv')).to.have.length(2);
  });
});

describe('the scan of files', () => {
  it('covers a title that is listed as clear, and stops before any bytes are downloaded', async () => {
    const org = await sourceOrg();
    const ParentId = org.rows('Account')[0].Id;
    const Id = org.insert('Attachment', { ParentId, Name: 'Okonkwo.pdf', Body: 'c2Nhbg==' });
    const plan = planWith();
    plan.objects[0].afterAddons = [{ module: 'core:ExportFiles' }];
    plan.privacy.clear.push('Attachment.Name', 'Attachment.Body');
    const { error } = await attempt('export', org, workspace(plan));
    expect(error.data).to.deep.equal([{ field: 'Attachment.Name', recordIds: [Id] }]);
    expect(org.requests.filter(({ path }) => path.endsWith('/Body'))).to.deep.equal([]);
  });
});

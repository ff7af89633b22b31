import { rmSync } from 'node:fs';
import { expect } from 'chai';
import { entry, refused, valuesOf } from '../import/imports.ts';
import { longText, text } from '../org/schema/declaration.ts';
import { copy, expectSettled } from '../standard/journeys.ts';
import { startOrg, subset, workspace } from '../support/index.ts';

const schema = { Offer__c: { fields: { Book_Id__c: text(18, { unique: true }), Body__c: longText() } } };
const offers = (more = {}) =>
  entry('SELECT Name FROM Offer__c', 'Upsert', { idFields: { Book_Id__c: 'pricebook2' }, ...more });
const books = entry('SELECT Name FROM Pricebook2', 'Upsert');

describe('idFields', () => {
  let source, target;
  const bookId = (org, name) => org.rows('Pricebook2').find(({ Name }) => Name === name)?.Id;
  beforeEach(async () => {
    source = await startOrg({ schema });
    target = await startOrg({ schema });
    const [trade, retail] = ['Trade', 'Retail'].map((Name) => source.insert('Pricebook2', { Name }));
    source.insert('Offer__c', [
      { Name: 'Long', Book_Id__c: trade },
      { Name: 'Short', Book_Id__c: trade.slice(0, 15) },
      { Name: 'Other', Book_Id__c: retail },
      { Name: 'None', Book_Id__c: 'n/a' },
    ]);
  });

  it('brings the record that the text names into a subset', async () => {
    const criteria = [{ object: 'Offer__c', where: "Name IN ('Short', 'None')" }];
    const { warnings } = await copy(source, target, { objects: [offers(), books], subset: { criteria } });
    expect(bookId(target, 'Retail')).to.equal(undefined);
    expect(valuesOf(target, 'Offer__c', 'Book_Id__c')).to.include.members([
      bookId(target, 'Trade').slice(0, 15),
      'n/a',
    ]);
    expect(warnings).to.deep.equal([]);
  });

  it('brings the children of a record, whichever length their text has', async () => {
    const criteria = [{ object: 'Pricebook2', where: "Name = 'Trade'" }];
    await copy(source, target, { objects: [offers(), books], subset: { criteria } });
    expect(valuesOf(target, 'Offer__c')).to.deep.equal(['Long', 'Short']);
  });

  for (const excludeIdsFromCSVFiles of [false, true])
    it(`finds a parent that the plan does not list by its key${excludeIdsFromCSVFiles ? ', in files without ids' : ''}`, async () => {
      for (const Name of ['Retail', 'Trade']) target.insert('Pricebook2', { Name });
      await copy(source, target, { objects: [offers()], excludeIdsFromCSVFiles });
      expect(valuesOf(target, 'Offer__c', 'Book_Id__c')).to.include(bookId(target, 'Retail'));
    });

  it('matches by the translated id where the field is the key', async () => {
    const { folder } = await copy(source, target, { objects: [offers({ externalId: 'Book_Id__c' }), books] });
    rmSync(folder.path('.subset'), { recursive: true });
    await expectSettled(target, folder);
  });

  it('refuses a field that SOQL cannot search, and an unknown object', async () => {
    const folder = workspace({ objects: [offers({ idFields: { Body__c: 'Account', Book_Id__c: 'Pricebook' } })] });
    const message = refused(await subset('export', '-o', source.username, '-d', folder.dir), 'SeveralProblemsError');
    expect(message).to.contain('Body__c, a long text field').and.to.contain('Pricebook2');
  });
});

import { rmSync } from 'node:fs';
import { expect } from 'chai';
import { countsOf, entry, importInto, refused, succeeded } from '../import/imports.ts';
import { longText, lookup, text } from '../org/schema/declaration.ts';
import { copy, expectSettled, exported, planOf, undo } from '../standard/journeys.ts';
import { startOrg } from '../support/index.ts';

const schema = {
  Offer__c: {
    fields: {
      Account__c: lookup('Account'),
      Ref__c: text(255),
      Link__c: 'url',
      Body__c: longText(),
      Legacy__c: text(40, { externalId: true }),
      Fixed__c: text(40, { updateable: false }),
    },
  },
};
const short = (id: string) => id.slice(0, 15);
const named = (org, object, name) => org.rows(object).find(({ Name }) => Name === name);
const writesOf = (org) =>
  org.requests.filter(({ isWrite }) => isWrite).map(({ operation, object }) => `${operation} ${object}`);
const BOTH = planOf('Offer__c Account', 'Upsert');

describe('ids in text', () => {
  let source, target, acme;
  const acmeInTarget = () => named(target, 'Account', 'Acme').Id;
  const offer = (name = 'O') => named(target, 'Offer__c', name);
  beforeEach(async () => {
    source = await startOrg({ schema });
    target = await startOrg({ schema });
    acme = source.insert('Account', { Name: 'Acme' });
  });

  for (const [way, settings] of Object.entries({ REST: {}, Bulk: { bulkThreshold: 1 } }))
    it(`become the target's ids, alone, in JSON and in URLs, each in its own length, over ${way}`, async () => {
      const textsWith = (id) => ({
        Ref__c: short(id),
        Link__c: `https://example.com/${id}/view?retURL=%2F${short(id)}`,
        Body__c: JSON.stringify({ account: id, note: `See\n${short(id)}.` }),
      });
      source.insert('Offer__c', { Name: 'O', ...textsWith(acme) });
      const { warnings } = await copy(source, target, { ...BOTH, ...settings });
      expect(offer()).to.include(textsWith(acmeInTarget()));
      expect(warnings).to.deep.equal([]);
    });

  it('are right on insert, and a dry run counts what the import does', async () => {
    source.insert('Offer__c', { Name: 'O', Fixed__c: acme });
    const folder = await exported(source, BOTH);
    const dryRun = succeeded(await importInto(target, folder, '--dry-run'));
    const run = succeeded(await importInto(target, folder));
    expect(countsOf(dryRun, 'Offer__c')).to.deep.equal(countsOf(run, 'Offer__c'));
    expect(writesOf(target)).to.deep.equal(['insert Account', 'insert Offer__c']);
    expect(offer().Fixed__c).to.equal(acmeInTarget());
  });

  it('are set by a second update where they close a cycle, and undo takes both records', async () => {
    const id = source.insert('Offer__c', { Name: 'O', Account__c: acme });
    source.update('Account', { Id: acme, Description: `Best offer: ${id}` });
    const { folder } = await copy(source, target, BOTH);
    expect(writesOf(target)).to.deep.equal(['insert Account', 'insert Offer__c', 'update Account']);
    expect(target.row(acmeInTarget()).Description).to.equal(`Best offer: ${offer().Id}`);
    succeeded(await undo(target, folder));
    expect(target.count('Account') + target.count('Offer__c')).to.equal(0);
  });

  it('stay, with a warning, in the first row of a cycle through a field that cannot be updated', async () => {
    const [first, second] = ['O', 'P'].map((Name) => source.insert('Offer__c', { Name }));
    source.seed('Offer__c', [
      { Id: first, Fixed__c: second },
      { Id: second, Fixed__c: first },
    ]);
    const { warnings } = succeeded(await importInto(target, await exported(source, BOTH)));
    expect(offer().Fixed__c).to.equal(second);
    expect(offer('P').Fixed__c).to.equal(offer().Id);
    expect(warnings.join()).to.contain('Offer__c.Fixed__c: 1 id');
  });

  it("stay in a key, an external id and keepIds, and so does a row's own id", async () => {
    const id = source.insert('Offer__c', { Name: acme, Legacy__c: acme, Ref__c: acme });
    source.update('Offer__c', { Id: id, Body__c: `${id} of ${acme}` });
    const objects = [entry('SELECT all FROM Offer__c', 'Upsert', { keepIds: ['ref__c'] }), BOTH.objects[1]];
    const { warnings } = await copy(source, target, { objects });
    expect(offer(acme)).to.include({ Legacy__c: acme, Ref__c: acme, Body__c: `${id} of ${acmeInTarget()}` });
    expect(warnings).to.deep.equal([]);
  });

  it('stay if the job does not know the record, and are counted for each field', async () => {
    const contact = source.insert('Contact', { LastName: 'Left out' });
    source.insert('Offer__c', { Name: 'O', Body__c: `${contact} and ${acme}` });
    source.insert('Offer__c', { Name: 'P', Body__c: short(contact) });
    const { warnings, folder } = await copy(source, target, BOTH);
    expect(offer().Body__c).to.equal(`${contact} and ${acmeInTarget()}`);
    expect(warnings).to.have.length(1);
    expect(warnings[0]).to.contain('Offer__c.Body__c: 2 ids').and.to.contain(contact);
    refused(await importInto(target, folder, '--strict'), 'StrictError');
  });

  it('are not seen in words, hashes and the keys of other systems', async () => {
    const Body__c = `internationally characteristically 001000000012345 a0f3c91b77d2e04 500ABC123DEF456GHI x${acme} ${acme}9`;
    source.insert('Offer__c', { Name: 'O', Body__c });
    const { warnings } = await copy(source, target, BOTH);
    expect(offer().Body__c).to.equal(Body__c);
    expect(warnings).to.deep.equal([]);
  });

  it('name a record that the job only matches', async () => {
    target.insert('Account', { Name: 'Acme' });
    source.insert('Offer__c', { Name: 'O', Ref__c: acme, Body__c: `Ask ${source.data.userId}` });
    await copy(source, target, { objects: [BOTH.objects[0], entry('SELECT Id, Name FROM Account', 'Readonly')] });
    expect(offer()).to.include({ Ref__c: acmeInTarget(), Body__c: `Ask ${target.data.userId}` });
  });

  it('name a record that an earlier import loaded, unless it is gone', async () => {
    source.insert('Offer__c', { Name: 'O', Ref__c: acme });
    const { folder } = await copy(source, target, planOf('Account', 'Upsert'));
    const offers = await exported(source, planOf('Offer__c', 'Upsert'));
    folder.write('export.json', offers.read('export.json'));
    folder.write('Offer__c.csv', offers.read('Offer__c.csv'));
    rmSync(folder.path('Account.csv'));
    succeeded(await importInto(target, folder));
    expect(offer().Ref__c).to.equal(acmeInTarget());
    target.delete(acmeInTarget());
    expect(succeeded(await importInto(target, folder)).warnings.join()).to.contain('Offer__c.Ref__c: 1 id');
  });

  for (const order of ['Account Offer__c', 'Offer__c Account'])
    it(`name a record of another set, in the order ${order}`, async () => {
      source.insert('Offer__c', { Name: 'O', Ref__c: acme });
      const objectSets = order.split(' ').map((object) => planOf(object, 'Upsert'));
      const { warnings, folder } = await copy(source, target, { objectSets });
      expect(offer().Ref__c).to.equal(acmeInTarget());
      expect(warnings).to.deep.equal([]);
      rmSync(folder.path('.subset'), { recursive: true });
      const { result } = succeeded(await importInto(target, folder, '--dry-run'));
      expect(result.sets.flatMap(({ objects }) => objects.map(({ updated }) => updated))).to.deep.equal([0, 0]);
      await expectSettled(target, folder);
    });

  for (const [how, plan] of Object.entries({
    'one set': planOf('Offer__c Account'),
    'two sets': { objectSets: [planOf('Account'), planOf('Offer__c')] },
  }))
    it(`do not keep a row out when the record that they name fails, in ${how}, and the next run sets them`, async () => {
      source.insert('Offer__c', { Name: 'O', Body__c: `For ${acme}` });
      const folder = await exported(source, plan);
      const removeRule = target.validate('Account', () => 'Closed today');
      succeeded(await importInto(target, folder), 68);
      expect(offer().Body__c).to.equal(`For ${acme}`);
      removeRule();
      succeeded(await importInto(target, folder));
      expect(offer().Body__c).to.equal(`For ${acmeInTarget()}`);
    });

  it('are finished by a resumed run, whichever write the first one stopped at', async () => {
    const id = source.insert('Offer__c', { Name: 'O', Account__c: acme, Ref__c: acme });
    source.update('Account', { Id: acme, Description: id });
    const folder = await exported(source, planOf('Offer__c Account'));
    for (const write of [1, 2]) {
      target = await startOrg({ schema });
      let seen = 0;
      const fault = target.fault({ kind: 'daily-limit', when: ({ isWrite }) => isWrite && seen++ === write });
      succeeded(await importInto(target, folder), 1);
      expect(fault.fired).to.equal(1);
      succeeded(await importInto(target, folder));
      expect([offer().Ref__c, target.row(acmeInTarget()).Description]).to.deep.equal([acmeInTarget(), offer().Id]);
    }
  });

  it('tell rows with no key apart, with no id map', async () => {
    for (const id of [acme, ...['B', 'C', 'D'].map((Name) => source.insert('Account', { Name }))]) {
      source.insert('Offer__c', { Name: 'Same', Ref__c: id });
      source.insert('Offer__c', { Name: `For ${id}` });
    }
    const objects = BOTH.objects.map((one) => ({ ...one, externalId: 'Id' }));
    const { folder } = await copy(source, target, { matching: 'full', objects });
    expect(offer(`For ${acmeInTarget()}`)).not.to.equal(undefined);
    rmSync(folder.path('.subset'), { recursive: true });
    const [header, ...rows] = folder.read('Offer__c.csv').trim().split(/\r?\n/);
    folder.write('Offer__c.csv', [header, ...rows.reverse()].join('\n'));
    await expectSettled(target, folder);
  });

  it('are translated where a field mapping puts a lookup into a text field', async () => {
    source.insert('Offer__c', { Name: 'O', Account__c: acme });
    const mapped = entry('SELECT Name, Account__c FROM Offer__c', 'Upsert', {
      useFieldMapping: true,
      fieldMapping: [{ sourceField: 'Account__c', targetField: 'Ref__c' }],
    });
    const { warnings } = await copy(source, target, { objects: [mapped, BOTH.objects[1]] });
    expect(offer()).to.include({ Ref__c: acmeInTarget(), Account__c: null });
    expect(warnings).to.deep.equal([]);
  });

  it('refuses a misspelt field or object in keepIds and idFields, before any change', async () => {
    source.insert('Offer__c', { Name: 'O' });
    const folder = await exported(source, BOTH);
    const keys = { keepIds: ['Reff__c'], idFields: { Account__c: 'Account', Link__c: 'Acount' } };
    folder.write('export.json', { objects: [entry('SELECT all FROM Offer__c', 'Upsert', keys), BOTH.objects[1]] });
    const message = refused(await importInto(target, folder), 'SeveralProblemsError');
    for (const word of ['Reff__c', 'Ref__c', 'Account__c', 'Acount']) expect(message).to.contain(word);
    expect(target.writes).to.equal(0);
  });

  it('counts the images in rich text, and leaves their addresses alone', async () => {
    const image = (n) =>
      `<img src="https://x.example/servlet/rtaImage?eid=${short(acme)}&amp;refid=0EM00000000000${n}">`;
    source.insert('Offer__c', { Name: 'O', Body__c: `<p>${image(1)}${image(2)}</p>` });
    const { warnings } = await copy(source, target, BOTH);
    expect(offer().Body__c).to.equal(`<p>${image(1)}${image(2)}</p>`);
    expect(warnings).to.have.length(1);
    expect(warnings[0]).to.contain('Offer__c.Body__c: 2 images');
  });
});

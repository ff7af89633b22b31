import { expect } from 'chai';
import { entry, importInto, lines, linksOf, succeeded, wipe } from '../import/imports.ts';
import { installNpsp, npspOptions } from '../org/packages/npsp.ts';
import { startOrg, subset, workspace } from '../support/index.ts';

const run = (command, org, folder, ...flags) => subset(command, '-o', org.username, '-d', folder.dir, ...flags);
const OBJECTS = ['Account', 'Contact', 'Opportunity', 'npe01__OppPayment__c', 'npe4__Relationship__c'];
const HANDLERS = 'npsp__Trigger_Handler__c';

async function npspOrg() {
  const org = await startOrg(npspOptions);
  return Object.assign(org, { npsp: installNpsp(org) });
}

/** Two households, three gifts with three, one and no payments, and two pairs of relationships. */
async function charity() {
  const org = await npspOrg();
  const [ames, bell] = ['Ames', 'Bell'].map((LastName) => org.insert('Contact', { LastName }));
  const { AccountId } = org.row(ames);
  const junior = org.insert('Contact', { LastName: 'Junior', AccountId });
  org.update('Account', { Id: AccountId, npe01__One2OneContact__c: junior });

  const gift = (Name, more = {}) =>
    org.insert('Opportunity', {
      Name,
      AccountId,
      Amount: 90,
      StageName: 'Prospecting',
      CloseDate: '2030-01-31',
      ...more,
    });
  const npe01__Opportunity__c = gift('Pledge');
  org.update('npe01__OppPayment__c', {
    Id: org.rows('npe01__OppPayment__c')[0].Id,
    npe01__Payment_Amount__c: 20,
    npe01__Paid__c: true,
  });
  for (const npe01__Payment_Amount__c of [30, 40])
    org.insert('npe01__OppPayment__c', { npe01__Opportunity__c, npe01__Payment_Amount__c });
  gift('Cheque');
  gift('In kind', { npe01__Do_Not_Automatically_Create_Payment__c: true });

  const relate = (npe4__RelatedContact__c, npe4__Type__c) =>
    org.insert('npe4__Relationship__c', { npe4__Contact__c: ames, npe4__RelatedContact__c, npe4__Type__c });
  relate(bell, 'Friend');
  const mirror = org.row(relate(junior, 'Child')).npe4__ReciprocalRelationship__c;
  org.update('npe4__Relationship__c', { Id: mirror, npe4__Type__c: 'Mother' });
  return org;
}

function contentsOf(org) {
  const relationship = (row) =>
    `${org.row(row.npe4__Contact__c).LastName} ${row.npe4__Type__c} ${org.row(row.npe4__RelatedContact__c).LastName}`;
  return {
    households: linksOf(org, 'Contact', 'AccountId'),
    primaryContacts: linksOf(org, 'Account', 'npe01__One2OneContact__c'),
    payments: org
      .rows('npe01__OppPayment__c')
      .map((row) => `${org.row(row.npe01__Opportunity__c).Name} ${row.npe01__Payment_Amount__c} ${row.npe01__Paid__c}`)
      .sort(),
    relationships: org
      .rows('npe4__Relationship__c')
      .map((row) => `${relationship(row)} / ${relationship(org.row(row.npe4__ReciprocalRelationship__c))}`)
      .sort(),
  };
}

describe('NPSP households, payments and relationships', () => {
  const CASES = {
    'Insert, handlers on': ['Insert', {}],
    'Upsert, handlers on': ['Upsert', { matching: 'full' }],
    'Bulk, handlers on': ['Insert', { bulkThreshold: 1 }],
    'handlers paused': ['Upsert', { automation: { pause: true } }],
  };
  for (const [name, [operation, settings]] of Object.entries(CASES)) {
    it(`arrive once, verify and are undone: ${name}`, async () => {
      const [source, target] = [await charity(), await npspOrg()];
      const objects = OBJECTS.toReversed().map((object) => entry(`SELECT all FROM ${object}`, operation));
      const folder = workspace({ objects, ...settings });
      succeeded(await run('export', source, folder));
      succeeded(await importInto(target, folder));
      expect(contentsOf(target)).to.deep.equal(contentsOf(source));
      expect(contentsOf(target).relationships).to.have.length(4);
      for (const { fired } of Object.values(target.npsp)) expect(fired > 0).to.equal(name !== 'handlers paused');

      const { writes } = target;
      succeeded(await importInto(target, folder));
      expect(target.writes).to.equal(writes);
      expect(succeeded(await run('verify', target, folder)).result.differences).to.deep.equal([]);
      succeeded(await run('undo', target, folder, '--no-prompt'));
      expect(OBJECTS.map((object) => target.count(object))).to.deep.equal([0, 0, 0, 0, 0]);
    });
  }

  it('gives a contact with no account one household, however often it is loaded, which undo takes too', async () => {
    const org = await npspOrg();
    const objects = [entry('SELECT LastName, AccountId FROM Contact', 'Upsert', { externalId: 'LastName' })];
    const folder = workspace({ objects }, { 'Contact.csv': lines('LastName,AccountId', 'Ames,') });
    for (let times = 0; times < 2; times++) succeeded(await importInto(org, folder));
    expect(linksOf(org, 'Account', 'npe01__One2OneContact__c')).to.deep.equal(['Ames Household>Ames']);
    expect(succeeded(await run('verify', org, folder)).result).to.include({ total: 0, changedByOrg: 1 });
    succeeded(await run('undo', org, folder, '--no-prompt'));
    expect([org.count('Account'), org.count('Contact')]).to.deep.equal([0, 0]);
  });
});

describe("NPSP's trigger handlers", () => {
  it('are not exported, loaded or deleted, whatever the plan says', async () => {
    const [source, target] = [await charity(), await npspOrg()];
    const handlers = entry(`SELECT all FROM ${HANDLERS}`, 'Insert', { deleteOldData: true });
    const folder = workspace({ objects: [entry('SELECT Name FROM Account'), handlers, wipe(HANDLERS.toLowerCase())] });
    expect(succeeded(await run('export', source, folder)).warnings.join()).to.include(`${HANDLERS} is left out`);
    expect(folder.exists(`${HANDLERS}.csv`)).to.equal(false);

    folder.write(`${HANDLERS}.csv`, lines('npsp__Class__c,npsp__Active__c', 'Other_TDTM,true'));
    const before = target.rows(HANDLERS);
    succeeded(await importInto(target, folder, '--no-prompt'));
    expect(target.rows(HANDLERS)).to.deep.equal(before).and.have.length(3);
    expect(target.count('Account')).to.equal(2);
  });
});

import { expect } from 'chai';
import { startOrg, subset, workspace } from '../support/index.ts';
import { importInto, succeeded, valuesOf } from './imports.ts';

/** Two orgs. Each load runs in a folder of its own, and so has no id map. */
async function twoOrgs(schema = {}) {
  const source = await startOrg({ schema, kind: 'production' });
  const target = await startOrg({ schema, kind: 'sandbox' });
  const AccountId = source.insert('Account', { Name: 'Harbor', Phone: '1' });
  async function load() {
    const folder = workspace();
    succeeded(await subset('init', '-o', source.username, '-d', folder.dir, '--from', 'Account'));
    succeeded(await subset('export', '-o', source.username, '-d', folder.dir));
    return succeeded(await importInto(target, folder));
  }
  const copy = async (id) =>
    succeeded(
      await subset('copy', '-s', source.username, '-o', target.username, '-d', workspace().dir, '--record', id),
    );
  return { source, target, AccountId, load, copy };
}

describe('a record with the same subject under the same parent', () => {
  it("is not overwritten by a teammate's copy of another case", async () => {
    const { source, target, AccountId, copy } = await twoOrgs();
    const ContactId = source.insert('Contact', { LastName: 'Ames', AccountId });
    const shared = { Subject: 'Password reset', AccountId, ContactId, Origin: 'Email' };
    const sender = { SuppliedEmail: 'ames@harbor.example', SuppliedName: 'Ames' };
    const [first, second] = source.insert('Case', [
      { ...shared, ...sender, Description: 'Locked out', Status: 'Closed', Priority: 'Low' },
      { ...shared, ...sender, Description: 'Login loop', Status: 'New', Priority: 'High' },
    ]);
    await copy(first);
    target.update('Case', { Id: target.rows('Case')[0].Id, Description: 'My notes' });
    await copy(second);
    await copy(second);
    expect(valuesOf(target, 'Case', 'Description')).to.deep.equal(['Login loop', 'My notes']);
  });

  /** Imports the task `ours` into a target that has `theirs`, and returns the target's descriptions. */
  async function loadCall(ours, theirs) {
    const { source, target, AccountId, load } = await twoOrgs();
    source.insert('Task', { Subject: 'Call', WhatId: AccountId, ...ours });
    const WhatId = target.insert('Account', { Name: 'Harbor', Phone: '1' });
    target.insert('Task', { Subject: 'Call', WhatId, ...theirs });
    expect((await load()).warnings.join()).not.to.include('"externalId"');
    return valuesOf(target, 'Task', 'Description');
  }
  const [may, june] = [{ ActivityDate: '2030-05-01' }, { ActivityDate: '2030-06-01' }];
  const [renewal, notes, done] = [{ Description: 'Renewal' }, { Description: 'My notes' }, { Status: 'Completed' }];

  for (const [reason, ours, theirs] of [
    ['another description and date', { ...renewal, ...may }, { ...notes, ...june }],
    ['another description and status', renewal, { ...notes, ...done }],
    ['another date, and the only description', may, { ...notes, ...june }],
  ]) {
    it(`is someone else's if it has ${reason}`, async () => {
      expect(await loadCall(ours, theirs)).to.have.members(['My notes', ours.Description ?? null]);
    });
  }

  for (const [reason, ours, theirs] of [
    ['rewritten its description', renewal, notes],
    ['rewritten and completed it, on the same date', { ...renewal, ...may }, { ...notes, ...done, ...may }],
    ['added to its description and completed it', renewal, { Description: 'Renewal. She agreed.', ...done }],
    ['given it a description and completed it', {}, { ...notes, ...done }],
    ['moved and completed it', may, { ...june, ...done }],
    ['described and completed it in the source', { ...renewal, ...done }, {}],
  ]) {
    it(`is the row's own after someone has ${reason}`, async () => {
      expect(await loadCall(ours, theirs)).to.deep.equal([ours.Description ?? null]);
    });
  }

  it("is the row's own if it has the row's children, however it was edited", async () => {
    const { source, target, AccountId, copy } = await twoOrgs();
    const leak = source.insert('Case', { Subject: 'Leak', AccountId, Description: 'In the cellar' });
    source.insert('Task', { Subject: 'Send a plumber', WhatId: leak });
    await copy(leak);
    target.update('Case', { Id: target.rows('Case')[0].Id, Description: 'My notes', Status: 'Closed' });
    await copy(leak);
    expect([target.count('Case'), target.count('Task')]).to.deep.equal([1, 1]);
  });
});

describe('reference data with the same name', () => {
  const text = { type: 'string' };
  const schema = {
    Address__c: {
      fields: { Street__c: text, City__c: text, Country__c: text, Description__c: text, Floor__c: 'int' },
    },
    Contact: { fields: { Home__c: { type: 'reference', to: 'Address__c' } } },
  };
  const elm = { Name: 'Home', Street__c: '1 Elm', City__c: 'Tiverton', Country__c: 'UK' };
  const elsewhere = { Street__c: '99 Far Rd', City__c: 'Bath' };

  async function withAmesAt(address) {
    const orgs = await twoOrgs(schema);
    const { source, target, AccountId } = orgs;
    const ames = source.insert('Contact', {
      LastName: 'Ames',
      AccountId,
      Home__c: source.insert('Address__c', address),
    });
    const homeOfAmes = () => target.row(target.rows('Contact').find(({ LastName }) => LastName === 'Ames').Home__c);
    return { ...orgs, ames, homeOfAmes };
  }

  for (const command of ['import', 'copy']) {
    for (const strangers of [1, 2]) {
      it(`is added by ${command} beside ${strangers} whose street and city differ`, async () => {
        const { target, load, copy, ames, homeOfAmes } = await withAmesAt(elm);
        for (let n = 0; n < strangers; n++)
          target.insert('Contact', {
            LastName: 'Tester',
            Home__c: target.insert('Address__c', { ...elm, ...elsewhere }),
          });
        const run = command === 'copy' ? () => copy(ames) : load;
        expect((await run()).warnings.join()).to.include('[sameNameLeftAlone]');
        await run();
        expect(homeOfAmes()).to.include(elm);
        expect(target.count('Address__c')).to.equal(strangers + 1);
      });
    }
  }

  for (const [reason, theirs] of [
    ['one text differs', { Street__c: '2 Elm', City__c: null, Country__c: null }],
    ['its description and its numbers are outdated', { Description__c: 'Old', Floor__c: 9, Country__c: 'GB' }],
  ]) {
    it(`is reused if ${reason}`, async () => {
      const { target, load, homeOfAmes } = await withAmesAt({ ...elm, Description__c: 'New', Floor__c: 1 });
      const Id = target.insert('Address__c', { Name: 'Home', ...theirs });
      await load();
      expect([homeOfAmes().Id, target.count('Address__c')]).to.deep.equal([Id, 1]);
    });
  }

  it("is told from a stranger's after it was edited", async () => {
    const { target, load, homeOfAmes } = await withAmesAt(elm);
    target.insert('Address__c', { ...elm, ...elsewhere });
    const Id = target.insert('Address__c', { ...elm, Street__c: '2 Elm' });
    await load();
    expect([homeOfAmes().Id, target.count('Address__c')]).to.deep.equal([Id, 2]);
  });

  it("is reused if it has the row's children, however it was edited", async () => {
    const { target, load, homeOfAmes } = await withAmesAt(elm);
    await load();
    target.update('Address__c', { Id: homeOfAmes().Id, ...elsewhere });
    await load();
    expect([target.count('Address__c'), target.count('Contact')]).to.deep.equal([1, 1]);
  });
});

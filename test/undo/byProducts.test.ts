import { expect } from 'chai';
import { entry, importInto, lines, refused, succeeded, valuesOf } from '../import/imports.ts';
import { spawnSubset, startOrg, subset, workspace } from '../support/index.ts';

const undo = (org, folder, ...flags) => subset('undo', '-o', org.username, '-d', folder.dir, ...flags);
const countsIn = (org, objects) => Object.fromEntries(objects.map((object) => [object, org.count(object)]));
const noneOf = (objects) => Object.fromEntries(objects.map((object) => [object, 0]));

describe('undo in an org with feeds, shared activities and enhanced email', () => {
  const objects = [
    entry('SELECT Name FROM Account'),
    entry('SELECT LastName, Email, AccountId FROM Contact'),
    entry('SELECT Subject, ContactId, AccountId FROM Case'),
    entry('SELECT CommentBody, ParentId FROM CaseComment'),
    entry('SELECT Subject, ToAddress, ParentId FROM EmailMessage'),
    entry('SELECT Subject, WhoId, WhatId FROM Task'),
    entry('SELECT Subject, WhoId, StartDateTime, DurationInMinutes FROM Event'),
  ];
  const files = {
    'Account.csv': lines('Id,Name', 'a1,Harbor'),
    'Contact.csv': lines('Id,LastName,Email,AccountId', 'c1,Ada,ada@example.com,a1'),
    'Case.csv': lines('Id,Subject,ContactId,AccountId', 'k1,Leak,c1,a1'),
    'CaseComment.csv': lines('CommentBody,ParentId', 'On it,k1'),
    'EmailMessage.csv': lines('Subject,ToAddress,ParentId', 'Re: Leak,ada@example.com,k1'),
    'Task.csv': lines('Subject,WhoId,WhatId', 'Call,c1,k1'),
    'Event.csv': lines('Subject,WhoId,StartDateTime,DurationInMinutes', 'Visit,c1,2025-01-31T08:00:00Z,30'),
  };
  const BY_PRODUCTS = ['FeedItem', 'EmailMessageRelation', 'TaskRelation', 'EventRelation'];
  const ALL = [...Object.keys(files).map((file) => file.replace('.csv', '')), ...BY_PRODUCTS];

  async function loaded() {
    const org = await startOrg({ features: { feedTracking: true, sharedActivities: true, enhancedEmail: true } });
    const folder = workspace({ objects }, files);
    succeeded(await importInto(org, folder));
    for (const object of BY_PRODUCTS) expect(org.count(object), object).to.be.above(0);
    return { org, folder };
  }

  it('deletes the records with what Salesforce added to them', async () => {
    const { org, folder } = await loaded();
    expect(succeeded(await undo(org, folder, '--no-prompt')).result.leftAlone).to.deep.equal([]);
    expect(countsIn(org, ALL)).to.deep.equal(noneOf(ALL));
  });

  it('keeps the record that someone has posted on, or whose feed item someone has commented on', async () => {
    const { org, folder } = await loaded();
    const feedOf = (object) => org.rows('FeedItem').filter(({ ParentId }) => ParentId === org.rows(object)[0].Id);
    const post = org.insert('FeedItem', { ParentId: org.rows('Case')[0].Id, Body: 'Mine' });
    org.insert('FeedComment', { FeedItemId: feedOf('Contact')[0].Id, CommentBody: 'Welcome' });
    succeeded(await undo(org, folder, '--no-prompt'));
    expect(countsIn(org, ['Case', 'Task'])).to.deep.equal({ Case: 1, Task: 0 });
    org.delete(post);
    succeeded(await undo(org, folder, '--no-prompt'));
    expect(countsIn(org, ['Case', 'Contact', 'FeedComment'])).to.deep.equal({ Case: 0, Contact: 1, FeedComment: 1 });
  });
});

const KINDS_OF_LOOKUP = {
  'master-detail': { required: true, cascade: true },
  'required lookup': { required: true },
  'optional lookup': {},
};

for (const [kind, traits] of Object.entries(KINDS_OF_LOOKUP)) {
  describe(`undo of accounts to which a trigger adds a checklist by ${kind}`, () => {
    const schema = {
      Checklist__c: { fields: { Account__c: { type: 'reference', to: 'Account', ...traits }, Done__c: 'boolean' } },
      Step__c: { fields: { Checklist__c: { type: 'reference', to: 'Checklist__c', required: true, cascade: true } } },
    };
    const ALL = ['Account', 'Checklist__c', 'Step__c'];

    async function prepared() {
      const org = await startOrg({ schema });
      org.trigger('Account', ({ Id, Name }, { operation }) => {
        if (operation !== 'insert') return;
        org.seed('Step__c', { Checklist__c: org.seed('Checklist__c', { Name, Account__c: Id }) });
      });
      const plan = { objects: [entry('SELECT Name FROM Account')] };
      const folder = workspace(plan, { 'Account.csv': lines('Name', 'Harbor', 'Pier') });
      const idOf = (object, name) => org.rows(object).find(({ Name }) => Name === name).Id;
      return { org, folder, idOf };
    }

    async function loaded() {
      const world = await prepared();
      succeeded(await importInto(world.org, world.folder));
      return world;
    }

    it('counts the checklists and their steps, asks, and deletes them', async () => {
      const { org, folder } = await loaded();
      expect(refused(await undo(org, folder), 'ConfirmationNeededError')).to.include('deletes 6 ');
      const { objects } = succeeded(await undo(org, folder, '--no-prompt')).result;
      expect(objects.map(({ name, deleted }) => `${name} ${deleted}`)).to.deep.equal(ALL.map((name) => `${name} 2`));
      expect(countsIn(org, ALL)).to.deep.equal(noneOf(ALL));
    });

    it('does so after a kill too', async () => {
      const { org, folder } = await prepared();
      const { child, done } = spawnSubset('import', ['-o', org.username, '-d', folder.dir]);
      const stop = org.onRequest(({ isWrite }) => !isWrite && org.writes > 0 && child.kill('SIGKILL') && done);
      expect((await done).signal).to.equal('SIGKILL');
      stop();
      succeeded(await undo(org, folder, '--no-prompt'));
      expect(countsIn(org, ALL)).to.deep.equal(noneOf(ALL));
    });

    const USES = {
      'has edited': (org, Id) => org.update('Checklist__c', { Id, Done__c: true }),
      'has given a child': (org, Checklist__c) => org.insert('Step__c', { Checklist__c }),
    };
    for (const [use, act] of Object.entries(USES)) {
      it(`never deletes a checklist that someone ${use}`, async () => {
        const { org, folder, idOf } = await loaded();
        act(org, idOf('Checklist__c', 'Pier'));
        succeeded(await undo(org, folder, '--no-prompt', '--force'));
        expect([valuesOf(org, 'Account'), valuesOf(org, 'Checklist__c')]).to.deep.equal([['Pier'], ['Pier']]);
      });
    }

    it('never deletes a checklist that the same user added after the import', async () => {
      const { org, folder, idOf } = await loaded();
      org.insert('Checklist__c', { Name: 'Later', Account__c: idOf('Account', 'Pier') });
      succeeded(await importInto(org, folder));
      succeeded(await undo(org, folder, '--no-prompt', '--force'));
      expect(valuesOf(org, 'Checklist__c')).to.include('Later').and.not.to.include('Harbor');
    });

    it('leaves the checklist of an account that stays', async () => {
      const { org, folder, idOf } = await loaded();
      org.update('Account', { Id: idOf('Account', 'Pier'), Name: 'Renamed' });
      succeeded(await undo(org, folder, '--no-prompt'));
      expect([valuesOf(org, 'Checklist__c'), org.count('Step__c')]).to.deep.equal([['Pier'], 1]);
    });
  });
}

describe('undo --force', () => {
  it('also deletes the inserted records that changed since, and no record or value of anyone else', async () => {
    const org = await startOrg();
    const existing = org.insert('Account', { Name: 'Existing', Phone: 'old' });
    const folder = workspace(
      { objects: [entry('SELECT Name, Phone FROM Account', 'Upsert')] },
      { 'Account.csv': lines('Name,Phone', 'Existing,1', 'Scored,1', 'Has a task,1') },
    );
    succeeded(await importInto(org, folder));
    for (const { Id } of org.rows('Account')) org.update('Account', { Id, Phone: 'set by a scheduled flow' });
    org.insert('Task', { WhatId: org.rows('Account').find(({ Name }) => Name === 'Has a task').Id });

    expect(succeeded(await undo(org, folder)).warnings.join()).to.include('--force');
    expect(refused(await undo(org, folder, '--force'), 'ConfirmationNeededError')).to.include(
      '1 of the records to delete has changed since the import',
    );
    succeeded(await undo(org, folder, '--force', '--no-prompt'));
    expect([valuesOf(org, 'Account'), org.count('Task')]).to.deep.equal([['Existing', 'Has a task'], 1]);
    expect(org.row(existing).Phone).to.equal('set by a scheduled flow');
  });
});

import { expect } from 'chai';
import { startOrg, workspace } from '../support/index.ts';
import { attempt, filesHolding, header, insert, run } from './exports.ts';

const planOf = (...objects: string[]) => ({ objects: objects.map((name) => insert(`SELECT all FROM ${name}`)) });

describe('classic encrypted text', () => {
  const Ssn__c = { type: 'encryptedstring', length: 20, recorded: { mask: 'asterisk', maskType: 'lastFour' } };
  const schema = { Contact: { fields: { Ssn__c } } };
  const plan = { objects: [{ query: 'SELECT all FROM Contact', operation: 'Upsert', externalId: 'LastName' }] };

  it('is left out where it arrives masked, so the target keeps its own value', async () => {
    const source = await startOrg({ schema, permissions: { ViewEncryptedData: false } });
    const target = await startOrg({ schema });
    source.insert('Contact', { LastName: 'Ames', Title: 'Buyer', Ssn__c: '123456789' });
    const id = target.insert('Contact', { LastName: 'Ames', Ssn__c: '555555555' });
    const folder = workspace(plan);
    const { warnings } = await run('export', source, folder);
    await run('import', target, folder);

    expect(warnings.join()).to.match(/Contact\.Ssn__c.*View Encrypted Data/);
    expect(header(folder, 'Contact.csv')).not.to.include('Ssn__c');
    expect(target.row(id)).to.include({ Title: 'Buyer', Ssn__c: '555555555' });
  });

  it('is copied for a user who may view it', async () => {
    const source = await startOrg({ schema, permissions: { ViewEncryptedData: true } });
    const target = await startOrg({ schema });
    source.insert('Contact', { LastName: 'Ames', Ssn__c: '123456789' });
    const folder = workspace(plan);
    await run('export', source, folder);
    await run('import', target, folder);

    expect(target.rows('Contact')[0].Ssn__c).to.equal('123456789');
  });

  it('is not loaded from a file that holds its mask', async () => {
    const target = await startOrg({ schema });
    const id = target.insert('Contact', { LastName: 'Ames', Ssn__c: '555555555' });
    const folder = workspace(plan, { 'Contact.csv': 'LastName,Title,Ssn__c\nAmes,Buyer,*****6789\n' });
    const { warnings } = await run('import', target, folder);

    expect(warnings.join()).to.match(/Ssn__c.*View Encrypted Data/);
    expect(target.row(id)).to.include({ Title: 'Buyer', Ssn__c: '555555555' });
  });
});

describe('a source user without View All Data', () => {
  for (const command of ['estimate', 'export']) {
    it(`is told by ${command} that sharing may hide records`, async () => {
      const warningsFor = async (ViewAllData: boolean) =>
        (await run(command, await startOrg({ permissions: { ViewAllData } }), workspace(planOf('Account')))).warnings;

      expect((await warningsFor(false)).join()).to.include('View All Data');
      expect(await warningsFor(true)).to.deep.equal([]);
    });
  }
});

describe('a required parent that the source no longer shows', () => {
  it('is reported as deleted or hidden, with what import will do', async () => {
    const org = await startOrg();
    const OpportunityId = org.insert('Opportunity', {
      Name: 'Deal',
      StageName: 'Prospecting',
      CloseDate: '2030-01-31',
    });
    org.seed('OpportunityLineItem', { OpportunityId, PricebookEntryId: org.newId('PricebookEntry'), Quantity: 1 });
    const subset = { criteria: [{ object: 'Opportunity' }] };
    const folder = workspace({ ...planOf('Opportunity', 'OpportunityLineItem', 'PricebookEntry'), subset });
    const { warnings } = await run('export', org, folder);

    expect(warnings.join()).to.match(/deleted.*OpportunityLineItem\.PricebookEntryId: 1.*Import skips/);
  });
});

describe('emails and activities', () => {
  it('never exports or sends the validated sender address', async () => {
    const senderOf = (address: string) => ({
      schema: {
        EmailMessage: { fields: { ValidatedFromAddress: { type: 'picklist', restricted: true, values: [address] } } },
      },
    });
    const source = await startOrg(senderOf('zq@private.example'));
    const target = await startOrg(senderOf('admin@example.com'));
    source.insert('EmailMessage', { Subject: 'Hello', ValidatedFromAddress: 'zq@private.example' });
    const folder = workspace(planOf('EmailMessage'));
    await run('export', source, folder);
    expect(filesHolding(folder, 'private.example')).to.deep.equal([]);

    folder.write('EmailMessage.csv', 'Subject,ValidatedFromAddress\nHello,zq@private.example\n');
    await run('import', target, folder);
    expect(target.rows('EmailMessage')[0]).to.include({ Subject: 'Hello', ValidatedFromAddress: null });
  });

  it('loads a cadence task as an ordinary one', async () => {
    const [source, target] = [await startOrg(), await startOrg()];
    source.seed('Task', { Subject: 'Step 1', TaskSubtype: 'Cadence' });
    const folder = workspace(planOf('Task'));
    for (const [command, org] of [
      ['export', source],
      ['import', target],
      ['verify', target],
    ])
      await run(command, org, folder);

    expect(target.rows('Task')[0]).to.include({ Subject: 'Step 1', TaskSubtype: 'Task' });
  });

  const meeting = { Subject: 'Kickoff', ActivityDateTime: '2030-01-31T10:00:00Z', DurationInMinutes: 30 };
  for (const subset of [undefined, { criteria: [{ object: 'Account' }] }]) {
    it(`exports no invitee’s copy of an event, ${subset ? 'as a child' : 'by a query'}`, async () => {
      const org = await startOrg();
      const WhatId = org.insert('Account', { Name: 'Harbor' });
      const id = org.insert('Event', { ...meeting, WhatId });
      org.seed('Event', { ...meeting, WhatId, IsChild: true });
      const folder = workspace({ ...planOf('Account', 'Event'), subset });
      await run('export', org, folder);

      expect(folder.csv('Event.csv').map(({ Id }) => Id)).to.deep.equal([id]);
    });
  }

  it('skips an invitee’s copy in a file', async () => {
    const org = await startOrg();
    const cells = Object.values(meeting).join();
    const file = `${Object.keys(meeting).join()},IsChild\n${cells},false\n${cells},true\n`;
    const { result } = await run('import', org, workspace(planOf('Event'), { 'Event.csv': file }));

    expect(result.sets[0].objects[0]).to.include({ inserted: 1, skipped: 1 });
  });
});

describe('an interrupted export', () => {
  it('begins anew in an org that was made again under the same id', async () => {
    const org = await startOrg();
    const Id = org.insert('Account', { Name: 'Before' });
    const folder = workspace(planOf('Account'));
    const fault = org.fault({ kind: 'daily-limit', when: ({ soql }) => /FROM User WHERE Id IN/.test(soql.join()) });
    expect((await attempt('export', org, folder)).status).to.equal(1);
    expect(fault.fired).to.equal(1);

    org.seed('Organization', { Id: org.id, CreatedDate: '2031-01-01T00:00:00Z' });
    org.update('Account', { Id, Name: 'After' });
    await run('export', org, folder);
    expect(folder.csv('Account.csv')[0].Name).to.equal('After');
  });
});

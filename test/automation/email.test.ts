import { expect } from 'chai';
import { entry, importInto, lines, refused, succeeded } from '../import/imports.ts';
import { startOrg, workspace } from '../support/index.ts';

const welcome = { object: 'Contact', name: 'Welcome', email: 'Email' };

const contacts = (addresses = ['ames@example.com', 'bell@example.invalid', ''], settings = {}) =>
  workspace(
    { objects: [entry('SELECT LastName, Email FROM Contact')], ...settings },
    { 'Contact.csv': lines('LastName,Email', ...addresses.map((address, index) => `Person ${index},${address}`)) },
  );

const emailReads = (org) =>
  org.requests.filter(({ url, body }) => /executeAnonymous|sobjects\/Flow\//.test(url + body));

describe('an import that would email real people', () => {
  const senders = {
    'the workflow rule Contact.Welcome': 'addWorkflowRule',
    'the flow Welcome': 'addFlow',
  };
  for (const [name, add] of [...Object.entries(senders), ['the flow Welcome', 'addProcess']])
    it(`asks first, after ${add}`, async () => {
      const org = await startOrg();
      org[add](welcome);
      org.addFlow({ object: 'Contact', name: 'Silent' });
      const text = refused(await importInto(org, contacts()), 'ConfirmationNeededError');
      expect(text)
        .to.include(`stays on: ${name}. `)
        .and.include('1 in Contact.Email')
        .and.include('--pause-automation');
      expect(text).not.to.include('ames@');
      expect([org.writes, org.sentEmails]).to.deep.equal([0, []]);
    });

  it('goes on with --no-prompt and warns, and does not ask when there is nothing left to write', async () => {
    const org = await startOrg();
    org.addWorkflowRule(welcome);
    const folder = contacts(['ames@example.com']);
    expect(succeeded(await importInto(org, folder, '--no-prompt')).warnings.join()).to.include('can email real people');
    expect(org.sentEmails).to.have.length(1);
    expect(succeeded(await importInto(org, folder)).warnings).to.deep.equal([]);
  });

  it('warns of the email when it stops to ask about a delete', async () => {
    const org = await startOrg();
    org.insert('Contact', { LastName: 'Old' });
    org.addWorkflowRule(welcome);
    const objects = [entry('SELECT LastName, Email FROM Contact', 'Insert', { deleteOldData: true })];
    const outcome = await importInto(org, contacts(undefined, { objects }));
    expect(refused(outcome, 'ConfirmationNeededError')).to.include('Nothing was deleted');
    expect(outcome.warnings.join()).to.include('can email real people');
  });

  it('says so in a dry run', async () => {
    const org = await startOrg();
    org.addFlow(welcome);
    const { warnings } = succeeded(await importInto(org, contacts(), '--dry-run', '--strict'));
    expect(warnings.join()).to.include('the flow Welcome').and.include('A real run asks first');
  });

  it("asks when a new row's alert can reach a row that is loaded already", async () => {
    const org = await startOrg();
    org.insert('Contact', { LastName: 'Ames', Email: 'ames@example.com' });
    org.addWorkflowRule({ object: 'Case', name: 'Thanks', email: 'SuppliedEmail' });
    const folder = workspace(
      {
        objects: [
          entry('SELECT LastName, Email FROM Contact', 'Upsert', { externalId: 'Email' }),
          entry('SELECT Subject, ContactId FROM Case'),
        ],
      },
      {
        'Contact.csv': lines('Id,LastName,Email', 'c1,Ames,ames@example.com'),
        'Case.csv': lines('Subject,ContactId', 'Help,c1'),
      },
    );
    refused(await importInto(org, folder), 'ConfirmationNeededError');
  });

  it('asks when the org will not say whether it may send', async () => {
    const org = await startOrg({ kind: 'sandbox', permissions: { AuthorApex: false } });
    org.addWorkflowRule(welcome);
    refused(await importInto(org, contacts()), 'ConfirmationNeededError');
  });

  it('asks when the sender turns out to be locked, and puts the rest back', async () => {
    const org = await startOrg();
    org.addWorkflowRule({ ...welcome, managed: true });
    org.addValidationRule({ object: 'Contact', name: 'Strict' });
    const before = org.automationState();
    const folder = contacts();
    refused(await importInto(org, folder, '--pause-automation'), 'ConfirmationNeededError');
    expect([org.count('Contact'), org.automationState()]).to.deep.equal([0, before]);
    succeeded(await importInto(org, folder, '--pause-automation', '--no-prompt'));
  });

  it('does not ask in an org that may not send', async () => {
    const org = await startOrg({ kind: 'sandbox' });
    org.addWorkflowRule(welcome);
    expect(succeeded(await importInto(org, contacts())).warnings).to.deep.equal([]);
  });

  it('neither asks nor reads more when the sender is paused', async () => {
    const org = await startOrg();
    org.addFlow(welcome);
    succeeded(await importInto(org, contacts(), '--pause-automation'));
    expect([emailReads(org), org.sentEmails]).to.deep.equal([[], []]);
  });

  it('neither asks nor reads more when no address is deliverable', async () => {
    const org = await startOrg();
    org.addFlow(welcome);
    succeeded(await importInto(org, contacts(['ames@example.com.INVALID', ''])));
    expect(emailReads(org)).to.deep.equal([]);
  });

  it('runs no Apex when no flow sends email', async () => {
    const org = await startOrg();
    org.addFlow({ object: 'Contact', name: 'Silent' });
    succeeded(await importInto(org, contacts()));
    expect(org.requests.filter(({ url }) => url.includes('executeAnonymous'))).to.deep.equal([]);
  });
});

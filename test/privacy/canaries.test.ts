// An org with a unique made-up word, a canary, in every place where personal data can hide. No canary may get out.
import { expect } from 'chai';
import { filesHolding, run } from '../export/exports.ts';
import { logIn, scratchEnvironment } from '../org/login.ts';
import { spawnSubset, startOrg, workspace } from '../support/index.ts';

/** Every canary has this in it. */
const MARK = 'qzvk';
const canary = (place: string) => `Ca${MARK}${place}`;
const email = (place: string) => `${canary(place)}@${MARK}.com`.toLowerCase();
const base64 = (text: string) => Buffer.from(text).toString('base64');
const formula = (formulaText: string, compute) => ({ type: 'string', formulaText, formula: compute });

const schema = {
  Account: { fields: { Broker__c: { type: 'reference', to: 'Broker__c' }, Misc__c: 'string' } },
  Contact: {
    fields: {
      Passport__c: { type: 'string', length: 30, unique: true, externalId: true },
      Greeting__c: formula('"Dear " & LastName', (row) => `Dear ${row.LastName}`),
      Owner_Mail__c: formula('Owner.Email', () => email('formula')),
    },
  },
  Product2: { fields: { Manual__c: { type: 'textarea', length: 131_072 } } },
  Broker__c: { fields: {} },
};
const owner = {
  Username: email('login'),
  Email: email('owner'),
  FirstName: canary('ownerfirst'),
  LastName: canary('ownerlast'),
  FederationIdentifier: canary('federation'),
};

async function saltedOrg() {
  const org = await startOrg({ schema, users: [owner] });
  const OwnerId = org.rows('User')[1].Id;
  const queue = org.addQueue('Support', ['Case']);
  org.seed('Group', { Id: queue, Email: email('queue') });
  const AccountId = org.insert('Account', {
    Name: canary('account'),
    Industry: 'Energy',
    BillingStreet: `1 ${canary('street')} Road`,
    Website: `https://${MARK}.com`,
    Misc__c: canary('misc'),
    OwnerId,
    ParentId: org.insert('Account', { Name: canary('excluded'), Industry: 'Banking' }),
    Broker__c: org.insert('Broker__c', { Name: canary('unlisted') }),
  });
  const ContactId = org.insert('Contact', {
    FirstName: canary('first'),
    LastName: canary('last'),
    Email: email('contact'),
    Title: canary('title'),
    Description: `Lives with ${canary('description')}.`,
    Passport__c: canary('passport1'),
    AccountId,
    OwnerId,
  });
  org.insert('Case', {
    Subject: canary('subject'),
    SuppliedEmail: email('case'),
    AccountId,
    ContactId,
    OwnerId: queue,
  });
  org.insert('Task', { Subject: `Call ${canary('task')}`, WhoId: ContactId, WhatId: AccountId, OwnerId });
  const Product2Id = org.insert('Product2', { Name: 'Green Tea', ProductCode: 'TEA-1' });
  org.insert('Asset', { Name: canary('asset'), AccountId, ContactId, Product2Id });
  org.insert('ContentVersion', {
    Title: canary('filetitle'),
    Description: canary('filedescription'),
    PathOnClient: `${canary('path')}.pdf`,
    VersionData: base64(canary('bytes')),
    FirstPublishLocationId: AccountId,
  });
  org.insert('Attachment', { ParentId: AccountId, Name: canary('attachment'), Body: base64(canary('body')) });
  org.insert('Note', { ParentId: AccountId, Title: canary('notetitle'), Body: canary('note') });
  return { org, Product2Id };
}

/** The plan that `init --mask` writes, with files, an exclusion, and formulas and a product's manual in its queries. */
async function maskedPlan(org) {
  const folder = workspace();
  const flags = ['--from', 'Account', '--with', 'Contact,Case,Task,Asset', '--without', 'Broker__c', '--mask'];
  const outcome = await run('init', org, folder, ...flags);
  expect(JSON.stringify(outcome).toLowerCase()).to.not.contain(MARK);
  const plan = JSON.parse(folder.read('export.json'));
  const entryOf = (object: string) => plan.objects.find(({ query }) => query.includes(`FROM ${object}`));
  entryOf('Account').afterAddons = [{ module: 'core:ExportFiles' }];
  entryOf('Contact').query = entryOf('Contact').query.replace(' FROM', ', Greeting__c, Owner_Mail__c FROM');
  entryOf('Contact').excludedFields = [];
  plan.subset.exclude = [{ object: 'Account', where: "Industry = 'Banking'" }];
  expect(plan.privacy.clear).to.include.members(['Product2.Description', 'Product2.Manual__c']);
  return plan;
}

/** Runs commands in a process of their own, with sf's fullest log, and with their own home and temporary folder. */
function machine(plan: object, ...orgs) {
  const [folder, home, temporary] = [workspace(plan), workspace(), workspace()];
  for (const org of orgs) logIn(home.dir, org);
  const env = {
    ...scratchEnvironment(home.dir),
    SF_DISABLE_LOG_FILE: 'false',
    SF_LOG_LEVEL: 'trace',
    SF_SUBSET_MASK_SECRET: 'fixed',
    ...Object.fromEntries(['TMPDIR', 'TEMP', 'TMP', 'SQLITE_TMPDIR'].map((name) => [name, temporary.dir])),
  };
  const filesWithCanary = () => [folder, home, temporary].flatMap((place) => filesHolding(place, MARK));
  return {
    folder,
    home,
    filesWithCanary,
    start: (command: string, ...flags: string[]) => spawnSubset(command, ['-d', folder.dir, ...flags], { env }),
    expectNoCanary({ stdout, stderr }) {
      expect(filesWithCanary()).to.deep.equal([]);
      expect([stdout, stderr, ...folder.list()].join().toLowerCase()).to.not.contain(MARK);
    },
  };
}

const readsOwners = ({ soql }) => soql.some((query) => /FROM User WHERE \(?Id IN/.test(query));

describe('canaries', () => {
  let source;
  let plan;
  let Id;
  before(async () => {
    ({ org: source, Product2Id: Id } = await saltedOrg());
    plan = await maskedPlan(source);
  });
  const describeProduct = (Description: string | null) => source.update('Product2', { Id, Description });
  const leak = `Blended for ${canary('last')}`;
  beforeEach(() => describeProduct(null));

  it('are found where a plan has no masks', async () => {
    const objects = plan.objects.map(({ mockFields, updateWithMockData, ...entry }) => entry);
    const folder = workspace({ ...plan, objects, privacy: undefined });
    await run('export', source, folder);
    const names = ['Account', 'Contact', 'Case', 'Task', 'Asset', 'User', 'ContentVersion', 'Attachment', 'Note'];
    expect(filesHolding(folder, MARK)).to.include.members(names.map((name) => `${name}.csv`));
  });

  for (const [name, settings, flags] of [
    ['for people', {}, []],
    ['as JSON, with no ids, over Bulk', { excludeIdsFromCSVFiles: true, queryBulkApiThreshold: 1 }, ['--json']],
  ] as const) {
    it(`stay out of an export, its page and its output ${name}`, async () => {
      const { folder, home, start, expectNoCanary } = machine({ ...plan, ...settings }, source);
      const outcome = await start('export', '-o', source.username, '--html', folder.path('page.html'), ...flags).done;
      expect(outcome.status, outcome.stdout + outcome.stderr).to.equal(0);
      expect(folder.csv('Contact.csv')).to.have.length(1);
      expect(folder.csv('ContentVersion.csv')).to.have.length(1);
      expect(home.list().filter((file) => file.endsWith('.log') && home.read(file))).to.not.deep.equal([]);
      expectNoCanary(outcome);
    });
  }

  for (const command of ['export', 'import']) {
    const orgFlags = (target) =>
      command === 'export' ? ['-o', source.username] : ['-s', source.username, '-o', target.username, '--no-prompt'];
    const title = command === 'export' ? 'an export' : 'an import from an org';

    it(`stay out of ${title} that the scan stops`, async () => {
      describeProduct(leak);
      const target = await startOrg({ schema });
      const { start, expectNoCanary } = machine(plan, source, target);
      const outcome = await start(command, ...orgFlags(target)).done;
      expect(outcome.stderr).to.contain('Product2.Description').and.contain(Id);
      expect(target.writes).to.equal(0);
      expectNoCanary(outcome);
    });

    it(`stay out of ${title} that loses its org before the scan`, async () => {
      describeProduct(leak);
      const target = await startOrg({ schema });
      const fault = source.fault({ kind: 'daily-limit', when: readsOwners, times: 1 });
      const { start, expectNoCanary } = machine(plan, source, target);
      const outcome = await start(command, ...orgFlags(target), '--json').done;
      expect([fault.fired, outcome.status]).to.deep.equal([1, 1]);
      expect(outcome.stdout).to.contain('reads them all again');
      expectNoCanary(outcome);
    });

    it(`stay out of ${title} that is killed before the scan`, async () => {
      describeProduct(leak);
      const target = await startOrg({ schema });
      const { start, expectNoCanary } = machine(plan, source, target);
      const { child, done } = start(command, ...orgFlags(target));
      const removeHook = source.onRequest((request) => readsOwners(request) && child.kill('SIGKILL'));
      const outcome = await done;
      removeHook();
      expect(outcome.signal).to.equal('SIGKILL');
      expectNoCanary(outcome);
    });
  }

  it('stay out of an import from an org, of its failed rows, and of the target', async () => {
    const target = await startOrg({ schema, users: [{ ...owner, Username: `${owner.Username}.uat` }] });
    target.addQueue('Support', ['Case']);
    target.validate('Contact', (row) => `${row.Email} of ${row.LastName} is not allowed`);
    const { folder, start, expectNoCanary } = machine(plan, source, target);
    const orgs = ['-s', source.username, '-o', target.username];
    expectNoCanary(await start('import', ...orgs, '--dry-run').done);
    const outcome = await start('import', ...orgs, '--no-prompt').done;
    expect(outcome.status, outcome.stderr).to.equal(68);
    expect(filesHolding(folder, 'is not allowed')).to.not.deep.equal([]);
    expectNoCanary(outcome);
    expect(target.rows('Account').map(({ OwnerId }) => OwnerId)).to.deep.equal([target.rows('User')[1].Id]);
    const sent = target.requests.filter(({ isWrite }) => isWrite);
    expect(JSON.stringify(sent).toLowerCase()).to.not.contain(MARK);
  });

  it('stay out of the temporary folder when the records outgrow memory', async () => {
    const { org } = await saltedOrg();
    const manual = { Name: 'Tea', Manual__c: `${leak} `.repeat(4000) };
    const products = org.insert(
      'Product2',
      Array.from({ length: 130 }, () => manual),
    );
    const AccountId = org.rows('Account').find(({ Industry }) => Industry === 'Energy').Id;
    org.insert(
      'Asset',
      products.map((Product2Id) => ({ Name: 'Tea', AccountId, Product2Id })),
    );
    const { start, filesWithCanary, expectNoCanary } = machine(plan, org);
    const { child, done } = start('export', '-o', org.username);
    let whileRunning;
    org.onRequest((request) => {
      if (!readsOwners(request)) return;
      whileRunning = filesWithCanary();
      child.kill('SIGKILL');
    });
    expectNoCanary(await done);
    expect(whileRunning).to.deep.equal([]);
  });
});

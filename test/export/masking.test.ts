import { rmSync } from 'node:fs';
import { expect } from 'chai';
import { afterwards, spawnSubset, startOrg, workspace } from '../support/index.ts';
import { attempt, filesHolding, insert, run, snapshot } from './exports.ts';

const masks = (patterns: Record<string, string | object>) => ({
  updateWithMockData: true,
  mockFields: Object.entries(patterns).map(([name, mask]) => ({
    name,
    ...(typeof mask === 'string' ? { pattern: mask } : mask),
  })),
});

function useSecret(secret: string) {
  process.env.SF_SUBSET_MASK_SECRET = secret;
  afterwards(() => delete process.env.SF_SUBSET_MASK_SECRET);
}

/** Every real value in these tests has this in it. */
const REAL = 'zyxq';
const person = { FirstName: 'Annzyxq', LastName: 'van Zyxqberg', Email: 'ann@zyxq.com' };

function expectNoLeak(folder, outcome) {
  expect(filesHolding(folder, REAL)).to.deep.equal([]);
  expect(JSON.stringify(outcome).toLowerCase()).to.not.contain(REAL);
}

async function exported(org, plan) {
  const folder = workspace(plan);
  expectNoLeak(folder, await run('export', org, folder));
  return folder;
}

describe('masking: values', () => {
  it('gives one value one result across objects and runs, and another under another secret', async () => {
    const org = await startOrg();
    org.insert('Contact', [person, { LastName: 'Zyxq' }]);
    org.insert('Lead', { LastName: 'Other', Company: 'C', Email: person.Email.toUpperCase() });
    const objects = [
      insert(
        'SELECT LastName, Email FROM Contact',
        masks({ email: 'email', LastName: 'last_name', FirstName: 'first_name' }),
      ),
      insert('SELECT Email FROM Lead', masks({ Email: 'email' })),
    ];
    const emails = (folder) => folder.csv('Contact.csv').map(({ Email }) => Email);
    const folder = await exported(org, { objects });
    const [{ Email }] = folder.csv('Lead.csv');
    expect(Email).to.match(/^[\w.]+@example\.invalid$/);
    expect(emails(folder)).to.have.members([Email, '']);
    const first = snapshot(folder);
    await run('export', org, folder);
    expect(snapshot(folder)).to.deep.equal(first);
    expect(emails(await exported(org, { objects }))).to.not.include(Email);

    useSecret('the same on two machines');
    const [here, there] = [await exported(org, { objects }), await exported(org, { objects })];
    expect(snapshot(here)).to.deep.equal(snapshot(there));
    expect(filesHolding(here, 'two machines')).to.deep.equal([]);
  });

  it('keeps unique fields unique, and all values within their lengths', async () => {
    const fields = {
      Nick__c: { type: 'string', length: 20, unique: true },
      Pin__c: { type: 'string', length: 3, unique: true },
      Seat__c: { type: 'double', precision: 3, scale: 0, unique: true },
      Line__c: { type: 'phone', unique: true },
      Bio__c: { type: 'string', length: 10 },
    };
    const org = await startOrg({ schema: { Member__c: { fields } } });
    const member = (n: number) => ({
      Nick__c: `zyxq${n}`,
      Pin__c: `${n}`,
      Seat__c: n,
      Line__c: `zyxq${n}`,
      Bio__c: 'zyxq',
    });
    org.insert(
      'Member__c',
      Array.from({ length: 600 }, (_, n) => member(n)),
    );
    const patterns = { Nick__c: 'first_name', Pin__c: 'word', Seat__c: 'integer', Line__c: 'phone', Bio__c: 'text' };
    const folder = await exported(org, { objects: [insert('SELECT all FROM Member__c', masks(patterns))] });
    const target = await startOrg({ schema: { Member__c: { fields } } });
    await run('import', target, folder);
    expect(target.count('Member__c')).to.equal(600);

    folder.write('export.json', {
      objects: [insert('SELECT all FROM Member__c', masks({ ...patterns, Seat__c: 'integer(1,9)' }))],
    });
    expect((await attempt('export', org, folder)).error.name).to.equal('MaskExhaustedError');
  });

  it('keeps emails unique in a field too short for their tag', async () => {
    const org = await startOrg({ schema: { Account: { fields: { Login__c: { length: 18, unique: true } } } } });
    org.insert(
      'Account',
      Array.from({ length: 150 }, (_, n) => ({ Name: 'A', Login__c: `${n}@zyxq.com` })),
    );
    const folder = await exported(org, {
      objects: [insert('SELECT Login__c FROM Account', masks({ Login__c: 'email' }))],
    });
    expect(new Set(folder.csv('Account.csv').map(({ Login__c }) => Login__c)).size).to.equal(150);
  });

  it('fills sequences in Id order, ids, fixed values and numbers in a range', async () => {
    const org = await startOrg();
    org.insert(
      'Contact',
      ['1', '2', '3'].map((n) => ({ LastName: `zyxq${n}`, Birthdate: `199${n}-01-01`, Email: `${n}@a.com` })),
    );
    const patterns = {
      LastName: "c_seq_number('P-', 10, 5)",
      Birthdate: "c_seq_date('2020-01-31', 'm')",
      Department: 'ids',
      Title: 'c_set_value("Dr, \\"h.c.\\"")',
      Email: "c_set_value('RAW_VALUE.invalid')",
    };
    const folder = await exported(org, {
      objects: [insert(`SELECT ${Object.keys(patterns)} FROM Contact`, masks(patterns))],
    });
    const rows = folder.csv('Contact.csv');
    expect(rows.map(({ LastName, Name, Birthdate }) => [LastName, Name, Birthdate])).to.deep.equal([
      ['P-10', 'P-10', '2020-01-31'],
      ['P-15', 'P-15', '2020-02-29'],
      ['P-20', 'P-20', '2020-03-31'],
    ]);
    for (const row of rows) {
      expect(row).to.include({ Department: row.Id, Title: 'Dr, "h.c."', Email: `${org.row(row.Id).Email}.invalid` });
    }
  });

  it('makes something that an org accepts from every generator, in another locale too', async () => {
    const { GENERATORS } = await import('../../src/transform/mask/generators.ts');
    const names = Object.keys(GENERATORS);
    const schema = {
      Sample__c: { fields: Object.fromEntries(names.map((name) => [`${name}__c`, { type: 'string', length: 80 }])) },
    };
    const [org, target] = [await startOrg({ schema }), await startOrg({ schema })];
    org.insert('Sample__c', Object.fromEntries(names.map((name) => [`${name}__c`, REAL])));
    for (const locale of ['en_US', 'de_DE', 'ja_JP', 'ru_RU']) {
      const patterns = Object.fromEntries(names.map((pattern) => [`${pattern}__c`, { pattern, locale }]));
      await run(
        'import',
        target,
        await exported(org, { objects: [insert('SELECT all FROM Sample__c', masks(patterns))] }),
      );
      for (const name of names)
        expect(target.rows('Sample__c').at(-1)[`${name}__c`], `${name} ${locale}`).to.be.a('string');
    }
    expect(target.rows('Sample__c').at(-1).last_name__c).to.match(/\p{Script=Cyrillic}/u);
  });

  it('masks all fields by their types, but for the excluded names', async () => {
    const org = await startOrg();
    org.insert('Contact', {
      ...person,
      Phone: 'zyxq',
      Birthdate: '1931-02-03',
      Department: 'Kept',
      MailingCity: 'Zyxq',
    });
    const folder = await exported(org, {
      objects: [insert('SELECT all FROM Contact', masks({ all: { pattern: 'word', excludeNames: ['department'] } }))],
    });
    const [row] = folder.csv('Contact.csv');
    expect(row).to.include({ Department: 'Kept', Title: '' });
    expect(`${row.Email} ${row.Phone} ${row.Birthdate}`).to.match(/invalid \(555\) [\d-]+ (19[6-9]|200)\d-\d\d-\d\d$/);
  });

  it('gives all fields only values that the org accepts', async () => {
    const org = await startOrg({
      features: { stateAndCountryPicklists: true },
      schema: { Contact: { fields: { Chance__c: 'percent' } } },
    });
    const place = { MailingCountry: 'United States', MailingState: 'California' };
    const contact = (n) => ({ LastName: 'Zyxq', ...place, MailingLatitude: n + 0.5, Chance__c: n });
    org.insert('Contact', [1, 2, 3, 4, 5].map(contact));
    const folder = await exported(org, { objects: [insert('SELECT all FROM Contact', masks({ all: 'word' }))] });
    for (const row of folder.csv('Contact.csv')) {
      expect(row).to.include(place);
      expect(Number(row.MailingLatitude)).to.be.within(-90, 90);
      expect(Number(row.Chance__c)).to.be.within(0, 100);
    }
  });

  it('follows the regexes, for one field or for the whole row', async () => {
    const org = await startOrg();
    org.insert('Contact', [
      { LastName: 'Staff', Email: 'a@ours.com', Title: 'Boss' },
      { LastName: 'Zyxq', Email: 'b@zyxq.com', Title: 'Zyxq' },
      { LastName: 'Test User', Email: 'c@zyxq.com' },
    ]);
    const patterns = {
      Email: { pattern: 'email', excludedRegex: '@OURS\\.com$ --row' },
      LastName: { pattern: 'last_name', excludedRegex: '^test' },
      Title: { pattern: 'word', includedRegex: '*' },
      Department: { pattern: 'word', includedRegex: '^*' },
    };
    const folder = await exported(org, {
      objects: [insert('SELECT LastName, Title, Department FROM Contact', masks(patterns))],
    });
    const rowOf = (name: string) => folder.csv('Contact.csv').find(({ Id }) => org.row(Id).LastName === name);
    expect(rowOf('Staff'))
      .to.include({ LastName: 'Staff', Title: 'Boss', Department: '' })
      .and.not.have.property('Email');
    expect(rowOf('Test User')).to.include({ LastName: 'Test User', Title: '' });
    expect(rowOf('Zyxq').Department).to.match(/^\w+$/);
  });
});

describe('masking: values that repeat a masked one', () => {
  const contactMasks = masks({ FirstName: 'first_name', LastName: 'last_name', Email: 'email' });

  it("hides them in a name, a child's columns, a key through a lookup, formulas and other sets", async () => {
    useSecret('secret');
    const formula = (formulaText: string, formula) => ({ type: 'string', formula, formulaText });
    const org = await startOrg({
      schema: {
        Contact: {
          fields: {
            Label__c: formula('"To " & email', (row) => `To ${row.Email}`),
            Plain__c: formula('Title', (row) => row.Title),
          },
        },
        Case: {
          fields: {
            ContactEmail: { type: 'email', createable: false, updateable: false, derive: () => person.Email },
            Who__c: formula('UPPER(Contact.Label__c)', () => 'TO ANN@ZYXQ.COM'),
          },
        },
      },
    });
    const ContactId = org.insert('Contact', { ...person, Title: 'Chief' });
    org.insert('Case', { Subject: 'Help', ContactId });
    const cases = {
      query: 'SELECT all FROM Case',
      operation: 'Upsert',
      externalId: 'Subject;Contact.Email;Contact.Name',
    };
    const folder = await exported(org, {
      useSeparatedCSVFiles: true,
      objectSets: [
        [insert('SELECT all FROM Contact', contactMasks), cases],
        [cases],
        [insert('SELECT Name, Email FROM Contact')],
      ],
    });

    const [contact] = folder.csv('Contact.csv');
    const { Name, Email } = contact;
    expect(contact).to.include({ Name: `${contact.FirstName} ${contact.LastName}`, Label__c: '', Plain__c: 'Chief' });
    for (const path of ['Case.csv', 'objectset_source/object-set-2/Case.csv']) {
      expect(folder.csv(path)[0]).to.include({
        'Contact.Name': Name,
        'Contact.Email': Email,
        ContactEmail: Email,
        Who__c: '',
      });
    }
    expect(folder.csv('objectset_source/object-set-2/Contact.csv')[0]).to.include({ Name });
    expect(folder.csv('objectset_source/object-set-3/Contact.csv')[0]).to.include({ Name, Email });
  });

  it("masks a hierarchy's keys in the result, and rows on their way from org to org", async () => {
    const [org, target] = [await startOrg(), await startOrg()];
    org.insert('Account', { Name: 'Zyxq Child', ParentId: org.insert('Account', { Name: 'Root' }) });
    const hierarchy = { select: 'EntityID', values: 'Root', key: 'Name', traverse: true, link: 'ParentId' };
    const folder = await exported(org, {
      objects: [insert('SELECT Name, ParentId FROM Account', masks({ Name: "c_seq_number('A', 1, 1)" }))],
      subset: { criteria: [{ object: 'Account', hierarchy }] },
    });
    expect((await run('export', org, folder)).result.sets[0].hierarchies[0].final).to.deep.equal(['A1', 'A2']);
    expectNoLeak(folder, await run('import', target, folder, '--source-org', org.username));
    expect(target.rows('Account').map(({ Name }) => Name)).to.have.members(['A1', 'A2']);
  });

  it('masks the parts of a masked Name', async () => {
    const org = await startOrg();
    org.insert('Contact', person);
    const folder = await exported(org, {
      objects: [insert('SELECT FirstName, LastName FROM Contact', masks({ Name: 'name' }))],
    });
    expect(folder.csv('Contact.csv')[0].LastName).to.not.equal('');
  });

  for (const [side, accountMasks, ofContact] of [
    ['account', masks({ FirstName: 'first_name', LastName: 'last_name', PersonEmail: 'email' }), {}],
    ['contact', {}, contactMasks],
  ] as const) {
    it(`masks both halves of a person account from the ${side}'s masks`, async () => {
      const org = await startOrg({ features: { personAccounts: true } });
      const { Email: PersonEmail, ...names } = person;
      const id = org.insert('Account', {
        ...names,
        PersonEmail,
        RecordTypeId: org.recordTypeId('Account', 'PersonAccount'),
      });
      org.insert('Account', { Name: 'Harbor' });
      org.insert('Case', { ContactId: org.row(id).PersonContactId, AccountId: id });
      const folder = await exported(org, {
        objects: [
          insert('SELECT all FROM Account', accountMasks),
          insert('SELECT all FROM Contact', ofContact),
          insert('SELECT all FROM Case'),
        ],
      });
      const [{ Name, Email }] = folder.csv('Contact.csv');
      expect(folder.csv('Account.csv').map((row) => [row.Name, row.PersonEmail])).to.have.deep.members([
        [Name, Email],
        ['Harbor', ''],
      ]);
    });
  }

  it('empties a roll-up and a hidden formula that may repeat a masked number', async () => {
    const computed = { type: 'currency', formula: () => 987654, recorded: { calculatedFormula: null } };
    const Account__c = { to: 'Account', required: true, cascade: true };
    const org = await startOrg({
      schema: {
        Account: { fields: { Top__c: computed } },
        Pay__c: { fields: { Account__c, Salary__c: 'currency', Net__c: computed } },
      },
    });
    org.insert('Pay__c', { Account__c: org.insert('Account', { Name: 'A' }), Salary__c: 987654 });
    const pay = insert('SELECT all FROM Pay__c', masks({ Salary__c: 'integer' }));
    const folder = await exported(org, { objects: [insert('SELECT all FROM Account'), pay] });
    expect(filesHolding(folder, '987654')).to.deep.equal([]);
    expect([folder.csv('Account.csv')[0].Top__c, folder.csv('Pay__c.csv')[0].Net__c]).to.deep.equal(['', '']);
  });

  it('has no real value in the stage of a killed run', async () => {
    const org = await startOrg();
    org.insert('Contact', { ...person, Title: 'Staged' });
    const folder = workspace({ objects: [insert('SELECT all FROM Contact', contactMasks)] });
    const { child, done } = spawnSubset('export', ['-o', org.username, '-d', folder.dir]);
    org.onRequest(({ soql }) => soql.some((query) => /FROM User WHERE \(?Id IN/.test(query)) && child.kill('SIGKILL'));
    expectNoLeak(folder, await done);
    expect(filesHolding(folder, 'Staged')).to.not.deep.equal([]);
  });
});

describe('masking: mistakes', () => {
  const contacts = (more) => insert('SELECT all FROM Contact', more);
  const mistakes = {
    mockfields: contacts({ updateWithMockData: true, mockfields: [{ name: 'Email', pattern: 'email' }] }),
    updateWithMockData: contacts({ mockFields: [{ name: 'Email', pattern: 'email' }] }),
    Emial: contacts(masks({ Emial: 'email' })),
    firstname: contacts(masks({ FirstName: 'firstname' })),
    'process.exit': contacts(masks({ Title: 'c_set_value(process.exit(3))' })),
    Birthdate: contacts(masks({ Birthdate: 'city' })),
    AccountId: contacts(masks({ AccountId: 'word' })),
    xx_YY: contacts(masks({ Title: { pattern: 'word', locale: 'xx_YY' } })),
    regex: contacts(masks({ Title: { pattern: 'word', includedRegex: '(' } })),
    SF_SUBSET_MASK_SECRET: contacts({ ...masks({ Email: 'email' }), operation: 'Upsert', externalId: 'Email' }),
    Key__c: contacts({ ...masks({ Email: 'email' }), operation: 'Upsert', externalId: 'Key__c' }),
  };
  let org;
  before(async () => {
    const Key__c = { type: 'string', formula: (row) => `k${row.Email}`, formulaText: '"k" & Email' };
    org = await startOrg({ schema: { Contact: { fields: { Key__c } } } });
    org.insert('Contact', person);
  });

  for (const [named, entry] of Object.entries(mistakes)) {
    it(`stops before any file, naming ${named}`, async () => {
      const folder = workspace({ objects: [insert('SELECT Name FROM Account'), entry] });
      const outcome = await attempt('export', org, folder);
      expect(outcome.status).to.equal(1);
      expect([outcome.error.message, outcome.error.actions].join()).to.contain(named);
      expect(Object.keys(snapshot(folder))).to.deep.equal(['export.json']);
      expectNoLeak(folder, outcome);
    });
  }
});

describe('masking: on import', () => {
  const objects = (more = {}) => [
    {
      query: 'SELECT all FROM Contact',
      operation: 'Upsert',
      externalId: 'Email',
      ...masks({ Email: 'email', LastName: 'last_name', ...more }),
    },
    insert('SELECT Subject, ContactId FROM Case'),
  ];

  it('masks exported rows no second time, even without .subset/ and the secret, but applies a new mask', async () => {
    useSecret('secret');
    const [org, target] = [await startOrg(), await startOrg()];
    org.insert('Case', {
      Subject: 'Help',
      ContactId: org.insert('Contact', { ...person, FirstName: 'Ann', Title: 'Chief' }),
    });
    const folder = await exported(org, { objects: objects() });
    rmSync(folder.path('.subset'), { recursive: true });
    delete process.env.SF_SUBSET_MASK_SECRET;
    folder.write('export.json', { objects: objects({ Title: 'word' }) });
    const { warnings } = await run('import', target, folder);

    const [{ Email, LastName }] = folder.csv('Contact.csv');
    const [contact] = target.rows('Contact');
    expect(contact).to.include({ Email, LastName, FirstName: 'Ann' }).and.not.include({ Title: 'Chief' });
    expect(target.rows('Case')[0].ContactId).to.equal(contact.Id);
    expect(warnings.join()).to.not.contain('_masked');
  });

  it('masks a hand-made folder, keeps its links, and finds its rows again', async () => {
    useSecret('secret');
    const target = await startOrg();
    const folder = workspace(
      { objects: objects() },
      {
        'Contact.csv': 'LastName,Email\nZyxq,ann@zyxq.com\nZyxqson,bo@zyxq.com\n',
        'Case.csv': 'Subject,Contact.Email\nHelp,ANN@zyxq.com\n',
      },
    );
    await run('import', target, folder);
    expect(JSON.stringify(target.requests).toLowerCase()).to.not.contain(REAL);
    expect(filesHolding(folder, REAL)).to.deep.equal(['Case.csv', 'Contact.csv']);
    expect(target.rows('Contact').map(({ Id }) => Id))
      .to.have.length(2)
      .and.include(target.rows('Case')[0].ContactId);
    await run('import', target, folder, '--restart');
    expect(target.count('Contact')).to.equal(2);
  });

  it('writes nothing when a mask names no field, or a masked key has no secret', async () => {
    const target = await startOrg();
    const files = { 'Contact.csv': 'LastName,Email,Title\nZyxq,ann@zyxq.com,Zyxq\n' };
    expect((await attempt('import', target, workspace({ objects: objects() }, files))).error.message).to.contain(
      'secret',
    );
    useSecret('secret');
    const misspelt = workspace({ objects: objects({ Titel: 'word' }) }, files);
    expect((await attempt('import', target, misspelt)).error.message).to.contain('Titel');
    expect(target.writes).to.equal(0);
  });
});

describe('masking: with record filters', () => {
  async function copied(filters) {
    const [source, target] = [await startOrg(), await startOrg()];
    source.insert('Contact', [
      { LastName: 'Ours', Email: 'a@zyxq.com' },
      { LastName: 'Theirs', Email: 'b@zyxq.org' },
      { LastName: 'None' },
    ]);
    const entry = insert('SELECT LastName, Email FROM Contact', { ...masks({ Email: 'email' }), ...filters });
    const folder = await exported(source, { objects: [entry] });
    rmSync(folder.path('.subset'), { recursive: true });
    const { error } = await attempt('import', target, folder);
    return { error, names: target.rows('Contact').map(({ LastName }) => LastName) };
  }

  it('does not put the source filter to the masked values again', async () => {
    expect((await copied({ sourceRecordsFilter: "Email LIKE '%.com'" })).names).to.deep.equal(['Ours']);
  });

  it('lets the target filter ask whether a masked field is empty, and refuses to compare its value', async () => {
    const present = await copied({ targetRecordsFilter: "Email != null AND LastName != 'Ours'" });
    expect(present.names).to.deep.equal(['Theirs']);
    const { error, names } = await copied({ targetRecordsFilter: "Email NOT LIKE '%.com'" });
    expect(error.message).to.contain('export has masked Email');
    expect(names).to.deep.equal([]);
  });
});

import { expect } from 'chai';
import { startOrg } from '../support/index.ts';
import { countsOf, entry, importInto, refused, succeeded, valuesOf } from './imports.ts';
import { folderOf, loads, tableOf, upsert } from './sfdmuFiles.ts';

const accounts = upsert('SELECT Name, Type, Phone FROM Account', 'Name;Type');
const contacts = upsert('SELECT LastName, AccountId FROM Contact', 'LastName');

describe('a composite key', () => {
  const parents = {
    'split columns': ['Name,Type,Phone', 'Acme,Customer,1', 'Acme,Partner,2', 'Acme,,3'],
    'a $$ column alone': ['$$Name$Type,Phone', 'Acme;Customer,1', 'Acme;Partner,2', 'Acme;,3'],
    both: [
      '$$Name$Type,Name,Type,Phone',
      'Acme;Customer,Acme,Customer,1',
      'Acme;Partner,Acme,Partner,2',
      'Acme,Acme,,3',
    ],
  };
  const children = {
    'split columns': ['LastName,Account.Name,Account.Type', 'A,Acme,Customer', 'B,Acme,Partner', 'C,Acme,', 'D,,'],
    'a $$ column that omits empty parts': [
      'LastName,Account.$$Name$Type',
      'A,Acme;Customer',
      'B,Acme;Partner',
      'C,Acme',
      'D,',
    ],
    'a $$ column with blank parts': [
      'LastName,Account.$$Name$Type',
      'A,Acme;Customer',
      'B,Acme;Partner',
      'C,Acme;',
      'D,;',
    ],
    'a $$ column with #N/A parts': [
      'LastName,Account.$$Name$Type',
      'A,Acme;Customer',
      'B,Acme;Partner',
      'C,Acme;#N/A',
      'D,#N/A;#N/A',
    ],
  };
  const linked = ['A|1', 'B|2', 'C|3', 'D|'];

  for (const [childShape, Contact] of Object.entries(children)) {
    for (const [parentShape, Account] of Object.entries(parents)) {
      it(`links ${childShape} to a parent's file with ${parentShape}`, async () => {
        const org = await loads(folderOf([contacts, accounts], { Account, Contact }));
        expect(tableOf(org, 'Account', 'Name', 'Type')).to.deep.equal(['Acme|', 'Acme|Customer', 'Acme|Partner']);
        expect(tableOf(org, 'Contact', 'LastName', 'Account.Phone')).to.deep.equal(linked);
      });
    }

    it(`links ${childShape} to parents that only the target has`, async () => {
      const org = await startOrg();
      org.insert(
        'Account',
        ['Customer', 'Partner', null].map((Type, at) => ({ Name: 'Acme', Type, Phone: `${at + 1}` })),
      );
      await loads(folderOf([contacts], { Contact }), org);
      expect(tableOf(org, 'Contact', 'LastName', 'Account.Phone')).to.deep.equal(linked);
    });

    it(`must fit whole, in ${childShape}`, async () => {
      const org = await startOrg();
      org.insert('Account', { Name: 'Acme', Type: 'Customer', Phone: '1' });
      const { warnings } = succeeded(await importInto(org, folderOf([accounts, contacts], { Account: [], Contact })));
      expect(warnings.join()).to.contain('Contact.AccountId is not set in 2 rows');
      expect(tableOf(org, 'Contact', 'LastName', 'Account.Phone')).to.deep.equal(['A|1', 'B|', 'C|', 'D|']);
    });
  }

  it('may have a semicolon in a part', async () => {
    const Account = ['$$Name$Type,Name,Type', 'Ace; Co;Partner,Ace; Co,Partner', 'Ace;Partner,Ace,Partner'];
    const Contact = ['LastName,Account.$$Name$Type', 'A,Ace; Co;Partner', 'B,Ace;Partner'];
    const plan = [upsert('SELECT Name, Type FROM Account', 'Name;Type'), contacts];
    const org = await loads(folderOf(plan, { Account, Contact }));
    await loads(folderOf([contacts], { Contact }), org);
    expect(tableOf(org, 'Contact', 'LastName', 'Account.Name')).to.deep.equal(['A|Ace; Co', 'B|Ace']);
  });

  it('tells an empty first part from an empty last one', async () => {
    const folder = folderOf([upsert('SELECT Name, Site, Fax FROM Account', 'Site;Fax')], {
      Account: ['Name,Site,Fax', 'A,7,', 'B,,7'],
    });
    expect(valuesOf(await loads(folder), 'Account')).to.deep.equal(['A', 'B']);
  });

  it('compares numbers and dates by value', async () => {
    const deals = upsert('SELECT Name, StageName, Amount, CloseDate FROM Opportunity', 'Amount;CloseDate');
    const org = await startOrg();
    org.insert('Opportunity', { Name: 'Old', StageName: 'Prospecting', Amount: 1500, CloseDate: '2025-01-31' });
    const Opportunity = ['$$Amount$CloseDate,Name,StageName', '1500.0;2025-01-31,New,Prospecting'];
    expect(valuesOf(await loads(folderOf([deals], { Opportunity }), org), 'Opportunity')).to.deep.equal(['New']);
  });
});

describe('a stale $$ cell', () => {
  const header = '$$Name$Type,Name,Type,Phone';

  it('finds the row that had the old key, and the children that repeat it', async () => {
    const org = await startOrg();
    org.insert('Account', { Name: 'Old', Type: 'Partner' });
    const files = {
      Account: [header, 'Old;Partner,New,Partner,1'],
      Contact: ['LastName,Account.$$Name$Type', 'A,Old;Partner'],
    };
    await loads(folderOf([accounts, contacts], files), org);
    expect(valuesOf(org, 'Account')).to.deep.equal(['New']);
    expect(tableOf(org, 'Contact', 'LastName', 'Account.Name')).to.deep.equal(['A|New']);
  });

  it("on a copied row takes neither its original's target row nor its children", async () => {
    const org = await startOrg();
    const id = org.insert('Account', { Name: 'Acme', Type: 'Partner' });
    const Account = [header, 'Acme;Partner,Copy,Partner,2', 'Acme;Partner,Acme,Partner,1'];
    await loads(
      folderOf([accounts, contacts], { Account, Contact: ['LastName,Account.$$Name$Type', 'A,Acme;Partner'] }),
      org,
    );
    expect(tableOf(org, 'Account', 'Name', 'Phone')).to.deep.equal(['Acme|1', 'Copy|2']);
    expect(valuesOf(org, 'Contact', 'AccountId')).to.deep.equal([id]);
  });

  it('in a child beats the split column beside it, and gives way where it is empty', async () => {
    const Account = ['Name,Type,Phone', 'Acme,Partner,1', 'Bolt,Partner,2'];
    const Contact = [
      'LastName,Account.$$Name$Type,Account.Name,Account.Type',
      'A,Acme;Partner,Bolt,Partner',
      'B,,Bolt,Partner',
    ];
    const org = await loads(folderOf([accounts, contacts], { Account, Contact }));
    expect(tableOf(org, 'Contact', 'LastName', 'Account.Name')).to.deep.equal(['A|Acme', 'B|Bolt']);
  });
});

describe('a key through lookups', () => {
  const plan = [
    upsert('SELECT Subject, ContactId FROM Case', 'Subject;Contact.Account.Name'),
    upsert('SELECT LastName, AccountId FROM Contact', 'LastName;Account.Name'),
    upsert('SELECT Name FROM Account', 'Name'),
  ];
  const shapes = {
    'split columns': {
      Account: ['Name', 'Acme', 'Bolt'],
      Contact: ['LastName,Account.Name', 'Lee,Acme', 'Lee,Bolt'],
      Case: ['Subject,Contact.LastName,Contact.Account.Name', 'Help,Lee,Bolt', 'Help,Lee,Acme'],
    },
    '$$ columns': {
      Account: ['Name', 'Acme', 'Bolt'],
      Contact: ['$$LastName$Account.Name,LastName', 'Lee;Acme,Lee', 'Lee;Bolt,Lee'],
      Case: [
        '$$Subject$Contact.Account.Name,Subject,Contact.$$LastName$Account.Name',
        'Help;Bolt,Help,Lee;Bolt',
        'Help;Acme,Help,Lee;Acme',
      ],
    },
    'ids alone': {
      Account: ['Id,Name', '1,Acme', '2,Bolt'],
      Contact: ['Id,LastName,AccountId', '1,Lee,2', '2,Lee,1'],
      Case: ['Subject,ContactId', 'Help,1', 'Help,2'],
    },
  };
  for (const [shape, files] of Object.entries(shapes)) {
    it(`two deep tells namesakes apart, in files with ${shape}`, async () => {
      const org = await loads(folderOf(plan, files));
      expect(tableOf(org, 'Case', 'Subject', 'Contact.Account.Name')).to.deep.equal(['Help|Acme', 'Help|Bolt']);
      expect(org.count('Contact')).to.equal(2);
    });
  }

  for (const [shape, Contact] of Object.entries({
    ids: ['LastName,AccountId,Title', 'Lee,a,CEO', 'Lee,b,CFO'],
    'reference columns': ['LastName,Account.Name,Title', 'Lee,Acme,CEO', 'Lee,Bolt,CFO'],
  })) {
    it(`may be the lookup itself, given as ${shape}`, async () => {
      const org = await startOrg();
      const id = org.insert('Contact', { LastName: 'Lee', AccountId: org.insert('Account', { Name: 'Bolt' }) });
      const keyed = upsert('SELECT LastName, Title, AccountId FROM Contact', 'AccountId;LastName');
      await loads(folderOf([keyed, plan[2]], { Account: ['Id,Name', 'a,Acme', 'b,Bolt'], Contact }), org);
      expect(tableOf(org, 'Contact', 'Account.Name', 'Title')).to.deep.equal(['Acme|CEO', 'Bolt|CFO']);
      expect(org.row(id).Title).to.equal('CFO');
    });
  }
});

describe('a key in a file of SFDMU', () => {
  it('is the name field unless the plan says otherwise', async () => {
    const org = await startOrg();
    org.insert('Account', { Name: 'ACME' });
    await loads(folderOf([entry('SELECT Phone FROM Account', 'Upsert')], { Account: ['Name,Phone', 'Acme,1'] }), org);
    expect(tableOf(org, 'Account', 'Name', 'Phone')).to.deep.equal(['Acme|1']);
  });

  it('never matches when empty, and the row is still loaded only once', async () => {
    const org = await startOrg();
    org.insert('Contact', { LastName: 'Old' });
    const folder = folderOf([upsert('SELECT LastName, Email FROM Contact', 'Email')], {
      Contact: ['LastName,Email', 'A,', 'B,'],
    });
    expect(valuesOf(await loads(folder, org, { byKey: false }), 'Contact', 'LastName')).to.deep.equal([
      'A',
      'B',
      'Old',
    ]);
  });

  it('may be Id, which matches rows of the target itself and lets others in once', async () => {
    const org = await startOrg();
    const id = org.insert('Account', { Name: 'Old' });
    const Account = ['Id,Name', `${id.slice(0, 15)},Renamed`, '0015g00000Q2qvKAAR,Foreign', 'x1,Made up'];
    await loads(folderOf([upsert('SELECT Id, Name FROM Account', 'Id')], { Account }), org, { byKey: false });
    expect(valuesOf(org, 'Account')).to.deep.equal(['Foreign', 'Made up', 'Renamed']);
  });

  it('must have a column, unless the file has no rows', async () => {
    const [org, plan] = [await startOrg(), [upsert('SELECT Name FROM Account', 'AccountNumber')]];
    const text = refused(await importInto(org, folderOf(plan, { Account: ['Name', 'Acme'] })), 'KeyColumnMissingError');
    expect(text).to.contain('no column for AccountNumber');
    await loads(folderOf(plan, { Account: ['Name'] }), org);
    expect(org.writes).to.equal(0);
  });

  it('with skipExistingRecords leaves a matched row as it is, and links to it', async () => {
    const org = await startOrg();
    org.insert('Account', { Name: 'Acme', Type: 'Partner', Phone: 'kept' });
    const Account = ['Name,Type,Phone', 'Acme,Partner,1', 'Bolt,Partner,2'];
    const Contact = ['LastName,Account.$$Name$Type', 'A,Acme;Partner', 'B,Bolt;Partner'];
    const folder = folderOf([{ ...accounts, skipExistingRecords: true }, contacts], { Account, Contact });
    expect(countsOf(succeeded(await importInto(org, folder)), 'Account')).to.include({
      inserted: 1,
      updated: 0,
      unchanged: 1,
    });
    expect(tableOf(org, 'Contact', 'LastName', 'Account.Phone')).to.deep.equal(['A|kept', 'B|2']);
  });

  for (const [operation, expected] of Object.entries({ Upsert: ['Old|1'], Update: ['Old|1'], Insert: ['Old|'] })) {
    it(`finds the standard price book, which ${operation} ${operation === 'Insert' ? 'leaves alone' : 'updates but for its name'}`, async () => {
      const org = await startOrg();
      org.seed('Pricebook2', { Id: org.standardPricebookId, Name: 'Old' });
      const Pricebook2 = ['Name,IsStandard,Description', 'Standard Price Book,true,1'];
      await loads(folderOf([entry('SELECT Name, Description FROM Pricebook2', operation)], { Pricebook2 }), org);
      expect(tableOf(org, 'Pricebook2', 'Name', 'Description')).to.deep.equal(expected);
    });
  }
});

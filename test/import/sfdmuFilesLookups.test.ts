import { expect } from 'chai';
import { startOrg } from '../support/index.ts';
import { entry, importInto, linksOf, refused, succeeded, valuesOf } from './imports.ts';
import { folderOf, loads, tableOf, upsert } from './sfdmuFiles.ts';

const accounts = upsert('SELECT Name FROM Account', 'Name');
const contacts = upsert('SELECT LastName, AccountId FROM Contact', 'LastName');
const Account = ['Id,Name', '0015g00000Q2qvKAAR,Acme', '0015g00000QwEowAAF,Bolt'];
const contactLinks = (org) => linksOf(org, 'Contact', 'AccountId');

async function orgWithLinkedContact() {
  const org = await startOrg();
  org.insert('Contact', { LastName: 'A', AccountId: org.insert('Account', { Name: 'Old' }) });
  return org;
}

describe('a lookup in a file of SFDMU', () => {
  for (const excludeIdsFromCSVFiles of [true, 'true', false, 'false']) {
    it(`links by its reference column alone, with excludeIdsFromCSVFiles ${JSON.stringify(excludeIdsFromCSVFiles)}`, async () => {
      const files = { Account: ['Name', 'Acme', 'Bolt'], Contact: ['LastName,account.name', 'A,Bolt', 'B,ACME'] };
      const org = await loads(folderOf({ objects: [contacts, accounts], excludeIdsFromCSVFiles }, files));
      expect(contactLinks(org)).to.deep.equal(['A>Bolt', 'B>Acme']);
    });
  }

  it('goes by its id, and by its reference column where no row has that id', async () => {
    const Contact = [
      'LastName,AccountId,Account.Name',
      'A,0015g00000Q2qvK,Bolt',
      'B,001KG000004QYrhYAG,Bolt',
      'C,gone,Acme',
      'D,,Acme',
      'E,000000000000000AAA,',
    ];
    const org = await loads(folderOf([accounts, contacts], { Account, Contact }));
    expect(contactLinks(org)).to.deep.equal(['A>Acme', 'B>Bolt', 'C>Acme', 'D>Acme', 'E>']);
  });

  it('may give the id as Parent.Id', async () => {
    const files = { Account: ['Id,Name,Parent.Id', '1,Acme,2', '2,Bolt,'] };
    const org = await loads(folderOf([upsert('SELECT Name, ParentId FROM Account', 'Name')], files));
    expect(linksOf(org, 'Account', 'ParentId')).to.deep.equal(['Acme>Bolt', 'Bolt>']);
  });

  it("with a key that the parent's file lacks finds the target's row, and never makes a blank one", async () => {
    const org = await orgWithLinkedContact();
    const Contact = ['LastName,Account.Name', 'A,Nowhere', 'B,Old', 'C,Nowhere'];
    const { warnings } = succeeded(await importInto(org, folderOf([accounts, contacts], { Account, Contact })));
    expect(warnings.join()).to.match(/Contact.AccountId is not set.*"Nowhere"/);
    expect(valuesOf(org, 'Account')).to.deep.equal(['Acme', 'Bolt', 'Old']);
    expect(contactLinks(org)).to.deep.equal(['A>Old', 'B>Old', 'C>']);
  });

  it('with no column is reported and left alone, and with an empty cell is cleared', async () => {
    const org = await orgWithLinkedContact();
    const { warnings } = succeeded(await importInto(org, folderOf([contacts], { Contact: ['LastName', 'A'] })));
    expect(warnings.join()).to.contain('has no column for AccountId');
    expect(contactLinks(org)).to.deep.equal(['A>Old']);
    await loads(folderOf([contacts], { Contact: ['LastName,Account.Name', 'A,'] }), org);
    expect(contactLinks(org)).to.deep.equal(['A>']);
  });

  it('is not set by a dotted field that the query names alone', async () => {
    const plan = [accounts, upsert('SELECT LastName, Account.Name FROM Contact', 'LastName')];
    const [org, folder] = [await startOrg(), folderOf(plan, { Account, Contact: ['LastName,Account.Name', 'A,Acme'] })];
    expect(succeeded(await importInto(org, folder)).warnings).to.deep.equal([
      '[idlePath] objects[1] (Contact): Account.Name in the query links no row to its parent. Add AccountId to the query.',
    ]);
    expect(contactLinks(org)).to.deep.equal(['A>']);
  });

  it("to an unlisted object goes through that object's file, whose rows are never made", async () => {
    const org = await startOrg();
    org.insert('Account', { Name: 'Bolt' });
    await loads(folderOf([contacts], { Account, Contact: ['LastName,AccountId', 'A,0015g00000QwEowAAF'] }), org);
    expect([valuesOf(org, 'Account'), contactLinks(org)]).to.deep.equal([['Bolt'], ['A>Bolt']]);
  });

  for (const file of [
    ['AccountNumber', '7'],
    ['AccountNumber,Name', '7,Renamed since'],
    ['AccountNumber,Name', '7,Bolt'],
  ]) {
    it(`to an unlisted object goes by the key that it names, when that object's file says ${file[1]}`, async () => {
      const org = await startOrg();
      org.insert('Account', [{ Name: 'Acme', AccountNumber: '7' }, { Name: 'Bolt' }]);
      await loads(folderOf([contacts], { Account: file, Contact: ['LastName,Account.AccountNumber', 'A,7'] }), org);
      expect(contactLinks(org)).to.deep.equal(['A>Acme']);
    });
  }

  it('takes further reference columns as mere description', async () => {
    const org = await orgWithLinkedContact();
    const Contact = ['LastName,Account.Name,Account.Phone', 'B,Acme,stale', 'C,Old,stale'];
    await loads(folderOf([accounts, contacts], { Account, Contact }), org);
    expect(contactLinks(org)).to.deep.equal(['A>Old', 'B>Acme', 'C>Old']);
  });

  it('is refused where its key fits two different rows of the file', async () => {
    const org = await startOrg();
    const files = { Account: ['Name,Phone', 'Acme,1', 'Acme,2'], Contact: ['LastName,Account.Name', 'A,Acme'] };
    const text = refused(await importInto(org, folderOf([accounts, contacts], files)), 'AmbiguousParentInFileError');
    expect(text).to.match(/"Acme".*Account.csv \(lines 2, 3\)/);
    expect(org.writes).to.equal(0);
  });

  it('means, of two namesakes, the one under the same parent as the row itself', async () => {
    const plan = [
      accounts,
      entry('SELECT LastName, AccountId FROM Contact'),
      entry('SELECT Subject, AccountId, ContactId FROM Case'),
    ];
    const Contact = ['LastName,Account.Name', 'Lee,Acme', 'Lee,Bolt'];
    const cases = (...rows) =>
      folderOf(plan, { Account, Contact, Case: ['Subject,Account.Name,Contact.LastName', ...rows] });
    const org = await startOrg();
    refused(await importInto(org, cases('Lost,,Lee')), 'AmbiguousParentInFileError');
    expect(succeeded(await importInto(org, cases('A,Bolt,Lee', 'B,Acme,Lee'))).warnings.join()).to.contain(
      'same parents',
    );
    expect(tableOf(org, 'Case', 'Subject', 'Contact.Account.Name')).to.deep.equal(['A|Bolt', 'B|Acme']);
  });
});

describe('owners in a file of SFDMU', () => {
  const cases = upsert('SELECT Subject, OwnerId FROM Case', 'Subject');
  const [user, queue] = ['0051h000005qNPrAAM', '00G1h000001qNPr'];
  const byId = ['Subject,OwnerId', `A,${user}`, `B,${queue}`];
  const byName = ['Subject,Owner.Name', 'A,Jo Ray', 'B,Support'];
  const shapes = {
    'UserAndGroup.csv': { Case: byId, UserAndGroup: ['Id,Name', `${user},Jo Ray`, `${queue},Support`] },
    'UserAndGroup.csv with no ids': { Case: byName, UserAndGroup: ['Name', 'Jo Ray', 'Support'] },
    'User.csv, which beats UserAndGroup.csv': {
      Case: byId,
      User: ['Id,Name', `${user},Jo Ray`],
      UserAndGroup: ['Id,Name', `${user},Admin User`, `${queue},Support`],
    },
    'User.csv and Group.csv with made-up ids': {
      Case: ['Subject,OwnerId', 'A,u', 'B,q'],
      User: ['Id,Name', 'u,Jo Ray'],
      Group: ['Id,Name', 'q,Support'],
    },
    'ids and names, with no file': { Case: ['Subject,OwnerId,Owner.Name', `A,${user},Jo Ray`, `B,${queue},Support`] },
    'names alone': { Case: byName },
  };
  for (const [shape, files] of Object.entries(shapes)) {
    it(`stay users and queues, through ${shape}`, async () => {
      const org = await startOrg({ users: [{ Username: 'jo@example.com', FirstName: 'Jo', LastName: 'Ray' }] });
      org.addQueue('Support', ['Case']);
      org.addQueue('Jo Ray', ['Case']);
      await loads(folderOf([cases], files), org);
      expect(
        org.rows('Case').map(({ Subject, OwnerId }) => `${Subject} ${OwnerId.slice(0, 3)} ${org.row(OwnerId).Name}`),
      ).to.have.members(['A 005 Jo Ray', 'B 00G Support']);
    });
  }
});

describe('record types in a file of SFDMU', () => {
  const recordTypes = [
    { developerName: 'Other', default: true },
    { developerName: 'Key', name: 'Key one' },
  ];
  const typed = [
    upsert('SELECT Name, RecordTypeId FROM Account', 'Name'),
    upsert('SELECT LastName, RecordTypeId FROM Contact', 'LastName'),
  ];
  const listed = entry('SELECT Id, DeveloperName FROM RecordType', 'Readonly', { externalId: 'DeveloperName' });
  const joined = '$$DeveloperName$NamespacePrefix$SobjectType';
  const shapes = [
    ['a developer name', 'RecordType.DeveloperName', ['Key', 'Key']],
    ['a label', 'RecordType.Name', ['Key one', 'Key one']],
    ['a $$ column', `RecordType.${joined}`, ['Key;Account', 'Key;Contact']],
    [
      'ids into a file with a $$ column',
      'RecordTypeId',
      ['1', '2'],
      [`Id,${joined}`, '1,Key;Account', '2,Key;Contact'],
    ],
    ['ids into a file of developer names', 'RecordTypeId', ['1', '2'], ['Id,DeveloperName', '1,Key', '2,Key']],
    ['ids into a file of labels', 'RecordTypeId', ['1', '2'], ['Id,Name', '1,Key one', '2,Key one']],
    ['ids into a listed file', 'RecordTypeId', ['1', '2'], ['Id,DeveloperName', '1,Key', '2,Key'], listed],
    ['a name into a listed file', 'RecordType.DeveloperName', ['Key', 'Key'], ['DeveloperName', 'Key'], listed],
  ];
  for (const [shape, column, [ofAccount, ofContact], RecordType, ...parent] of shapes) {
    it(`are each object's own, given ${shape}`, async () => {
      const org = await startOrg({ schema: { Account: { recordTypes }, Contact: { recordTypes } } });
      const files = {
        Account: [`Name,${column}`, `A,${ofAccount}`],
        Contact: [`LastName,${column}`, `C,${ofContact}`],
      };
      await loads(folderOf([...typed, ...parent], { ...files, ...(RecordType && { RecordType }) }), org);
      for (const object of ['Account', 'Contact'])
        expect(valuesOf(org, object, 'RecordTypeId')).to.deep.equal([org.recordTypeId(object, 'Key')]);
    });
  }
});

describe('a polymorphic lookup in a file of SFDMU', () => {
  const planWith = (what) => [
    accounts,
    upsert('SELECT Name FROM Campaign', 'Name'),
    upsert(`SELECT Subject, ${what} FROM Task`, 'Subject'),
  ];
  const parentsOf = (org) =>
    org
      .rows('Task')
      .map(({ Subject, WhatId }) => `${Subject} ${WhatId?.slice(0, 3)}`)
      .sort();
  const namesakes = { Account, Campaign: ['Id,Name', '7015g000000QwEo,Acme'] };
  const byId = ['Subject,WhatId,What.Name', 'A,0015g00000Q2qvKAAR,Acme', 'B,7015g000000QwEo,Acme'];
  const shapes = {
    'real ids': { ...namesakes, Task: byId },
    'made-up ids': {
      Account: ['Id,Name', 'a,Acme'],
      Campaign: ['Id,Name', 'c,Acme'],
      Task: ['Subject,WhatId', 'A,a', 'B,c'],
    },
    'row numbers and names': {
      Account: ['Id,Name', '1,Acme'],
      Campaign: ['Id,Name', '1,Fair'],
      Task: ['Subject,WhatId,What.Name', 'A,1,Acme', 'B,1,Fair'],
    },
    'names alone': {
      Account: ['Name', 'Acme'],
      Campaign: ['Name', 'Fair'],
      Task: ['Subject,What.Name', 'A,Acme', 'B,Fair'],
    },
    'names and types': { ...namesakes, Task: ['Subject,What._type,What.Name', 'A,Account,Acme', 'B,Campaign,Acme'] },
    'real ids, into files with none': { Account: ['Name', 'Acme'], Campaign: ['Name', 'Acme'], Task: byId },
  };
  for (const [shape, files] of Object.entries(shapes)) {
    it(`keeps every type, given ${shape}`, async () => {
      expect(parentsOf(await loads(folderOf(planWith('WhatId'), files)))).to.deep.equal(['A 001', 'B 701']);
    });
  }

  it('is refused where rows of two objects fit, unless Field$Object says which', async () => {
    const [org, files] = [await startOrg(), { ...namesakes, Task: ['Subject,What.Name', 'A,Acme'] }];
    expect(refused(await importInto(org, folderOf(planWith('WhatId'), files)), 'AmbiguousParentInFileError')).to.match(
      /Account.csv.*Campaign.csv/,
    );
    expect(parentsOf(await loads(folderOf(planWith('WhatId$Campaign'), files), org))).to.deep.equal(['A 701']);
  });

  it('tells a parent by the empty part of its key too', async () => {
    const plan = [
      upsert('SELECT Name, Site FROM Account', 'Name;Site'),
      upsert('SELECT Subject, WhatId FROM Task', 'Subject'),
    ];
    const Account = ['Name,Site', 'Acme,East', 'Acme,'];
    const org = await loads(
      folderOf(plan, { Account, Task: ['Subject,What._type,What.Name,What.Site', 'A,Account,Acme,'] }),
    );
    expect(org.row(org.rows('Task')[0].WhatId)).to.include({ Name: 'Acme', Site: null });
  });

  it('is cleared by a file that has only its empty type column', async () => {
    const org = await startOrg();
    org.insert('Task', { Subject: 'A', WhatId: org.insert('Account', { Name: 'Acme' }) });
    await loads(
      folderOf([upsert('SELECT Subject, WhatId FROM Task', 'Subject')], { Task: ['Subject,What._type', 'A,'] }),
      org,
    );
    expect(parentsOf(org)).to.deep.equal(['A undefined']);
  });

  it('with Field$Object does not give a parent of another type to a namesake', async () => {
    const org = await startOrg();
    const { warnings } = succeeded(
      await importInto(org, folderOf(planWith('WhatId$Account'), { ...namesakes, Task: byId })),
    );
    expect(warnings.join()).to.match(/Task.WhatId is not set in 1 row,.*7015g000000QwEo/);
    expect(parentsOf(org)).to.deep.equal(['A 001', 'B undefined']);
  });
});

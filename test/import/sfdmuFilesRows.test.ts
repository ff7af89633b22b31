import { expect } from 'chai';
import { seededRandom, shuffle } from '../org/random.ts';
import { startOrg } from '../support/index.ts';
import { countsOf, entry, importInto, lines, refused, succeeded, valuesOf } from './imports.ts';
import { folderOf, loads, tableOf, upsert, writesNothing } from './sfdmuFiles.ts';

const accounts = upsert('SELECT Name, Phone FROM Account', 'Name');

describe('rows with made-up ids', () => {
  // Namesakes, accounts that differ only in their contacts, and contacts that differ only in their account.
  const FAMILIES = [
    ['Acme,1', 'Lee', 'Kim'],
    ['Acme,2', 'Lee'],
    ['Bolt,3', 'Lee', 'Lee'],
    ['Twin,4', 'Ash', 'Lee'],
    ['Twin,4', 'Oak'],
    ['Twin,4', 'Elm'],
  ];

  /** Writes the families in a random order, under random row numbers. */
  function write(folder, families, random) {
    const shuffled = (items) => shuffle([...items], random);
    const numbered = shuffled(families);
    const people = numbered.flatMap(([, ...names], id) => names.map((name) => `${name},${id}`));
    folder.write(
      'Account.csv',
      lines('Id,Name,Phone', ...shuffled(numbered.map(([account], id) => `${id},${account}`))),
    );
    folder.write('Contact.csv', lines('Id,LastName,AccountId', ...shuffled(people).map((row, id) => `${id},${row}`)));
  }

  const asText = (families) => families.map(([account, ...names]) => [account, ...names.sort()].join(' ')).sort();
  const familiesIn = (org) =>
    org
      .rows('Account')
      .map(({ Id, Name, Phone }) => [
        `${Name},${Phone}`,
        ...org.rows('Contact').flatMap(({ AccountId, LastName }) => (AccountId === Id ? LastName : [])),
      ]);

  for (const [operation, accountKey, contactKey] of [
    ['Insert'],
    ['Upsert', 'Id', 'Id'],
    ['Upsert', 'Name', 'LastName;AccountId'],
  ]) {
    it(`are known by content under ${operation}${accountKey ? ` by ${accountKey}` : ''}, however they are ordered, numbered or added to`, async () => {
      const [org, random] = [await startOrg(), seededRandom(7)];
      const folder = folderOf([
        entry('SELECT Name, Phone FROM Account', operation, { externalId: accountKey }),
        entry('SELECT LastName, AccountId FROM Contact', operation, { externalId: contactKey }),
      ]);
      const families = structuredClone(FAMILIES);
      const additions = [
        () => {},
        () => families[4].push('Fir'),
        () => families.push(['Acme,5', 'Lee']),
        () => families.push(['Twin,4', 'Yew']),
        () => families[5].push('Lee'),
        () => families[1].push('Lee'),
      ];
      for (const add of additions) {
        add();
        write(folder, families, random);
        succeeded(await importInto(org, folder));
        expect(asText(familiesIn(org)), String(add)).to.deep.equal(asText(families));
        write(folder, families, random);
        await writesNothing(org, folder);
      }
    });
  }

  it('are not doubled when a cell of their upserted parent is edited', async () => {
    const Contact = ['LastName,AccountId', 'Lee,1'];
    const folder = folderOf([accounts, entry('SELECT LastName, AccountId FROM Contact')], {
      Account: ['Id,Name,Phone', '1,Acme,1'],
      Contact,
    });
    const org = await loads(folder, undefined, { byKey: false });
    folder.write('Account.csv', lines('Id,Name,Phone', '1,Acme,2'));
    await loads(folder, org, { byKey: false });
    expect(tableOf(org, 'Contact', 'LastName', 'Account.Phone')).to.deep.equal(['Lee|2']);
  });
});

describe('rows with no Id column', () => {
  it('are known by content, whatever the order of rows and columns', async () => {
    const folder = folderOf([entry('SELECT Name, Phone FROM Account')], {
      Account: ['Name,Phone', 'Acme,1', 'Acme,1', 'Bolt,2'],
    });
    const org = await loads(folder, undefined, { byKey: false });
    folder.write('Account.csv', lines('PHONE,NAME', '3,Cog', '2,Bolt', '1,Acme', '1,Acme', '1,Acme'));
    expect(countsOf(succeeded(await importInto(org, folder)), 'Account')).to.include({ inserted: 2, unchanged: 3 });
    expect(valuesOf(org, 'Account')).to.deep.equal(['Acme', 'Acme', 'Acme', 'Bolt', 'Cog']);
  });
});

describe('a row that a file repeats', () => {
  const Account = ['Name,Phone', ...Array(6).fill('Acme,1')];
  const withCandidates = async (count) => {
    const org = await startOrg();
    org.seed('Account', Array(count).fill({ Name: 'Acme' }));
    return org;
  };

  for (const candidates of [0, 1, 6]) {
    it(`is upserted as often as it is there, over ${candidates} of its key in the target`, async () => {
      const plan = [accounts, upsert('SELECT LastName, AccountId FROM Contact', 'LastName')];
      const folder = folderOf(plan, { Account, Contact: ['LastName,Account.Name', 'Lee,Acme'] });
      const org = await loads(folder, await withCandidates(candidates));
      expect(valuesOf(org, 'Account', 'Phone')).to.deep.equal(Array(6).fill('1'));
      expect(tableOf(org, 'Contact', 'Account.Name')).to.deep.equal(['Acme']);
    });
  }

  it('updates the one target row that has its key', async () => {
    const org = await loads(folderOf([{ ...accounts, operation: 'Update' }], { Account }), await withCandidates(1));
    expect(valuesOf(org, 'Account', 'Phone')).to.deep.equal(['1']);
  });

  it('is refused where the target has more rows of its key than the file', async () => {
    refused(await importInto(await withCandidates(7), folderOf([accounts], { Account })), 'AmbiguousKeyError');
  });

  it('with its Id is one row, but an Id that two different rows claim is refused', async () => {
    const org = await startOrg();
    const plan = [entry('SELECT Name, ParentId FROM Account')];
    const folderWith = (last) => folderOf(plan, { Account: ['Id,Name,ParentId', 'a,Acme,b', 'b,Bolt,', last] });
    expect(refused(await importInto(org, folderWith('a,Apex,b')), 'RepeatedIdError')).to.contain('lines 2, 4');
    expect(succeeded(await importInto(org, folderWith('a,Acme,b'), '--strict')).warnings.join()).to.contain(
      'repeats 1 row whole',
    );
    expect(tableOf(org, 'Account', 'Name', 'Parent.Name')).to.deep.equal(['Acme|Bolt', 'Bolt|']);
  });
});

import { expect } from 'chai';
import { startOrg } from '../support/index.ts';
import { run } from '../export/exports.ts';
import { countsOf, entry, importInto, succeeded } from '../import/imports.ts';
import { folderOf, loads, tableOf, upsert, writesNothing } from '../import/sfdmuFiles.ts';

const RULES = 'ObjectName,FieldName,RawValue,Value';
const user = (name) => ({ LastName: name, Username: `${name}@example.com` });
const idOf = (org, name) => org.query(`SELECT Id FROM User WHERE LastName = '${name}'`)[0].Id;

describe('a mapped owner', () => {
  async function exported() {
    const source = await startOrg({ users: [user('ann'), user('bob')] });
    const target = await startOrg({ users: [user('ann'), user('bob'), user('cy')] });
    for (const name of ['ann', 'bob']) source.insert('Account', { Name: name, OwnerId: idOf(source, name) });
    const folder = folderOf([upsert('SELECT Name, OwnerId FROM Account', 'Name', { useValuesMapping: true })]);
    await run('export', source, folder);
    return { folder, target };
  }

  it('is the user whose id the mapping gives', async () => {
    const { folder, target } = await exported();
    folder.write('ValueMapping.csv', `${RULES}\nAccount,OwnerId,/^.+$/,${idOf(target, 'cy')}\n`);
    await loads(folder, target);
    expect(tableOf(target, 'Account', 'Name', 'Owner.LastName')).to.deep.equal(['ann|cy', 'bob|cy']);
  });

  it('is the user whose name the mapping gives', async () => {
    const { folder, target } = await exported();
    folder.write('ValueMapping.csv', `${RULES}\nAccount,Owner.Name,ann,cy\n`);
    await loads(folder, target);
    expect(tableOf(target, 'Account', 'Name', 'Owner.LastName')).to.deep.equal(['ann|cy', 'bob|bob']);
  });
});

describe('a record type', () => {
  const asType = (developerName) => ({ developerName, default: developerName === 'Customer' });
  const withTypes = (...names) => startOrg({ schema: { Account: { recordTypes: names.map(asType) } } });
  const accounts = (more = {}) => upsert('SELECT Name, RecordTypeId FROM Account', 'Name', more);
  const typesIn = (org) => tableOf(org, 'Account', 'Name', 'RecordType.DeveloperName');

  for (const suffix of ['', ';Account']) {
    it(`is renamed by a mapping from Grower${suffix}`, async () => {
      const [source, target] = [await withTypes('Grower'), await withTypes('Customer', 'Farm')];
      source.insert('Account', { Name: 'A1', RecordTypeId: source.rows('RecordType')[0].Id });
      const folder = folderOf([accounts({ useValuesMapping: true })], {
        ValueMapping: [RULES, `Account,RecordType.DeveloperName,Grower${suffix},Farm${suffix}`],
      });
      await run('export', source, folder);
      await loads(folder, target);
      expect(typesIn(target)).to.deep.equal(['A1|Farm']);
    });
  }

  it('is renamed within a composite key column', async () => {
    const folder = folderOf([accounts({ useValuesMapping: true })], {
      ValueMapping: [RULES, 'Account,RecordType.DeveloperName,Grower;Account,Farm;Account'],
      Account: ['Name,RecordType.$$DeveloperName$NamespacePrefix$SobjectType', 'A1,Grower;Account'],
    });
    expect(typesIn(await loads(folder, await withTypes('Customer', 'Farm')))).to.deep.equal(['A1|Farm']);
  });

  const typeFiles = {
    'no object': ['Id,DeveloperName', '012000000000001AAA,Partner'],
    'the object after the name': ['Id,DeveloperName,SobjectType', '012000000000001AAA,Partner;Account,Account'],
    'a column for the object': ['Id,DeveloperName,SobjectType', '012000000000001AAA,Partner,Account'],
  };
  for (const [kind, RecordType] of Object.entries(typeFiles)) {
    it(`of an older export is found when RecordType.csv has ${kind}`, async () => {
      const folder = folderOf([accounts()], {
        RecordType,
        Account: [
          'Name,RecordTypeId,RecordType.DeveloperName',
          'A,012000000000001AAA,Partner;Account',
          'B,012000000000000AAA,',
        ],
      });
      const org = await loads(folder, await withTypes('Customer', 'Partner'));
      expect(typesIn(org)).to.deep.equal(['A|Partner', 'B|Customer']);
    });
  }
});

describe('a line of ValueMapping.csv that cannot take effect', () => {
  const idle = {
    'a column that the file lacks': 'Account,Site,a,b',
    "a parent's key that the file lacks": 'Account,Owner.Username,a,b',
    'a misspelt object': 'Acount,Name,a,b',
    'a parent that has no entry': 'RecordType,DeveloperName,a,b',
  };
  for (const [what, line] of Object.entries(idle)) {
    it(`is reported for ${what}`, async () => {
      const folder = folderOf([entry('SELECT Name, RecordTypeId FROM Account', 'Insert', { useValuesMapping: true })], {
        ValueMapping: [RULES, line],
        Account: ['Name,RecordType.DeveloperName', 'A,Farm'],
      });
      const { warnings } = succeeded(
        await importInto(await startOrg({ schema: { Account: { recordTypes: ['Farm'] } } }), folder),
      );
      expect(warnings).to.have.length(1);
      expect(warnings[0]).to.include('ValueMapping.csv, line 2');
    });
  }
});

describe("the source's Id mapped to an external id", () => {
  it('still links the children, also after --restart', async () => {
    const source = await startOrg();
    const target = await startOrg({
      schema: { Account: { fields: { Origin__c: { length: 18, externalId: true, unique: true } } } },
    });
    const parent = source.insert('Account', { Name: 'A1' });
    const child = source.insert('Account', { Name: 'A2', ParentId: parent });
    source.insert('Contact', { LastName: 'C1', AccountId: parent });
    const folder = folderOf([
      upsert('SELECT Id, Name, ParentId FROM Account', 'Id', {
        useFieldMapping: true,
        fieldMapping: [{ sourceField: 'Id', targetField: 'Origin__c' }],
      }),
      upsert('SELECT LastName, AccountId FROM Contact', 'LastName'),
    ]);
    await run('export', source, folder);
    await loads(folder, target);
    expect(tableOf(target, 'Account', 'Name', 'Origin__c', 'Parent.Name')).to.deep.equal([
      `A1|${parent}|`,
      `A2|${child}|A1`,
    ]);
    expect(tableOf(target, 'Contact', 'LastName', 'Account.Name')).to.deep.equal(['C1|A1']);
  });
});

describe('a package under another namespace', () => {
  const packaged = (prefix) => ({
    Account: { fields: { [`${prefix}Glaze__c`]: { length: 20 } } },
    [`${prefix}Kiln__c`]: {
      fields: { [`${prefix}Heat__c`]: { type: 'double' }, [`${prefix}Account__c`]: { to: 'Account' } },
    },
  });
  const plans = {
    'named fields': (prefix) => [
      upsert(`SELECT Name, ${prefix}Glaze__c FROM Account`, 'Name'),
      upsert(
        `SELECT Name, ${prefix}Heat__c, ${prefix}Account__c FROM ${prefix}Kiln__c WHERE ${prefix}Heat__c > 0`,
        `Name;${prefix}Account__r.${prefix}Glaze__c`,
        { deleteOldData: true },
      ),
    ],
    all: (prefix) => [upsert('SELECT all FROM Account', 'Name'), upsert(`SELECT all FROM ${prefix}Kiln__c`, 'Name')],
  };
  for (const [from, to, kind] of [
    ['', 'clay__', 'named fields'],
    ['', 'clay__', 'all'],
    ['clay__', '', 'named fields'],
    ['clay__', 'sand__', 'all'],
  ]) {
    it(`loads ${from}Kiln__c as ${to}Kiln__c with ${kind}, and says so`, async () => {
      const [source, target] = [await startOrg({ schema: packaged(from) }), await startOrg({ schema: packaged(to) })];
      const account = source.insert('Account', { Name: 'A1', [`${from}Glaze__c`]: 'matt' });
      source.insert(`${from}Kiln__c`, { Name: 'K1', [`${from}Heat__c`]: 900, [`${from}Account__c`]: account });
      const folder = folderOf(plans[kind](from));
      await run('export', source, folder);
      const outcome = succeeded(await importInto(target, folder, '--strict'));
      const paths = ['Name', `${to}Heat__c`, `${to}Account__r.${to}Glaze__c`];
      expect(tableOf(target, `${to}Kiln__c`, ...paths)).to.deep.equal(['K1|900|matt']);
      expect(countsOf(outcome, `${to}Kiln__c`).inserted).to.equal(1);
      expect(outcome.warnings.join()).to.include(`${from}Glaze__c as ${to}Glaze__c`);
      await run('verify', target, folder);
      await run('undo', target, folder, '--no-prompt');
      expect(target.rows(`${to}Kiln__c`)).to.deep.equal([]);
    });
  }

  for (const [query, fields, expected] of [
    ['Name, Glaze__c', ['Glaze__c', 'clay__Glaze__c'], 'matt|'],
    ['Name, Glaze__c', ['sand__Glaze__c', 'clay__Glaze__c'], '|'],
    ['all', ['sand__Glaze__c', 'clay__Glaze__c'], '|'],
  ]) {
    it(`does not guess between ${fields.join(' and ')} for SELECT ${query}`, async () => {
      const org = await startOrg({
        schema: { Account: { fields: Object.fromEntries(fields.map((name) => [name, { length: 9 }])) } },
      });
      const folder = folderOf([entry(`SELECT ${query} FROM Account`)], { Account: ['Name,Glaze__c', 'A1,matt'] });
      succeeded(await importInto(org, folder));
      expect(tableOf(org, 'Account', ...fields)).to.deep.equal([expected]);
    });
  }

  for (const query of ['all', 'Name, Glaze__c, clay__Glaze__c']) {
    it(`keeps a field that the file has under its own name for SELECT ${query}`, async () => {
      const org = await startOrg({ schema: packaged('clay__') });
      const folder = folderOf([entry(`SELECT ${query} FROM Account`)], {
        Account: ['Name,Glaze__c,clay__Glaze__c', 'A1,ours,packaged'],
      });
      succeeded(await importInto(org, folder));
      expect(tableOf(org, 'Account', 'clay__Glaze__c')).to.deep.equal(['packaged']);
    });
  }
});

describe('a lookup to an external object', () => {
  const schema = { Account: { fields: { Ledger__c: { externalLookup: 'Ledger__x' } } } };
  const accounts = [entry('SELECT Name, Ledger__c FROM Account')];

  it('is copied as text from org to org', async () => {
    const [source, target] = [await startOrg({ schema }), await startOrg({ schema })];
    // A key of 15 letters and digits must not be taken for a short Salesforce id.
    source.insert(
      'Account',
      ['LG-0042', 'Ledger000000042'].map((Ledger__c) => ({ Name: 'A', Ledger__c })),
    );
    const outcome = await importInto(target, folderOf(accounts), '-s', source.username);
    expect(succeeded(outcome).warnings).to.deep.equal([]);
    expect(tableOf(target, 'Account', 'Ledger__c')).to.deep.equal(['LG-0042', 'Ledger000000042']);
  });

  it('is loaded as text from a hand-made file', async () => {
    const folder = folderOf(accounts, { Account: ['Name,Ledger__c', 'A,LG-0042'] });
    const org = await loads(folder, await startOrg({ schema }), { byKey: false });
    expect(tableOf(org, 'Account', 'Ledger__c')).to.deep.equal(['LG-0042']);
  });
});

describe('rows with no Id in a useSourceCSVFile file', () => {
  it('are inserted once, with or without --source-org', async () => {
    const [source, target] = [await startOrg(), await startOrg()];
    const folder = folderOf([entry('SELECT Name FROM Account', 'Insert', { useSourceCSVFile: true })], {
      Account: ['Name', 'A', 'A', 'B'],
    });
    succeeded(await importInto(target, folder, '-s', source.username));
    await writesNothing(target, folder);
    expect(tableOf(target, 'Account', 'Name')).to.deep.equal(['A', 'A', 'B']);
  });
});

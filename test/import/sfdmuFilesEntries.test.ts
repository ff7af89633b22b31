import { expect } from 'chai';
import { startOrg } from '../support/index.ts';
import { countsOf, entry, importInto, linksOf, refused, succeeded, valuesOf } from './imports.ts';
import { folderOf, loads, tableOf, upsert } from './sfdmuFiles.ts';

const accounts = upsert('SELECT Name, Phone FROM Account', 'Name');
const contacts = upsert('SELECT LastName, AccountId FROM Contact', 'LastName');
const contactLinks = (org) => linksOf(org, 'Contact', 'AccountId');

const FAMILIES = {
  ids: { Account: ['Id,Name,Phone', 'a,Acme,1', 'b,Bolt,2'], Contact: ['LastName,AccountId', 'A,a', 'B,b'] },
  keys: { Account: ['Name,Phone', 'Acme,1', 'Bolt,2'], Contact: ['LastName,Account.Name', 'A,Acme', 'B,Bolt'] },
};

describe('an empty or missing file', () => {
  for (const [shape, text] of Object.entries({
    'no bytes': '',
    'a line break': '\n',
    'a header': 'Name,Phone\n',
    'no file': undefined,
  })) {
    it(`with ${shape} loads nothing, and its children find their parents in the target`, async () => {
      const org = await startOrg();
      org.insert('Account', [{ Name: 'Acme', Phone: 'kept' }, { Name: 'Bolt' }]);
      const folder = folderOf([accounts, contacts], { Contact: FAMILIES.keys.Contact });
      if (text !== undefined) folder.write('Account.csv', text);
      const outcome = succeeded(await importInto(org, folder));
      expect(outcome.warnings).to.have.length(text === undefined ? 1 : 0);
      expect(countsOf(outcome, 'Account').read).to.equal(0);
      expect(tableOf(org, 'Contact', 'LastName', 'Account.Name', 'Account.Phone')).to.deep.equal([
        'A|Acme|kept',
        'B|Bolt|',
      ]);
    });
  }

  it('under deleteOldData is refused if missing, and empties the object if empty', async () => {
    const org = await startOrg();
    org.insert('Account', { Name: 'Old' });
    const folder = folderOf([{ ...accounts, deleteOldData: true }]);
    refused(await importInto(org, folder, '--no-prompt'), 'FileMissingError');
    expect(org.count('Account')).to.equal(1);
    folder.write('Account.csv', '');
    succeeded(await importInto(org, folder, '--no-prompt'));
    expect(org.count('Account')).to.equal(0);
  });
});

describe('what a plan excludes', () => {
  for (const [how, plan] of Object.entries({
    'an excluded entry': [{ ...accounts, excluded: true }, contacts],
    excludedObjects: { objects: [contacts], excludedObjects: ['Account'] },
    excludedFields: [
      { ...accounts, operation: 'Readonly' },
      { ...contacts, excludedFields: 'AccountId' },
    ],
  })) {
    it(`by ${how} is not loaded, and lookups to it are left alone`, async () => {
      const org = await startOrg();
      org.insert('Contact', {
        LastName: 'A',
        AccountId: org.insert('Account', [{ Name: 'Old' }, { Name: 'Bolt' }])[0],
      });
      await loads(folderOf(plan, FAMILIES.keys), org);
      expect([valuesOf(org, 'Account'), contactLinks(org)]).to.deep.equal([
        ['Bolt', 'Old'],
        ['A>Old', 'B>'],
      ]);
    });
  }

  it('among its fields is not written, and nor is a column outside the query', async () => {
    const excluding = upsert('SELECT Name, Phone, Fax, Site FROM Account', 'Name', {
      excludedFields: ['fax'],
      excludedFromUpdateFields: 'Site;Phone',
      excluded: 'false',
    });
    const org = await startOrg();
    org.insert('Account', { Name: 'Acme', Phone: 'p', Fax: 'f', Site: 's', Website: 'w' });
    await loads(
      folderOf([excluding], { Account: ['Name,Phone,Fax,Site,Website', 'Acme,1,2,3,4', 'Bolt,1,2,3,4'] }),
      org,
    );
    expect(tableOf(org, 'Account', 'Name', 'Phone', 'Fax', 'Site', 'Website')).to.deep.equal([
      'Acme|p|f|s|w',
      'Bolt||||',
    ]);
  });
});

for (const [shape, files] of Object.entries(FAMILIES)) {
  describe(`in files linked by ${shape}`, () => {
    const names = upsert('SELECT Name FROM Account', 'Name');
    const only = (name) => ({ ...accounts, sourceRecordsFilter: `Name = '${name}'` });
    for (const [how, twice] of Object.entries({
      'with other fields': [names, accounts],
      'to insert and to update': [
        { ...names, operation: 'Insert' },
        { ...accounts, operation: 'Update' },
      ],
      'first as Readonly': [{ ...names, operation: 'Readonly' }, accounts],
      'with a filter for each': [only('Acme'), only('Bolt')],
    })) {
      it(`an object listed twice, ${how}, has each row once, with all its children`, async () => {
        const org = await loads(folderOf([contacts, ...twice], files), undefined, {
          byKey: twice[0].operation !== 'Insert',
        });
        expect(valuesOf(org, 'Account')).to.deep.equal(['Acme', 'Bolt']);
        expect(tableOf(org, 'Contact', 'LastName', 'Account.Phone')).to.deep.equal(['A|1', 'B|2']);
      });
    }

    for (const filter of ['sourceRecordsFilter', 'targetRecordsFilter']) {
      it(`a parent that ${filter} keeps out is not written, and is linked to once the target has it`, async () => {
        const org = await startOrg();
        const folder = folderOf([{ ...accounts, [filter]: "Phone = '1'" }, contacts], files);
        const outcome = succeeded(await importInto(org, folder));
        expect(countsOf(outcome, 'Account')).to.include({ read: 2, inserted: 1, skipped: 1 });
        expect(outcome.warnings.join()).to.match(/AccountId is not set in 1 row,.*"Bolt"/);
        org.insert('Account', { Name: 'Bolt', Phone: 'kept' });
        await loads(folder, org);
        expect(tableOf(org, 'Contact', 'LastName', 'Account.Phone')).to.deep.equal(['A|1', 'B|kept']);
      });
    }

    it("a later set updates an earlier set's rows, and links to them", async () => {
      const objectSets = [
        { objects: [{ ...names, operation: 'Insert' }] },
        [{ ...accounts, operation: 'Update' }, contacts],
      ];
      const org = await loads(folderOf({ objectSets }, files), undefined, { byKey: false });
      expect(tableOf(org, 'Contact', 'LastName', 'Account.Phone')).to.deep.equal(['A|1', 'B|2']);
    });

    it('Insert with deleteOldData replaces the rows on every run', async () => {
      const org = await startOrg();
      const folder = folderOf(
        [accounts, contacts].map((one) => ({ ...one, operation: 'Insert', deleteOldData: true })),
        files,
      );
      for (let run = 0; run < 2; run++) succeeded(await importInto(org, folder, '--no-prompt'));
      expect([org.count('Account'), contactLinks(org)]).to.deep.equal([2, ['A>Acme', 'B>Bolt']]);
    });
  });
}

describe('field mapping', () => {
  const schema = { Firm__c: { fields: { Code__c: 'string' } }, Contact: { fields: { Firm__c: { to: 'Firm__c' } } } };
  const mapped = (one, ...fieldMapping) => ({ ...one, useFieldMapping: true, fieldMapping });
  const plan = (key) => [
    mapped(
      upsert('SELECT Name, Phone FROM Account', key),
      { targetObject: 'Firm__c' },
      { sourceField: 'Phone', targetField: 'Code__c' },
    ),
    mapped(upsert('SELECT LastName, AccountId FROM Contact', 'LastName;Account.Phone'), {
      sourceField: 'AccountId',
      targetField: 'Firm__c',
    }),
  ];
  for (const [shape, [key, Contact]] of Object.entries({
    ids: ['Phone', ['LastName,AccountId', 'A,0015g00000Q2qvKAAR', 'A,0015g00000QwEowAAF']],
    'a renamed key': ['Phone', ['LastName,Account.Phone', 'A,1', 'A,2']],
    'a $$ column': ['Name;Phone', ['LastName,Account.$$Name$Phone', 'A,Acme;1', 'A,Bolt;2']],
  })) {
    it(`renames an object, its key and a lookup to it that is given by ${shape}`, async () => {
      const Account = ['Id,Name,Phone', '0015g00000Q2qvKAAR,Acme,1', '0015g00000QwEowAAF,Bolt,2'];
      const org = await loads(folderOf(plan(key), { Account, Contact }), await startOrg({ schema }));
      expect(tableOf(org, 'Contact', 'Firm__r.Name', 'Firm__r.Code__c', 'AccountId')).to.deep.equal([
        'Acme|1|',
        'Bolt|2|',
      ]);
      expect(org.count('Account')).to.equal(0);
    });
  }
});

describe('value mapping', () => {
  const ValueMapping = ['ObjectName,FieldName,RawValue,Value', 'Account,Name,Acme,Apex'];
  for (const [shape, Contact] of Object.entries({
    'split columns': ['LastName,Account.Name,Account.Phone', 'A,Acme,1'],
    'a $$ column': ['LastName,Account.$$Name$Phone', 'A,Acme;1'],
  })) {
    for (const own of [
      ['Name,Phone', 'Acme,1'],
      ['$$Name$Phone,Name,Phone', 'Acme;1,Acme,1'],
    ]) {
      it(`of a key keeps the children that name it in ${shape}, from a file of ${own[0]}`, async () => {
        const org = await startOrg();
        const id = org.insert('Account', { Name: 'Acme', Phone: '1' });
        const plan = [{ ...accounts, externalId: 'Name;Phone', useValuesMapping: true }, contacts];
        await loads(folderOf(plan, { Account: own, Contact, ValueMapping }), org);
        expect([contactLinks(org), org.row(id).Name]).to.deep.equal([['A>Apex'], 'Acme']);
      });
    }
  }
});

describe('cells in a file of SFDMU', () => {
  it('are null only if empty or #N/A, so the surname Null is kept', async () => {
    const Contact = ['\uFEFF"LastName","Title"', '"Null","#N/A"', '"undefined",""'];
    const org = await loads(folderOf([upsert('SELECT LastName, Title FROM Contact', 'LastName')], { Contact }));
    expect(tableOf(org, 'Contact', 'LastName', 'Title')).to.deep.equal(['Null|', 'undefined|']);
  });

  it("are read by the plan's CSV settings", async () => {
    const org = await startOrg();
    org.insert('Contact', { LastName: 'Müller', Title: 'kept' });
    const settings = {
      csvFileDelimiter: 'semicolon',
      csvFileEncoding: 'latin1',
      csvUseEuropeanDateFormat: 'true',
      csvInsertNulls: 'false',
    };
    const folder = folderOf({
      ...settings,
      objects: [upsert('SELECT LastName, Title, Birthdate FROM Contact', 'LastName')],
    });
    folder.write('Contact.csv', Buffer.from('LASTNAME;TITLE;BIRTHDATE\nMüller;;03/04/1990\n', 'latin1'));
    expect(tableOf(await loads(folder, org), 'Contact', 'LastName', 'Title', 'Birthdate')).to.deep.equal([
      'Müller|kept|1990-04-03',
    ]);
  });

  it('in a row of the wrong width refuse the job', async () => {
    const org = await startOrg();
    const folder = folderOf([accounts], { Account: ['Name,Phone', 'Acme,1', 'Bolt, Inc,2'] });
    expect(refused(await importInto(org, folder), 'RaggedRowError')).to.contain('line 3');
    expect(org.writes).to.equal(0);
  });

  it('that the target has no field for are counted', async () => {
    const folder = folderOf([entry('SELECT Name, tier__c FROM Account')], {
      Account: ['Name,Tier__c', 'Acme,1', 'Bolt,'],
    });
    expect(succeeded(await importInto(await startOrg(), folder)).warnings.join()).to.contain(
      'Tier__c (1 row has a value)',
    );
  });
});

describe('an entry that cannot do as it says', () => {
  for (const object of ['Attachment', 'ContentVersion', 'ContentDocument', 'ContentDocumentLink'])
    it(`for ${object} is not written, and points to the files add-on`, async () => {
      const [source, target] = [await startOrg(), await startOrg()];
      const [id, bytes] = [source.insert('Account', { Name: 'A' }), btoa('text')];
      source.insert('Attachment', { ParentId: id, Name: 'a.txt', Body: bytes });
      source.insert('ContentVersion', { FirstPublishLocationId: id, PathOnClient: 'a.txt', VersionData: bytes });
      const listed = entry(`SELECT all FROM ${object}`, 'Upsert', { master: false });
      const folder = folderOf([entry('SELECT Name FROM Account'), listed]);
      const { warnings } = succeeded(await importInto(target, folder, '-s', source.username));
      expect(warnings.join()).to.include(`(${object}) is not written`).and.include('core:ExportFiles');
      expect([target.count('Account'), target.count(object)]).to.deep.equal([1, 0]);
    });

  it('warns of a misspelt field that was to be left alone', async () => {
    const accounts = entry('SELECT Name, Phone FROM Account', 'Insert', { excludedFromUpdateFields: ['Phnoe'] });
    const { warnings } = await importInto(await startOrg(), folderOf([accounts], { Account: ['Name,Phone', 'A,1'] }));
    expect(warnings.join()).to.include('excludedFromUpdateFields names Phnoe');
  });
});

describe('keepObjectOrderWhileExecute', () => {
  it('writes one object after another as listed, but a parent before its child', async () => {
    const org = await startOrg({ schema: { Zone__c: {}, Area__c: {} } });
    const names = ['Name', ...Array.from({ length: 450 }, (_, n) => `Z${n}`)];
    const objects = ['Name FROM Zone__c', 'LastName, AccountId FROM Contact', 'Name FROM Account', 'Name FROM Area__c'];
    const folder = folderOf(
      { keepObjectOrderWhileExecute: true, objects: objects.map((query) => entry(`SELECT ${query}`)) },
      { Zone__c: names, Contact: ['LastName,Account.Name', 'C,A'], Account: ['Name', 'A'], Area__c: ['Name', 'R'] },
    );
    succeeded(await importInto(org, folder));
    const written = org.requests.filter(({ isWrite }) => isWrite).map(({ object }) => object);
    expect(written).to.deep.equal(['Zone__c', 'Zone__c', 'Zone__c', 'Account', 'Contact', 'Area__c']);
  });
});

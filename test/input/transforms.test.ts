import { expect } from 'chai';
import { startOrg, subset, workspace } from '../support/index.ts';
import { entry, expectRefusal, ITEMS, load, loaded, schema } from './support.ts';

describe('record filters', () => {
  const csv = `Name,Short__c,Price__c,Made__c,Active__c
A,O'Day,9,2024-01-05,true
B,hot,10,25/06/2024,false
C,,100,,true
`;
  const filtered = (key, filter) => load([entry(ITEMS, { [key]: filter })], { 'Item__c.csv': csv });
  const kept = {
    'Price__c > 9': 'BC',
    "price__c <= '10' AND NOT (Name = 'A')": 'B',
    "Short__c = 'O\\'Day' OR Short__c = \"hot\"": 'AB',
    "Short__c != 'hot'": 'AC',
    "Short__c NOT IN ('hot', 'x')": 'AC',
    "NOT Short__c LIKE 'h%'": 'AC',
    "Short__c INCLUDES ('hot')": 'B',
    'Price__c < 9.000000000000000001': 'A',
    "CASE WHEN Price__c * 2 > 19 AND Short__c THEN 1 ELSE 0 END = 1 OR Name = 'A'": 'AB',
    'Short__c = null': 'C',
    "Short__c <> ''": 'AB',
    Short__c: 'AB',
    'NOT Active__c': 'B',
    'Active__c = TRUE && [Price__c] IN (9, 10)': 'A',
    'Made__c > 2024-02-01': 'B',
    'NOT (Made__c > 2024-02-01)': 'AC',
    'Made__c <= 2024-02-01': 'A',
    "NOT Short__c < 'a'": 'BC',
    'Price__c BETWEEN 10 AND Price__c': 'BC',
    "UPPER(Short__c) = 'HOT' OR LEN(Short__c) = 5": 'AB',
    "Short__c = 'HOT'": '',
    'Short__c IS NOT NULL AND 9 < Price__c': 'B',
    'Price__c NOT BETWEEN -1 AND 9.5': 'BC',
    '(Price__c + 1) / 4 = 2.5 OR ABS(-Price__c) % 30 = 10 AND Active__c': 'AC',
    "CASE Name WHEN 'A' THEN 2 WHEN 'B' THEN 0 END": 'A',
    "COALESCE(Short__c, '') = '' OR INSTR(Short__c, 'ho')": 'BC',
    "UPPER(Short__c) NOT IN ('HOT')": 'AC',
    "SUBSTR(LOWER(TRIM(Short__c)), -3) || Name = 'dayA' OR ROUND(Price__c / 3, 1) = 3.3": 'AB',
    "IFNULL(Made__c, 2020-01-01) < DATE('2024-01-01', '+5 days')": 'AC',
    "Made__c > '2024' AND CALENDAR_QUARTER(Made__c) = 2": 'B',
    'TRIM(Short__c)': 'AB',
    'Name IN ()': '',
    "Price__c IN (9.00, 'none')": 'A',
    'Name NOT IN ()': 'ABC',
    'CASE WHEN Active__c THEN Price__c > 50 ELSE 1 END': 'BC',
    'CASE WHEN Active__c THEN 0 ELSE Price__c > 5 END': 'B',
    '(Price__c > 9) + Active__c = 2': 'C',
    'COALESCE(null, Price__c) > 9': 'BC',
    "COALESCE(LEN(Short__c), 'none') = 'none'": 'C',
  };
  for (const [filter, names] of Object.entries(kept))
    it(`keep ${names || 'no row'} for ${filter}`, async () => {
      expect(loaded(await filtered('targetRecordsFilter', filter), ['Name']).join('')).to.equal(names);
    });

  it('ignore letter case in the source filter, as SOQL does', async () => {
    expect(loaded(await filtered('sourceRecordsFilter', "Short__c = 'HOT'"), ['Name'])).to.deep.equal([['B']]);
    const accents = entry(ITEMS, { sourceRecordsFilter: "Name = 'école' OR Name LIKE 'Ü%'" });
    const run = await load([accents], { 'Item__c.csv': 'Name\nÉcole\nüber\nother\n' });
    expect(loaded(run, ['Name']).flat()).to.have.members(['École', 'über']);
  });

  it('take the day of a date and time', async () => {
    const org = await startOrg({ schema: { Visit__c: { fields: { At__c: { type: 'datetime' } } } } });
    const visits = entry('SELECT Name, At__c FROM Visit__c', { targetRecordsFilter: 'DATE(At__c) = 2024-01-31' });
    const run = await load(
      [visits],
      { 'Visit__c.csv': 'Name,At__c\nA,2024-01-31T23:00:00Z\nB,2024-02-01T01:00:00Z\n' },
      org,
    );
    expect(loaded(run, ['Name'], 'Visit__c')).to.deep.equal([['A']]);
  });

  it('apply to an exported file if they came after the export, and to a useSourceCSVFile file', async () => {
    const sourceRecordsFilter = "Name = 'A'";
    const [source, org] = [await startOrg({ schema }), await startOrg({ schema })];
    source.insert('Item__c', [{ Name: 'A' }, { Name: 'B' }]);
    const folder = workspace({ objects: [entry(ITEMS)] }, { 'Maker__c.csv': 'Name\nA\nB\n' });
    await subset('export', ['-o', source.username, '-d', folder.dir]);
    folder.write('export.json', { objects: [entry(ITEMS, { sourceRecordsFilter })] });
    const run = await subset('import', ['-o', org.username, '-d', folder.dir]);
    expect(loaded({ ...run, org }, ['Name'])).to.deep.equal([['A']]);

    const makers = entry('SELECT Name FROM Maker__c', { sourceRecordsFilter, useSourceCSVFile: true });
    folder.write('export.json', { objects: [makers] });
    const copy = await subset('import', ['-s', source.username, '-o', org.username, '-d', folder.dir]);
    expect(loaded({ ...copy, org }, ['Name'], 'Maker__c')).to.deep.equal([['A']]);
  });

  it('are refused on a DeleteHierarchy by query, which they would not limit', async () => {
    const wipe = entry('SELECT Id FROM Item__c', { operation: 'DeleteHierarchy', sourceRecordsFilter: "Name = 'A'" });
    expectRefusal(await load([wipe], {}), 'sourceRecordsFilter would not limit that');
  });

  const problems = {
    'Price__c >': 'syntax error',
    'Prise__c > 1': 'there is no column Prise__c (the nearest are Price__c',
    "Name = 'A'; DROP TABLE rows": '; cannot stand there',
    "Name = 'A') OR (1": ') cannot stand there',
    'Name IN (SELECT 1)': 'SELECT cannot stand there',
    "Name = 'A' -- or B": '-- cannot stand there',
    'zeroblob(9) = 1': 'zeroblob cannot stand there',
    'Price__c NOT': 'NOT cannot stand there',
    'LEN(Name, 1) = 1': 'LEN has the wrong number of parameters',
    'Made__c = LAST_N_DAYS:30': 'there is no column LAST_N_DAYS',
  };
  for (const [filter, text] of Object.entries(problems))
    it(`refuse ${filter}`, async () => {
      expectRefusal(await filtered('targetRecordsFilter', filter), 'objects[0] (Item__c): targetRecordsFilter', text);
    });

  it('refuse a filter that is nested too deeply, whatever nests it', async () => {
    const org = await startOrg({ schema });
    for (const targetRecordsFilter of [
      `${'('.repeat(5000)}Name${')'.repeat(5000)}`,
      `${'NOT '.repeat(4000)}Name`,
      `${'- '.repeat(9000)}Price__c`,
      `Price__c${'+1'.repeat(9000)}`,
    ]) {
      const run = await load([entry(ITEMS, { targetRecordsFilter })], { 'Item__c.csv': csv }, org);
      expectRefusal(run, 'nested more than 200 deep');
    }
  });

  it('refuse a LIKE pattern that is longer than SOQL allows', async () => {
    expectRefusal(
      await filtered('targetRecordsFilter', `Name LIKE '${'%a'.repeat(9000)}'`),
      'more than 4,000 characters',
    );
  });

  it('excuse the bad cells of a row that they leave out', async () => {
    const run = await load([entry(ITEMS, { sourceRecordsFilter: "Name != 'B'" })], {
      'Item__c.csv': 'Name,Price__c\nA,1\nB,much\n',
    });
    expect(loaded(run, ['Name'])).to.deep.equal([['A']]);
  });
});

describe('objects and fields under other names', () => {
  const plan = [
    entry('SELECT Name, Key__c FROM Vendor__c', {
      operation: 'Upsert',
      externalId: 'Key__c',
      useFieldMapping: true,
      fieldMapping: [{ targetObject: 'Maker__c' }, { sourceField: 'Key__c', targetField: 'Code__c' }],
    }),
    entry('SELECT Name, Vendor__c, Cost__c FROM Part__c', {
      operation: 'Upsert',
      externalId: 'Name;Vendor__r.Key__c',
      useFieldMapping: 'true',
      targetRecordsFilter: 'Cost__c < 100',
    }),
  ];
  const files = {
    'FieldMapping.csv':
      'ObjectName,FieldName,Target\nPart__c,,Item__c\nPart__c,Vendor__c,Maker__c\npart__c,cost__c,Price__c\n',
    'Vendor__c.csv': 'Name,Key__c\nAcme,V1\nBolt,V2\n',
    'Part__c.csv': 'Name,Vendor__r.Key__c,Cost__c,Price__c\nA,V2,5,77\nB,V1,6,77\nC,V1,500,77\n',
  };

  it('load with their links, and match on a second run', async () => {
    const first = await load(plan, files);
    expect(loaded(first, ['Name', 'Price__c', 'Maker__r.Name', 'Maker__r.Code__c'])).to.deep.equal([
      ['A', 5, 'Bolt', 'V2'],
      ['B', 6, 'Acme', 'V1'],
    ]);
    expect(await load(plan, files, first.org)).to.include({ status: 0, writes: 0 });
  });

  it('are copied from org to org, filtered by SOQL and masked', async () => {
    const Vendor__c = { fields: { Key__c: { length: 60 } } };
    const Part__c = { fields: { Vendor__c: { to: 'Vendor__c' }, Cost__c: { type: 'currency' } } };
    const [source, org] = [await startOrg({ schema: { Vendor__c, Part__c } }), await startOrg({ schema })];
    const vendor = source.insert('Vendor__c', { Name: 'Acme', Key__c: 'V1' });
    source.insert(
      'Part__c',
      ['A', 'B'].map((Name) => ({ Name, Vendor__c: vendor, Cost__c: 5 })),
    );
    const parts = {
      ...plan[1],
      targetRecordsFilter: 'Cost__c',
      sourceRecordsFilter: "Name = 'a' AND CreatedDate = LAST_N_DAYS:30",
      updateWithMockData: true,
      mockFields: [{ name: 'Cost__c', pattern: 'integer(7,7)' }],
    };
    const { dir } = workspace({ objects: [plan[0], parts] }, { 'FieldMapping.csv': files['FieldMapping.csv'] });
    const run = await subset('import', ['-s', source.username, '-o', org.username, '-d', dir]);
    expect(loaded({ ...run, org }, ['Name', 'Price__c', 'Maker__r.Code__c'])).to.deep.equal([['A', 7, 'V1']]);
  });

  it("are deleted by a condition in the source's names", async () => {
    const org = await startOrg({ schema });
    org.insert('Maker__c', [
      { Name: 'A', Code__c: 'Key__c' },
      { Name: 'B', Code__c: 'Code__c' },
    ]);
    const query = "SELECT Id FROM Vendor__c WHERE (key__c = 'Key__c')";
    const run = await load([{ ...plan[0], query, operation: 'Delete' }], {}, org);
    expect(loaded(run, ['Name'], 'Maker__c')).to.deep.equal([['B']]);
  });
});

describe('ValueMapping.csv', () => {
  const header = 'ObjectName,FieldName,RawValue,Value\n';
  const mapped = (rules, csv) =>
    load([entry(ITEMS, { useValuesMapping: true })], { 'ValueMapping.csv': header + rules, 'Item__c.csv': csv });

  it('maps exact values, patterns and empty cells, before they are read as their type', async () => {
    const rules = `Item__c,Active__c,in use,true
Item__c,Short__c,/^old-(\\d+)$/,n$1
Item__c,Short__c,old-0,null
Item__c,Price__c,#N/A,0
Maker__c,Name,A,wrong
`;
    const run = await mapped(rules, 'Name,Active__c,Short__c,Price__c\nA, in use ,old-12,\nB,no,old-0,4\nC,1,same,5\n');
    expect(loaded(run, ['Name', 'Active__c', 'Short__c', 'Price__c'])).to.deep.equal([
      ['A', true, 'n12', 0],
      ['B', false, null, 4],
      ['C', true, 'same', 5],
    ]);
  });

  it('gives its value once for a pattern that takes the whole cell', async () => {
    const run = await mapped('Item__c,Name,/(.*)/,new $1\n', 'Name\nA\n');
    expect(loaded(run, ['Name'])).to.deep.equal([['new A']]);
  });

  it("maps a parent's key in its children too", async () => {
    const makers = entry('SELECT Name FROM Maker__c', { externalId: 'Name', useValuesMapping: true });
    const run = await load([makers, entry('SELECT Name, Maker__c FROM Item__c')], {
      'ValueMapping.csv': `${header}Maker__c,Name,Acme,Acme Ltd\n`,
      'Maker__c.csv': 'Name\nAcme\n',
      'Item__c.csv': 'Name,Maker__r.Name\nA,Acme\n',
    });
    expect(loaded(run, ['Maker__r.Name'])).to.deep.equal([['Acme Ltd']]);
  });

  const problems = {
    JavaScript: ['Item__c,Name,A,eval(process.exit())', 'ValueMapping.csv, line 2: eval'],
    'a broken pattern': ['Item__c,Name,/(/,x', 'line 2: RawValue is not a regular expression'],
    'two results for one value': ['Item__c,Name,A,x\nItem__c,Name,A,y', 'line 3: "A" is already mapped'],
    'a pattern that never ends': ['Item__c,Name,/^(a+)+$/,x', 'ran for more than 5 seconds'],
  };
  for (const [problem, [rules, text]] of Object.entries(problems))
    it(`is refused for ${problem}`, async () => expectRefusal(await mapped(rules, `Name\n${'a'.repeat(60)}!\n`), text));
});

describe('text longer than its field', () => {
  it('is cut where the plan allows, and never within an emoji', async () => {
    const run = await load(
      { objects: [entry(ITEMS)], allowFieldTruncation: true },
      { 'Item__c.csv': 'Name,Short__c\nA,abcdefg\nB,abcd😀\n' },
    );
    expect(loaded(run, ['Short__c']).flat()).to.deep.equal(['abcde', 'abcd']);
  });
});

describe('files that are shared', () => {
  it('give each set only its own rows', async () => {
    const objectSets = [[entry('SELECT Name FROM Item__c')], [entry('SELECT Name, Short__c FROM Item__c')]];
    const run = await load({ objectSets }, { 'Item__c.csv': 'Name,Short__c,_sets\nA,a,1\nB,b,2\nC,c,12\n' });
    expect(loaded(run, ['Name', 'Short__c'])).to.deep.equal([
      ['A', null],
      ['B', 'b'],
    ]);
  });

  it('tell a user from a queue of the same name in UserAndGroup.csv', async () => {
    const org = await startOrg({ schema, users: [{ LastName: 'Support', Username: 'support@example.com' }] });
    const queue = org.addQueue('Support', ['Item__c']);
    const [user] = org.query("SELECT Id FROM User WHERE LastName = 'Support'");
    const files = {
      'UserAndGroup.csv': 'Id,Name\n005000000000077,Support\n00G000000000077,Support\n',
      'Item__c.csv': 'Name,OwnerId\nA,005000000000077\nB,00G000000000077\n',
    };
    const run = await load([entry('SELECT Name, OwnerId FROM Item__c')], files, org);
    expect(loaded(run, ['OwnerId']).flat()).to.deep.equal([user.Id, queue]);
  });
});

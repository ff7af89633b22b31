import { expect } from 'chai';
import { startOrg } from '../support/index.ts';
import { entry, expectRefusal, ITEMS, load, loaded, schema } from './support.ts';

const items = (csv, settings = {}, org = undefined) =>
  load({ objects: [entry(ITEMS)], ...settings }, { 'Item__c.csv': csv }, org);

describe('a file that went through Excel or Windows', () => {
  const fields = ['Name', 'Price__c', 'Made__c', 'Active__c', 'Notes__c'];
  const expected = [
    ['Café', 1234.5, '2024-02-01', true, 'one\ntwo'],
    ['Zinc', -7.25, '2024-03-25', false, null],
  ];
  const header = fields.join();
  const clean = `${header}\nCafé,1234.5,2024-02-01,true,"one\ntwo"\nZinc,-7.25,2024-03-25,false,\n`;
  const dated = (first, second) => clean.replace('2024-02-01', first).replace('2024-03-25', second);
  const savings = {
    'no change': [clean],
    'a byte order mark and CRLF': [`\uFEFF${clean.replaceAll('\n', '\r\n')}`],
    'mixed line endings and none at the end': [clean.replace('two"\n', 'two"\r\n').trimEnd()],
    'a header in capitals with spaces': [clean.replace(header, fields.map((name) => ` ${name.toUpperCase()} `).join())],
    'blank rows': [`\n${clean.replace('Zinc', ',,,,\n  \n\nZinc')},,,,\n`],
    'a title': [`Item report,,,,\nExported,today,,,\n,,,,\n${clean}`],
    'a row of group names that holds the name of a field': [`Name,Details,,,\n${clean}`],
    'the header again': [clean.replace('Zinc', `${header}\nZinc`)],
    'the header again in capitals': [clean.replace('Zinc', `${header.toUpperCase()}\nZinc`)],
    'an empty last column': [`${header},\nCafé,1234.5,2024-02-01,true,"one\ntwo",\nZinc,-7.25,2024-03-25,false,,\n`],
    'semicolons and decimal commas': [
      `sep=;\r\n${fields.join(';')}\r\nCafé;1.234,50 €;01.02.2024;WAHR;"one\ntwo"\r\nZinc;-7,25;25.03.2024;FALSCH;\r\n`,
    ],
    'tabs in UTF-16': [Buffer.from(`\uFEFF${clean.replaceAll(',', '\t')}`, 'utf16le'), { csvFileEncoding: 'utf16le' }],
    'Windows-1252': [Buffer.from(clean, 'latin1'), { csvFileEncoding: 'windows-1252' }],
    'accounting formats': [clean.replace('1234.5', '"$1,234.50"').replace('-7.25', '(7.25)').replace('true', 'TRUE')],
    'the day first, as a later row shows': [dated('01/02/2024 0:00', '25/03/2024 0:00')],
    'the month first, as a later row shows': [dated('2/1/2024', '3/25/2024')],
    'the names of months': [dated('1-Feb-2024', '"March 25, 2024"')],
    '#N/A for no value': [clean.replace('false,', 'false,#N/A')],
  };
  for (const [how, [csv, settings]] of Object.entries(savings))
    it(`loads the same rows with ${how}`, async () => {
      expect(loaded(await items(csv, settings), fields)).to.deep.equal(expected);
    });

  it('takes the order of day and month from the plan', async () => {
    const read = async (csvUseEuropeanDateFormat) =>
      loaded(await items('Name,Made__c\nA,01/02/2024\n', { csvUseEuropeanDateFormat }), ['Made__c']);
    expect([await read(true), await read('false')]).to.deep.equal([[['2024-02-01']], [['2024-01-02']]]);
  });

  it('lets a later row say what 1.234 means between semicolons', async () => {
    expect(loaded(await items('Name;Weight__c\nA;1.234\nB;2,5\nC;1,234\n'), ['Weight__c']).flat()).to.deep.equal([
      1234, 2.5, 1.234,
    ]);
    expect(loaded(await items('Name;Weight__c\nA;1.234\nB;2.5\n'), ['Weight__c']).flat()).to.deep.equal([1.234, 2.5]);
  });

  it('reads times, zones, percentages and long numbers exactly', async () => {
    const csv = `Name,Seen__c,Opens__c,Share__c,Serial__c
A,2024-01-31T23:30:00-02:00,8:05 PM,12.5%,123456789012345678
B,1/31/2024 12:15 AM,00:00:01.5,1.5E1,1.0E7`;
    expect(loaded(await items(csv), ['Seen__c', 'Opens__c', 'Share__c', 'Serial__c'])).to.deep.equal([
      ['2024-02-01T01:30:00.000+0000', '20:05:00.000Z', 12.5, '123456789012345678'],
      ['2024-01-31T00:15:00.000+0000', '00:00:01.500Z', 15, 10_000_000],
    ]);
  });

  it('keeps the words that SFDMU reads as null', async () => {
    const run = await items("Name,Notes__c\nA,Null\nB,undefined\nC,#n/a\nD,'#N/A\nE,'tis\nF,'=1+1\n");
    expect(loaded(run, ['Notes__c']).flat()).to.deep.equal(['Null', 'undefined', '#n/a', '#N/A', "'tis", '=1+1']);
  });

  it('reads a quote within a bare cell, and quoted quotes wherever a long file is split', async () => {
    const notes = Array.from({ length: 300 }, (_, index) => `"${index}"\n${'é'.repeat(1000 + index)}`);
    const rows = notes.map((text, index) => `B${100 + index},"${text.replaceAll('"', '""')}"\n`);
    const run = await items(`Name,Notes__c\nA,a 5" disk\n${rows.join('')}`);
    expect(loaded(run, ['Notes__c']).flat()).to.deep.equal(['a 5" disk', ...notes]);
  });

  it('reads a cell of 15 MB, and counts the lines after it', async () => {
    const cell = `${'x'.repeat(1023)}\r\n`.repeat(15_000);
    const run = await load([entry('SELECT Name FROM Item__c')], {
      'Item__c.csv': `Name,Notes__c\r\nA,"${cell}"\r\nB\r\n`,
    });
    expectRefusal(run, 'line 15003: the row has 1 cell');
  });

  it('does not take a line within a cell for the header', async () => {
    const notes = 'Columns:\nName,Code__c,Price__c\nend';
    expect(loaded(await items(`Name,Notes__c\nA,"${notes}"\n`), ['Notes__c'])).to.deep.equal([[notes]]);
  });

  it('reads the characters that Windows-1252 adds to Latin-1', async () => {
    const run = await items(Buffer.from('Name\n\x80 \x92\n', 'latin1'), { csvFileEncoding: 'latin1' });
    expect(loaded(run, ['Name'])).to.deep.equal([['€ ’']]);
  });

  it('links rows by 15-character ids and by ids in one letter case', async () => {
    const run = await load([entry('SELECT Name FROM Maker__c'), entry('SELECT Name, Maker__c FROM Item__c')], {
      'maker__c.CSV': 'Id,Name\na005g00000AbCdEAAV,Upper\na005g00000abcdeAAA,Lower\n',
      'Item__c.csv': 'Name,Maker__c\nA,a005g00000AbCdE\nB,a005g00000abcdeaav\nC,A005G00000ABCDEAAA\n',
    });
    expect(loaded(run, ['Maker__r.Name']).flat()).to.deep.equal(['Upper', 'Upper', 'Lower']);
  });

  it('passes over bad cells in columns that are not written', async () => {
    const run = await load([entry('SELECT Name, CreatedDate FROM Item__c')], {
      'Item__c.csv': 'Name,CreatedDate,Made__c,Notes__c,Notes__c\nA,01/02/2021 8:22,soon,[object Object],other\n',
    });
    expect(loaded(run, ['Name', 'Made__c', 'Notes__c'])).to.deep.equal([['A', null, null]]);
  });

  it('takes no real accent for a garbled one', async () => {
    const names = ['Ärger ß“', 'SÃO PAULO “IRMÃ”', 'Île Åland', '«\u00A0été\u00A0»', 'Москва 東京 😀 £5'];
    expect(loaded(await items(`Name\n${names.join('\n')}\n`), ['Name']).flat()).to.have.members(names);
  });

  it('keeps text that looks damaged behind an apostrophe, or with a warning when the escape is off', async () => {
    expect(loaded(await items("Name\n'CafÃ©\n"), ['Name'])).to.deep.equal([['CafÃ©']]);
    for (const text of ['CafÃ©', '1.23E+17']) {
      const { org, warnings } = await items(`Name\n${text}\n`, { csvEscapeFormulas: false });
      expect(org.rows('Item__c')[0].Name).to.equal(text);
      expect(warnings.join()).to.include('Item__c.csv, line 2, column Name: the text looks garbled or rounded');
    }
  });

  it('clears a field for an empty cell, unless csvInsertNulls is off', async () => {
    for (const [csvInsertNulls, kept] of [
      [true, null],
      [false, 'old'],
    ]) {
      const org = await startOrg({ schema });
      org.insert('Item__c', { Name: 'A', Code__c: 'old', Short__c: 'old', Notes__c: 'old' });
      const plan = { objects: [entry(ITEMS, { operation: 'Upsert', externalId: 'Name' })], csvInsertNulls };
      const run = await load(plan, { 'Item__c.csv': 'Name,Code__c,Short__c,Notes__c\nA ,, ,#N/A\n' }, org);
      expect(loaded(run, ['Code__c', 'Short__c', 'Notes__c'])).to.deep.equal([[kept, kept, null]]);
    }
  });
});

describe('a file with no certain meaning', () => {
  const problems = {
    'a day that may be a month': [
      'Name,Made__c\nA,01/01/2024\nB,01/02/2024\n',
      'line 3, column Made__c: the file does not show whether the day',
    ],
    'both orders of day and month': [
      'Name,Made__c\nA,25/01/2024\nB,01/25/2024\nC,01/02/2024\n',
      'line 4, column Made__c',
    ],
    "a date against the plan's order": [
      'Name,Made__c\nA,01/25/2024\n',
      'other way round',
      { csvUseEuropeanDateFormat: true },
    ],
    'a two-digit year': ['Name,Made__c\nA,25/01/24\n', 'four-digit year'],
    'a day that does not exist': ['Name,Made__c\nA,2023-02-29\n', '"2023-02-29" is not a date'],
    'a comma that may be a decimal mark': [
      'Name,Weight__c\nA,"1,234"\n',
      'line 2, column Weight__c: the file does not show whether the point',
    ],
    'a point that may separate thousands': ['Name;Weight__c\nA;1.234\n', '"1.234" is in doubt'],
    'a decimal comma after such a point': ['Name,Weight__c\nA,1.234\nB,"2,5"\n', 'line 3, column Weight__c'],
    'a number that Excel rounded': ['Name,Serial__c\nA,1.23E+17\n', '"1.23E+17" is not the real value'],
    'a code that Excel rounded': [
      'Name;Code__c\nA;1,23457E+11\n',
      'column Code__c: "1,23457E+11" is not the real value',
    ],
    'a number that Excel shortened to fit': ['Name,Serial__c\nA,1.23E+08\n', '"1.23E+08" is not the real value'],
    'a phone number that Excel shortened': ['Name,Code__c\nA,4.15555E+09\n', 'is not the real value'],
    'a code that another program rounded': ['Name,Code__c\nA,1.23457e+017\n', 'is not the real value'],
    "such a point with the plan's own delimiter, saved on Windows": [
      'Name;Weight__c\r\nA;1.234\r\n',
      '"1.234" is in doubt',
      { csvFileDelimiter: 'semicolon' },
    ],
    ...Object.fromEntries(
      ['Café', 'Wałęsa', 'Москва', '東京', 'it’s', '£5'].map((text) => [
        `${text}, garbled before it was saved`,
        [`Name\nA\n${new TextDecoder('windows-1252').decode(Buffer.from(text))}\n`, 'has garbled characters'],
      ]),
    ),
    'text that Excel took for a formula': ['Name,Notes__c\nA,#NAME?\n', '"#NAME?" is not the real value'],
    '[object Object]': ['Name,Notes__c\nA,[object Object]\n', 'line 2, column Notes__c'],
    'a word for a checkbox': ['Name,Active__c\nA,maybe\n', 'neither true nor false'],
    'a short row after a cell of two lines': ['Name,Notes__c\r\nA,"x\r\ny"\r\nB\r\n', 'line 4: the row has 1 cell,'],
    'a long row': ['Name,Notes__c\nSmith, Jones,\n', 'line 2: the row has 3 cells'],
    'a value under no name': ['Name,Notes__c,\nA,x,\nSmith, Jones,x\n', 'line 3: the row has 3 cells'],
    'a quote that is not closed': ['Name,Notes__c\nA,x\nB,"open\nC,"y"\n', 'line 3: the row has a double quote'],
    'a quote that the file ends in': ['Name,Notes__c\nA,"cut sho', 'line 2: the row has a double quote'],
    'a space before a quote': ['Name,Notes__c\nA, "x"\n', 'line 2: the row has a double quote'],
    'one column twice': ['Name,Short__c,SHORT__C\nA,x,x\nB,x,y\n', 'line 3: the header has SHORT__C twice'],
    'a total': ['Name,Price__c\nA,1\nB,2\nTotal,3\n', "line 4: the last row looks like a spreadsheet's total"],
    'no header': ['A,1\nName,2\n', 'does not begin with a header'],
    'accents in another encoding': [Buffer.from('Name\nA\nCafé\n', 'latin1'), 'line 3: the file is not utf-8 text'],
    'UTF-8 against the plan': ['Name\nCafé\n', 'has garbled characters', { csvFileEncoding: 'latin1' }],
    'too many columns': [`Name${',x'.repeat(2000)}\n`, 'more than 2000 columns'],
    'a row without end': [`Name\nA\n"${'x'.repeat(17 * 2 ** 20)}`, 'line 3: the row is larger than 16 MB'],
  };
  for (const [problem, [csv, text, settings]] of Object.entries(problems))
    it(`is refused for ${problem}`, async () => expectRefusal(await items(csv, settings), 'Item__c.csv', text));

  it('is refused if it cannot be read', async () => {
    expectRefusal(await load([entry(ITEMS)], { 'Item__c.csv/inner': '' }), 'Item__c.csv cannot be read (EISDIR)');
  });

  it('has its first problems listed and the rest counted, with those of other files', async () => {
    const run = await load([entry('SELECT Name FROM Maker__c'), entry(ITEMS)], {
      'Maker__c.csv': 'Name\n"open\n',
      'Item__c.csv': `Name,Price__c\n${'A,much\n'.repeat(40_000)}`,
    });
    expectRefusal(run, 'Maker__c.csv, line 2', 'Item__c.csv, line 6', 'has 39,995 more such problems');
  });
});

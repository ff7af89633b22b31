import { expect } from 'chai';
import * as fc from 'fast-check';
import { escapeCell, unescapeCell } from '../../src/csv/cells.ts';
import { quote } from '../../src/org/soql.ts';
import { parseQuery } from '../../src/plan/soql.ts';
import { startOrg, subset, workspace } from '../support/index.ts';
import { entry, schema } from './support.ts';

const PIECES = [
  ...`'"\\,;|=+-@%_$#()<& \t\naZ1é😀`,
  ...[
    '\r\n',
    '\r',
    '#N/A',
    'null',
    '1.23E+17',
    '[object Object]',
    'Ã©',
    '\uFFFD',
    "' OR Name != '",
    ' LIMIT 1',
    'Name',
    '\uFEFFx',
  ],
];
const oddText = (pieces = PIECES) =>
  fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 4 }).map((parts) => parts.join(''));

/** What an org can hold: it trims what it saves. */
const saved = (pieces) => oddText(pieces).filter((text) => text === text.trim());
const oneLine = saved(PIECES.filter((piece) => !/[\r\n\t]/.test(piece)));

const number = fc
  .tuple(fc.integer({ min: -999_999, max: 999_999 }), fc.constantFrom(1, 10, 1000))
  .map(([n, scale]) => n / scale);
const moment = fc.date({ min: new Date('1900-01-01'), max: new Date('2100-01-01'), noInvalidDate: true });
const optional = (arbitrary) => fc.option(arbitrary, { freq: 4 });
const item = fc.record(
  {
    Notes__c: optional(saved(PIECES)),
    Weight__c: optional(number),
    Serial__c: optional(fc.bigInt(10n ** 17n, 10n ** 18n - 1n).map(String)),
    Made__c: optional(moment.map((date) => date.toISOString().slice(0, 10))),
    Seen__c: optional(moment.map((date) => `${date.toISOString().slice(0, 19)}.000+0000`)),
    Active__c: fc.boolean(),
  },
  { noNullPrototype: true },
);
const keys = fc.uniqueArray(oneLine, { minLength: 25, maxLength: 25, selector: (key) => key.toLowerCase() });
const settings = fc.record({
  excludeIdsFromCSVFiles: fc.boolean(),
  csvFileDelimiter: fc.constantFrom('comma', 'semicolon', 'tab'),
  csvFileEncoding: fc.constantFrom('utf8', 'utf16le'),
  csvAlwaysQuoted: fc.boolean(),
  csvWriteUpperCaseHeaders: fc.boolean(),
});

describe('odd text', () => {
  it('comes back from the apostrophe escape, which leaves no formula', () => {
    const property = fc.property(oddText(), (text) => {
      expect(unescapeCell(escapeCell(text))).to.equal(text);
      expect(escapeCell(text)).to.not.match(/^(#N\/A$|[=@\t\r]|[+-].*[a-z])/is);
    });
    fc.assert(property, { seed: 1, numRuns: 5000 });
  });

  it("stays within its quotes in a plan's query", () => {
    const property = fc.property(oddText(), (text) => {
      const where = `Name = ${quote(text)} OR Name = 'x'`;
      expect(parseQuery(`SELECT Id FROM Account WHERE ${where} LIMIT 5`).query).to.include({ where, limit: 5 });
    });
    fc.assert(property, { seed: 2, numRuns: 500 });
  });

  it('survives org to CSV to org as values and as keys, and matches on a second run', async () => {
    const fields = 'Name, Notes__c, Weight__c, Serial__c, Made__c, Seen__c, Active__c';
    const objects = [
      entry('SELECT Name, Code__c FROM Maker__c', { operation: 'Upsert', externalId: 'Code__c' }),
      entry(`SELECT ${fields}, Maker__c FROM Item__c`, { operation: 'Upsert', externalId: 'Name' }),
    ];
    const contents = (org) =>
      org
        .query(`SELECT ${fields}, Maker__r.Code__c FROM Item__c`)
        .map((row) => JSON.stringify(row))
        .sort();
    const items = fc.array(item, { minLength: 25, maxLength: 25 });
    const property = fc.asyncProperty(keys, items, settings, async (codes, rows, csv) => {
      const [source, target] = [await startOrg({ schema }), await startOrg({ schema })];
      const makers = source.insert(
        'Maker__c',
        codes.map((Code__c) => ({ Name: 'Maker', Code__c })),
      );
      source.insert(
        'Item__c',
        rows.map((row, index) => ({ ...row, Name: codes[index], Maker__c: makers.at(-index) })),
      );
      const { dir } = workspace({ objects, ...csv });
      const run = async (command, org, ...flags) => {
        const { error, status } = await subset(command, ['-o', org.username, '-d', dir, ...flags]);
        expect([status, error?.message]).to.deep.equal([0, undefined]);
      };
      await run('export', source);
      await run('import', target);
      expect(contents(target)).to.deep.equal(contents(source));
      // With the id map forgotten, only a query for each key can find its row.
      const { writes } = target;
      await run('import', target, '--restart');
      expect(target.writes).to.equal(writes);
    });
    await fc.assert(property, { seed: 3, numRuns: 12, endOnFailure: true });
  });
});

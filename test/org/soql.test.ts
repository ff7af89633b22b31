import { expect } from 'chai';
import { startOrg } from '../support/index.ts';
import { queryPath, send } from '../support/rest.ts';

const schema = {
  Account: {
    fields: {
      Big__c: { type: 'double', precision: 18, scale: 0 },
      Tags__c: { type: 'multipicklist', values: ['a', 'b', 'c'] },
      Code__c: { type: 'string', unique: true, caseSensitive: true },
      Secret__c: { type: 'string', hidden: true },
      One__c: 'textarea',
      Two__c: 'textarea',
    },
  },
};

describe('local org: SOQL', () => {
  let org;
  const names = (tail: string) => org.query(`SELECT Name FROM Account ${tail}`).map((row) => row.Name);

  before(async () => {
    org = await startOrg({ schema });
    const ParentId = org.insert('Account', {
      Name: 'Élan',
      Big__c: '123456789012345678',
      Tags__c: 'a;b',
      Code__c: 'x',
    });
    org.insert('Account', { Name: "O'Neil 100%", ParentId, Big__c: 9, Tags__c: 'b', Code__c: 'X', Industry: 'Energy' });
    org.seed('Account', { Name: 'old', CreatedDate: '2001-02-03T04:05:06Z' });
    org.insert('Task', { WhatId: ParentId, WhoId: org.insert('Contact', { LastName: 'Berg', AccountId: ParentId }) });
  });

  const matches = {
    "Name = 'éLAN'": ['Élan'],
    "Name IN ('OLD', 'o\\'neil 100%')": ['old', "O'Neil 100%"],
    "Name LIKE '%0\\%'": ["O'Neil 100%"],
    "Code__c = 'x'": ['Élan'],
    "Industry != 'Energy'": ['Élan', 'old'],
    "NOT Industry LIKE 'E%'": ['Élan', 'old'],
    'Big__c > 10': ['Élan'],
    'Big__c = 123456789012345679': [],
    "Tags__c INCLUDES ('a;b', 'c')": ['Élan'],
    "Tags__c EXCLUDES ('a')": ["O'Neil 100%", 'old'],
    'CreatedDate < LAST_N_DAYS:30': ['old'],
    'CreatedDate = 2001-02-03T05:05:06+01:00': ['old'],
    "Parent.Name = 'élan'": ["O'Neil 100%"],
    'Id NOT IN (SELECT AccountId FROM Contact)': ["O'Neil 100%", 'old'],
  };
  for (const [where, expected] of Object.entries(matches))
    it(`filters by ${where}`, () => expect(names(`WHERE ${where}`)).to.have.members(expected));

  const contacts = 'Id IN (SELECT AccountId FROM Contact)';
  const refusals = {
    "SELECT Id FROM Account WHERE Big__c = '9'": 'should not be enclosed in quotes',
    'SELECT Id FROM Account WHERE Name = 9': 'should be enclosed in quotes',
    'SELECT Id FROM Account WHERE CreatedDate > 2001-01-01': 'must be of type dateTime',
    "SELECT Id FROM Account WHERE Id = 'nope'": 'invalid ID field',
    "SELECT Id FROM Account WHERE Description = 'x'": 'can not be filtered',
    "SELECT Id FROM Account WHERE Name = 'a\\q'": 'Illegal character sequence',
    "SELECT Id FROM Account WHERE Name = 'a' AND Name = 'b' OR Name = 'c'": 'unexpected token',
    'SELECT Name, name FROM Account': 'duplicate field selected',
    'SELECT Secret__c FROM Account': 'No such column',
    'SELECT What.Industry FROM Task': "on entity 'Name'",
    'SELECT Parent.Parent.Parent.Parent.Parent.Parent.Name FROM Account': '5 levels',
    'SELECT Id FROM Account OFFSET 2001': 'Maximum SOQL offset',
    'SELECT Name, COUNT(Id) FROM Account': 'must be grouped',
    [`SELECT Id FROM Account WHERE ${contacts} OR Name = 'a'`]: "'OR' operator",
    [`SELECT Id FROM Account WHERE ${contacts} AND ${contacts} AND ${contacts}`]: 'Maximum 2',
    'SELECT Id FROM Account WHERE Id IN (SELECT ParentId FROM Account)': 'same object type',
    'SELECT Id FROM Account WHERE Id IN (SELECT WhatId FROM Task)': 'not supported for semi join',
    [`SELECT Id FROM Case WHERE AccountId IN (SELECT Id FROM Account WHERE ${contacts})`]: 'Nesting',
  };
  for (const [soql, message] of Object.entries(refusals))
    it(`refuses ${soql}`, () => expect(() => org.query(soql)).to.throw(message));

  it('sorts numbers as numbers, with nulls first unless told', () => {
    expect(names('ORDER BY Big__c DESC')).to.eql(['old', 'Élan', "O'Neil 100%"]);
    expect(names('ORDER BY Big__c NULLS LAST LIMIT 2 OFFSET 1')).to.eql(['Élan', 'old']);
  });

  it('reads polymorphic parents, children and aggregates', () => {
    expect(org.query('SELECT What.Type, Who.Name FROM Task')).to.eql([
      { What: { Type: 'Account' }, Who: { Name: 'Berg' } },
    ]);
    const children = org.query('SELECT Id, (SELECT LastName FROM Contacts) FROM Account ORDER BY Big__c');
    expect(children.map((row) => row.Contacts?.records)).to.eql([undefined, undefined, [{ LastName: 'Berg' }]]);
    expect(org.query('SELECT Industry, COUNT(Id) n FROM Account GROUP BY Industry HAVING COUNT(Id) > 1')).to.eql([
      { Industry: null, n: 2 },
    ]);
  });

  it('sends all 18 digits, in exponent form', async () => {
    expect((await send(org, 'GET', queryPath('SELECT Big__c FROM Account'))).text)
      .to.include(':1.23456789012345678E17')
      .and.include(':9.0');
  });

  it('pages in no fixed order, over the rows that matched at first', async () => {
    const big = await startOrg({ schema });
    const ids = big.seed(
      'Account',
      Array.from({ length: 2100 }, () => ({ Name: 'A' })),
    );
    const page = async (path: string, headers?) => (await send(big, 'GET', path, undefined, headers)).body;
    const first = await page(queryPath('SELECT Id FROM Account'));
    big.insert('Account', { Name: 'Late' });
    const seen = [...first.records, ...(await page(first.nextRecordsUrl)).records].map((row) => row.Id);
    expect(seen).not.to.eql(ids);
    expect(seen.sort()).to.eql(ids);
    expect(
      (await page(queryPath('SELECT Id FROM Account'), { 'Sforce-Query-Options': 'batchSize=300' })).records,
    ).to.have.length(300);
    expect((await page(queryPath('SELECT One__c, Two__c FROM Account'))).records).to.have.length(200);
  });

  it('takes 4,700 ids in a composite body, but not in a URL', async () => {
    const url = (count: number) =>
      `/services/data/v60.0/query?q=SELECT Id FROM Account WHERE Id IN (${Array(count).fill(`'${org.newId('Account')}'`)})`;
    const composite = async (count: number) =>
      (
        await send(org, 'POST', '/composite', {
          compositeRequest: [{ method: 'GET', url: url(count), referenceId: 'q' }],
        })
      ).body.compositeResponse[0].httpStatusCode;
    expect([await composite(4700), await composite(4800), (await send(org, 'GET', url(700))).status]).to.eql([
      200, 400, 414,
    ]);
  });
});

import { expect } from 'chai';
import { startOrg } from '../support/index.ts';
import { alterResponses, exportWith } from './samples.ts';

const plan = {
  objects: [
    { query: 'SELECT Name, Wide__c FROM Pointer__c', operation: 'Insert' },
    { query: 'SELECT all FROM Wide__c', operation: 'Insert' },
  ],
  subset: { criteria: [{ object: 'Pointer__c' }] },
};

/** Each wide row has a pointer, so the export fetches all of them by id. */
async function wideOrg(fieldCount: number, rowCount: number, limits = {}) {
  const names = Array.from({ length: fieldCount }, (_, index) => `A_rather_long_name_of_a_custom_field_${index}__c`);
  const schema = {
    Wide__c: { fields: Object.fromEntries(names.map((name) => [name, { type: 'string' }])) },
    Pointer__c: { fields: { Wide__c: { to: 'Wide__c' } } },
  };
  const org = await startOrg({ schema, limits });
  const rowOf = (row: number) => ({
    Name: String(row),
    ...Object.fromEntries(names.map((name, index) => [name, `${row}.${index}`])),
  });
  const ids = org.seed(
    'Wide__c',
    Array.from({ length: rowCount }, (_, row) => rowOf(row)),
  );
  org.seed(
    'Pointer__c',
    ids.map((Wide__c) => ({ Name: 'Pointer', Wide__c })),
  );
  const expectEveryCell = async () => {
    const { error, files } = await exportWith(org, plan);
    expect(error).to.equal(undefined);
    const rows = files.csv('Wide__c.csv');
    expect(rows.map(({ Id }) => Id)).to.have.members(ids);
    expect(rows.filter((row) => names.some((name, index) => row[name] !== `${row.Name}.${index}`))).to.deep.equal([]);
  };
  return { org, expectEveryCell };
}

const idsAskedFor = (soql: string) => soql.match(/'\w{18}'/g)?.length ?? 0;

describe('a wide object', () => {
  it('gives every field of 1,500 rows, although its 700 names alone overflow a URL', async () => {
    const { org, expectEveryCell } = await wideOrg(700, 1500);
    await expectEveryCell();
    expect(org.requests.filter(({ status }) => status >= 400)).to.deep.equal([]);
  });

  it('is asked for thousands of ids a query while it is narrow', async () => {
    const { org, expectEveryCell } = await wideOrg(2, 4000);
    await expectEveryCell();
    const lists = org.requests.flatMap(({ soql }) => soql).filter((text) => text.includes('FROM Wide__c'));
    expect(lists.map(idsAskedFor)).to.deep.equal([2000, 2000]);
  });

  it('is read in groups of columns when the query is too complicated', async () => {
    await (await wideOrg(100, 50, { queryComplexity: 30, queryPageRows: 20 })).expectEveryCell();
  });

  it('is read in smaller pieces from an org that takes only short statements', async () => {
    const { org, expectEveryCell } = await wideOrg(400, 30);
    await alterResponses(org, (answer, { body }) => {
      JSON.parse(body || '{}').compositeRequest?.forEach(({ url }, index) => {
        if (url.length > 16_000)
          Object.assign(answer.body.compositeResponse[index], { httpStatusCode: 414, body: null });
      });
    });
    await expectEveryCell();
  });

  it('is read in shorter lists of ids when the long ones time out', async () => {
    const { org, expectEveryCell } = await wideOrg(2, 400);
    org.fault({
      kind: 'query-timeout',
      when: ({ soql }) => soql.some((text) => idsAskedFor(text) > 120),
      times: Infinity,
    });
    await expectEveryCell();
  });
});

import { expect } from 'chai';
import { parse } from 'csv-parse/sync';
import { startOrg } from '../support/index.ts';
import { ASYNC, send } from '../support/rest.ts';

const CSV = { 'Content-Type': 'text/csv' };
const accounts = (length: number) => Array.from({ length }, (_, index) => ({ Name: `A${index}` }));
const rowsOf = (text: string) => parse(text, { columns: true });

describe('local org: Bulk 1.0', () => {
  async function run(org, job, batch: string, headers = {}) {
    const { body } = await send(
      org,
      'POST',
      `${ASYNC}/job`,
      { object: 'Account', contentType: 'CSV', ...job },
      headers,
    );
    const path = `${ASYNC}/job/${body.id}`;
    await send(org, 'POST', `${path}/batch`, batch, CSV);
    return {
      path,
      job: org.jobs.at(-1),
      get: async (rest: string) => (await send(org, 'GET', `${path}/${rest}`)).text,
    };
  }

  it('responds in row order, and reads an empty cell as "leave" and #N/A as "clear"', async () => {
    const org = await startOrg();
    const [a, b] = org.insert(
      'Account',
      accounts(2).map((row) => ({ ...row, Phone: '1' })),
    );
    const csv = `Id,Name,Phone\n${a},,\n${b},#N/A,\n${b.slice(0, 15)},B,#N/A\n`;
    const { job, get } = await run(org, { operation: 'update' }, csv);
    await org.jobsDone();
    const results = rowsOf(await get(`batch/${job.batches[0].id}/result`));
    expect(results.map((row) => row.Success)).to.eql(['true', 'false', 'true']);
    expect(results[1].Error).to.equal('REQUIRED_FIELD_MISSING:Required fields are missing: [Name]:Name --');
    expect(org.rows('Account').map((row) => row.Phone)).to.eql(['1', null]);
    expect(await get(`batch/${job.batches[0].id}/request`)).to.equal(csv);
    expect(org.requests[1]).to.include({ isWrite: true, operation: 'update', object: 'Account', rowsWritten: 2 });
  });

  it('fails a batch with an unknown column, and refuses one for a closed job', async () => {
    const org = await startOrg();
    const { path, get } = await run(org, { operation: 'insert' }, 'Name,Old\nA,1\n');
    await org.jobsDone();
    expect(await get('batch')).to.include('InvalidBatch : Field name not found : Old');
    await send(org, 'POST', path, { state: 'Closed' });
    expect((await send(org, 'POST', `${path}/batch`, 'Name\nA\n', CSV)).text).to.include('InvalidJobState');
    expect(org.count('Account')).to.equal(0);
  });

  it('splits a query by PK chunking, leaving the first batch NotProcessed', async () => {
    const org = await startOrg();
    org.insert('Account', accounts(25));
    const { job, get } = await run(
      org,
      { operation: 'query' },
      "SELECT Name FROM Account WHERE Name != 'A3' OR Name = null",
      { 'Sforce-Enable-PKChunking': 'chunkSize=10' },
    );
    await org.jobsDone();
    expect(job.batches.map((batch) => [batch.state, batch.processed])).to.eql([
      ['NotProcessed', 0],
      ['Completed', 9],
      ['Completed', 10],
      ['Completed', 5],
    ]);
    const result = `batch/${job.batches[3].id}/result`;
    const [, id] = /<result>(\w+)/.exec(await get(result));
    expect(rowsOf(await get(`${result}/${id}`)).map((row) => row.Name)).to.have.members([
      'A20',
      'A21',
      'A22',
      'A23',
      'A24',
    ]);
  });

  it('holds a batch, and keeps the rows that a failed one committed', async () => {
    const org = await startOrg();
    const hold = org.holdJobs();
    org.failBatch({ afterRows: 1 });
    const { job, get } = await run(org, { operation: 'insert' }, 'Name\nA\nB\n');
    expect(await get('batch')).to.include('<state>InProgress</state>');
    await hold.release();
    expect(job.batches[0]).to.include({ state: 'Failed', processed: 1 });
    expect(org.count('Account')).to.equal(1);
  });

  it('needs a permission for hardDelete, and responds to an expired session with 400', async () => {
    const org = await startOrg();
    const create = () =>
      send(org, 'POST', `${ASYNC}/job`, { operation: 'hardDelete', object: 'Account', contentType: 'CSV' });
    expect((await create()).body.exceptionCode).to.equal('FeatureNotEnabled');
    org.session.expire();
    expect(await create()).to.deep.nested.include({ status: 400, 'body.exceptionCode': 'InvalidSessionId' });
  });
});

describe('local org: Bulk 2.0', () => {
  async function ingest(org, csv: string) {
    const path = `/jobs/ingest/${(await send(org, 'POST', '/jobs/ingest', { object: 'Account', operation: 'insert' })).body.id}`;
    await send(org, 'PUT', `${path}/batches`, csv, CSV);
    expect(org.count('Account')).to.equal(0);
    await send(org, 'PATCH', path, { state: 'UploadComplete' });
    await org.jobsDone();
    return path;
  }

  it('shuffles ingest results and rewrites their numbers', async () => {
    const org = await startOrg();
    const names = accounts(20).map((row) => row.Name);
    const path = await ingest(org, `Name,AnnualRevenue\n${names.map((name) => `${name},912260031\n`).join('')},5\n`);
    const saved = rowsOf((await send(org, 'GET', `${path}/successfulResults`)).text);
    expect(saved.map((row) => row.Name))
      .to.have.members(names)
      .but.not.eql(names);
    expect(saved[0].AnnualRevenue).to.equal('9.12260031E8');
    expect((await send(org, 'GET', path)).body).to.include({ state: 'JobComplete', numberRecordsFailed: 1 });
  });

  it('fails a job whose line endings are not the declared ones', async () => {
    const org = await startOrg();
    expect((await send(org, 'GET', await ingest(org, 'Name\r\nA\r\n'))).body.errorMessage).to.include('LineEnding');
  });

  it('serves a snapshot by locators and by result pages', async () => {
    const org = await startOrg({ limits: { bulkPageRows: 2 } });
    const ids = org.insert('Account', accounts(11));
    const path = `/jobs/query/${(await send(org, 'POST', '/jobs/query', { operation: 'query', query: 'SELECT Id, Owner.Alias FROM Account' })).body.id}`;
    await org.jobsDone();
    org.delete(ids);
    const first = await send(org, 'GET', `${path}/results?maxRecords=8`);
    const last = await send(org, 'GET', `${path}/results?maxRecords=8&locator=${first.headers.get('sforce-locator')}`);
    expect(last.headers.get('sforce-locator')).to.equal('null');
    expect([...rowsOf(first.text), ...rowsOf(last.text)]).to.have.deep.members(
      ids.map((Id) => ({ Id, 'Owner.Alias': 'admin' })),
    );
    const { body } = await send(org, 'GET', `${path}/resultPages`);
    expect(body.resultPages).to.have.length(5);
    expect((await send(org, 'GET', body.nextRecordsUrl)).body).to.include({ done: true });
    expect((await send(org, 'GET', `/services/data/v60.0${path}/results`)).status).to.equal(409);
  });

  for (const query of [
    'SELECT BillingAddress FROM Account',
    'SELECT COUNT(Id) FROM Account',
    'SELECT Id, (SELECT Id FROM Contacts) FROM Account',
    'SELECT Body FROM Attachment',
  ])
    it(`refuses ${query}`, async () => {
      expect((await send(await startOrg(), 'POST', '/jobs/query', { operation: 'query', query })).status).to.equal(400);
    });
});

import { chmodSync, statSync } from 'node:fs';
import { expect } from 'chai';
import { spawnSubset, subset, workspace } from '../support/index.ts';
import { alterResponses, orgWithItems } from './samples.ts';

const QUERY = 'SELECT Id, Name FROM Item__c';
const inPages = { limits: { bulkPageRows: 10, bulkFileRows: 6 } };

/** Makes jobs as another client would. */
async function send(org, method: string, path: string, body: unknown, headers = {}) {
  const response = await fetch(`${org.url}/services/${path}`, {
    method,
    body: typeof body === 'string' ? body : JSON.stringify(body),
    headers: {
      authorization: `Bearer ${org.accessToken}`,
      'x-sfdc-session': org.accessToken,
      'content-type': 'application/json',
      ...headers,
    },
  });
  const text = await response.text();
  expect(response.ok, text).to.equal(true);
  return org.jobs.at(-1).id;
}

async function job1(org, operation: string, batches: unknown[], { contentType = 'CSV', headers = {} } = {}) {
  const id = await send(org, 'POST', 'async/62.0/job', { operation, object: 'Item__c', contentType }, headers);
  const type = contentType === 'CSV' ? 'text/csv' : 'application/json';
  for (const batch of batches) await send(org, 'POST', `async/62.0/job/${id}/batch`, batch, { 'content-type': type });
  return id;
}

const chunked = (org) => job1(org, 'query', [QUERY], { headers: { 'sforce-enable-pkchunking': 'chunkSize=10' } });
const query2 = (org, version = '62.0', more = {}) =>
  send(org, 'POST', `data/v${version}/jobs/query`, { operation: 'query', query: QUERY, ...more });

async function ingest2(org, csv: string) {
  const id = await send(org, 'POST', 'data/v62.0/jobs/ingest', { operation: 'insert', object: 'Item__c' });
  await send(org, 'PUT', `data/v62.0/jobs/ingest/${id}/batches`, csv, { 'content-type': 'text/csv' });
  return send(org, 'PATCH', `data/v62.0/jobs/ingest/${id}`, { state: 'UploadComplete' });
}

const results = (org, jobId: string, ...args) => subset('results', '-o', org.username, '-i', jobId, ...args);
const itemsOf = (org) => org.rows('Item__c').map(({ Id, Name }) => ({ Id, Name }));

describe('results of a query', () => {
  const JOBS = {
    'PK chunking': chunked,
    'Bulk 2.0': query2,
    'Bulk 2.0 of an API version without page lists': (org) => query2(org, '57.0'),
    'Bulk 2.0 with pipes and CRLF': (org) => query2(org, '62.0', { columnDelimiter: 'PIPE', lineEnding: 'CRLF' }),
  };

  for (const [name, start] of Object.entries(JOBS)) {
    it(`come whole from ${name}`, async () => {
      const org = await orgWithItems(75, inPages);
      const jobId = await start(org);
      const { status, result } = await results(org, jobId);
      expect(status).to.equal(0);
      expect(result).to.deep.include({
        jobId,
        success: true,
        isLastBatch: true,
        unprocessedBatches: 0,
        unprocessedBatchIds: [],
        cursor: null,
      });
      expect(result.records).to.have.deep.members(itemsOf(org));
    });

    it(`come in subsets from ${name}, each row once`, async () => {
      const org = await orgWithItems(75, inPages);
      const jobId = await start(org);
      const subsets = [];
      do {
        const cursor = subsets.length ? ['--cursor', subsets.at(-1).cursor] : [];
        subsets.push((await results(org, jobId, '--subset-size', 3, cursor)).result);
      } while (!subsets.at(-1).isLastBatch);
      expect(subsets.map(({ records }) => records.length)).to.deep.equal([30, 30, 15]);
      expect(subsets.map(({ unprocessedBatches }) => unprocessedBatches)).to.deep.equal(
        name.includes('without') ? [1, 1, 0] : [5, 2, 0],
      );
      for (const { unprocessedBatches, unprocessedBatchIds } of subsets)
        expect(unprocessedBatchIds).to.have.length(unprocessedBatches);
      expect(subsets.flatMap(({ records }) => records)).to.have.deep.members(itemsOf(org));
    });

    it(`hold no row twice when downloads from ${name} are cut`, async () => {
      const org = await orgWithItems(25, inPages);
      const jobId = await start(org);
      await org.jobsDone();
      org.fault({ kind: 'cut-download', when: ({ api }, index) => api !== 'rest' && index % 2 === 0, times: Infinity });
      expect((await results(org, jobId)).result.records).to.have.deep.members(itemsOf(org));
    });
  }

  it('hold no row twice when a long page is cut after thousands of rows', async () => {
    const org = await orgWithItems(12_000);
    org.fault({ kind: 'cut-download', when: ({ path }) => path.endsWith('/results') });
    const { records } = (await results(org, await query2(org))).result;
    expect([records.length, new Set(records.map(({ Id }) => Id)).size]).to.deep.equal([12_000, 12_000]);
  });

  it('are the same from a JSON job as from a CSV job', async () => {
    const fields = {
      Moment__c: 'datetime',
      Day__c: 'date',
      Money__c: 'currency',
      Flag__c: 'boolean',
      Account__c: { to: 'Account' },
    };
    const org = await orgWithItems(1, { item: { fields } });
    const Account__c = org.insert('Account', { Name: 'Harbor' });
    org.insert('Item__c', {
      Name: 'Full',
      Moment__c: '2024-02-29T23:59:59Z',
      Day__c: '2024-02-29',
      Money__c: 12_500_000.5,
      Flag__c: true,
      Account__c,
    });
    const soql = 'SELECT Name, Moment__c, Day__c, Money__c, Flag__c, Account__r.Name FROM Item__c';
    for (const contentType of ['CSV', 'JSON']) {
      expect(
        (await results(org, await job1(org, 'query', [soql], { contentType }))).result.records,
      ).to.have.deep.members([
        { Name: 'Item 0', Moment__c: null, Day__c: null, Money__c: null, Flag__c: 'false', 'Account__r.Name': null },
        {
          Name: 'Full',
          Moment__c: '2024-02-29T23:59:59.000+0000',
          Day__c: '2024-02-29',
          Money__c: '12500000.5',
          Flag__c: 'true',
          'Account__r.Name': 'Harbor',
        },
      ]);
    }
  });

  for (const contentType of ['JSON', 'XML']) {
    it(`come whole from a long ${contentType} file, whatever its values hold`, async () => {
      const org = await orgWithItems(1);
      const jobId = await job1(org, 'query', [QUERY]);
      const records = Array.from({ length: 4000 }, (_, n) => ({ Name: `"},{🦊\\</records>${n}\\`.repeat(9) }));
      const asXml = ({ Name }) => `<records xsi:type="sObject"><Name>${Name.replaceAll('<', '&lt;')}</Name></records>`;
      await alterResponses(org, (answer, { url }) => {
        if (url.endsWith(jobId) && url.includes('async'))
          answer.body = answer.body.replace('>CSV<', `>${contentType}<`);
        if (!/result\/\w+$/.test(url)) return;
        answer.body =
          contentType === 'JSON'
            ? JSON.stringify(records.map((record) => ({ attributes: { type: 'Item__c' }, ...record })))
            : `<?xml version="1.0"?><queryResult xmlns:xsi="urn:b">${records.map(asXml).join('\n')}</queryResult>`;
      });
      expect((await results(org, jobId)).result.records).to.deep.equal(records);
    });
  }

  it('are read from an XML job', async () => {
    const org = await orgWithItems(1);
    const jobId = await job1(org, 'query', [QUERY]);
    await alterResponses(org, (answer, { url }) => {
      if (url.endsWith(jobId) && url.includes('async')) answer.body = answer.body.replace('>CSV<', '>XML<');
      if (!/result\/\w+$/.test(url)) return;
      answer.body = `<?xml version="1.0" encoding="UTF-8"?><queryResult xmlns="urn:a" xmlns:xsi="urn:b">
        <records xsi:type="sObject"><type>Item__c</type><Id>a</Id><Id>a</Id><Name>A &amp; 007</Name><Owner xsi:nil="true"/></records></queryResult>`;
    });
    expect((await results(org, jobId)).result.records).to.deep.equal([{ Id: 'a', Name: 'A & 007', Owner: null }]);
  });

  it('are no rows when it found none', async () => {
    const org = await orgWithItems(0);
    for (const jobId of [await job1(org, 'query', [QUERY]), await query2(org)]) {
      expect((await results(org, jobId)).result).to.deep.include({ success: true, isLastBatch: true, records: [] });
    }
  });

  it('name a failed batch, give the others and exit 68', async () => {
    const org = await orgWithItems(30);
    org.failBatch({ when: ({ index }) => index === 2, message: 'Tried more than 30 times' });
    const { status, result, warnings } = await results(org, await chunked(org));
    expect([status, result.success, result.records.length]).to.deep.equal([68, false, 20]);
    expect(result.failedBatches).to.deep.equal([
      { id: org.jobs[0].batches[2].id, message: 'Tried more than 30 times' },
    ]);
    expect(warnings.join()).to.include('Tried more than 30 times');
  });

  it('give the reason of a job that failed whole, and exit 1', async () => {
    const org = await orgWithItems(3);
    org.failBatch({ message: 'Out of luck' });
    const { status, result, warnings } = await results(org, await query2(org));
    expect([status, result.success]).to.deep.equal([1, false]);
    expect(warnings.join()).to.include('Out of luck');
  });
});

describe('results of a load', () => {
  const refuseBad = (org) => org.validate('Item__c', ({ Name }) => Name === 'Bad' && 'No: not this one');

  for (const [contentType, batches] of [
    ['CSV', ['Name\nOne\nBad\n', 'Name\nTwo\n']],
    ['JSON', [[{ Name: 'One' }, { Name: 'Bad' }], [{ Name: 'Two' }]]],
  ]) {
    it(`keep the order of a Bulk 1.0 ${contentType} job's rows, and exit 68 for a failed one`, async () => {
      const org = await orgWithItems(0);
      refuseBad(org);
      const { status, result, warnings } = await results(org, await job1(org, 'insert', batches, { contentType }));
      const [one, two] = org.rows('Item__c');
      expect([status, result.failedRows]).to.deep.equal([68, 1]);
      expect(result.records).to.deep.equal([
        { Id: one.Id, Success: 'true', Created: 'true', Error: null },
        {
          Id: null,
          Success: 'false',
          Created: 'false',
          Error: 'FIELD_CUSTOM_VALIDATION_EXCEPTION:No: not this one: --',
        },
        { Id: two.Id, Success: 'true', Created: 'true', Error: null },
      ]);
      expect(org.jobs[0].state).to.equal('Open');
      expect(warnings.join()).to.include('still open');
    });
  }

  it('include the rows that a failed batch had saved', async () => {
    const org = await orgWithItems(0);
    org.failBatch({ afterRows: 200 });
    const { status, result } = await results(org, await job1(org, 'insert', [`Name\n${'Row\n'.repeat(300)}`]));
    expect([status, result.failedBatches.length]).to.deep.equal([68, 1]);
    expect(result.records.map(({ Id }) => Id)).to.have.members(itemsOf(org).map(({ Id }) => Id));
  });

  it("join a Bulk 2.0 job's saved, failed and unprocessed rows", async () => {
    const org = await orgWithItems(0);
    refuseBad(org);
    org.failBatch({ afterRows: 200 });
    const { status, result } = await results(org, await ingest2(org, `Name\nBad\n${'Row\n'.repeat(204)}`));
    const kinds = Object.groupBy(result.records, ({ sf__Error }) => sf__Error?.split(':')[0] ?? 'saved');
    expect(status).to.equal(68);
    expect(Object.entries(kinds).map(([kind, rows]) => [kind, rows.length])).to.deep.equal([
      ['saved', 199],
      ['FIELD_CUSTOM_VALIDATION_EXCEPTION', 1],
      ['NOT_PROCESSED', 5],
    ]);
  });
});

describe('results of a job that is still running', () => {
  it('exit 69 with the command that goes on, and leave the output file alone', async () => {
    const org = await orgWithItems(3);
    const files = workspace(undefined, { 'rows.csv': 'earlier' });
    const hold = org.holdJobs(() => true);
    const jobId = await query2(org);
    const { status, result, warnings } = await results(
      org,
      jobId,
      '--wait',
      0,
      '--output-file',
      files.path('rows.csv'),
    );
    expect([status, result.isLastBatch, files.read('rows.csv')]).to.deep.equal([69, false, 'earlier']);
    await hold.release();
    const [, command] = warnings.join().split('sf subset results ');
    expect((await subset('results', command.split(' '))).status).to.equal(0);
    expect(files.csv('rows.csv')).to.have.length(3);
  });

  it('are waited for', async () => {
    const org = await orgWithItems(3, { costs: { bulkJob: 200 } });
    expect((await results(org, await job1(org, 'query', [QUERY]))).result.records).to.have.length(3);
  });
});

describe('the output file of results', () => {
  it('has one header, the chosen line ending, unchanged line breaks and no live formula', async () => {
    const org = await orgWithItems(0, { item: { fields: { Note__c: 'textarea' } }, limits: { bulkPageRows: 1 } });
    org.insert('Item__c', [
      { Name: '=1+1', Note__c: 'a\nb' },
      { Name: '=1+1', Note__c: 'a\nb' },
    ]);
    const jobId = await query2(org, '62.0', { query: 'SELECT Name, Note__c FROM Item__c' });
    const files = workspace();
    for (const [ending, text] of [
      ['LF', '\n'],
      ['CRLF', '\r\n'],
    ]) {
      const { result } = await results(
        org,
        jobId,
        '--output-file',
        files.path('out/rows.csv'),
        '--line-ending',
        ending,
      );
      expect(result)
        .to.include({ filePath: files.path('out/rows.csv') })
        .and.not.have.property('records');
      expect(files.read('out/rows.csv')).to.equal(['Name,Note__c', `'=1+1,"a\nb"`, `'=1+1,"a\nb"`, ''].join(text));
    }
    expect(files.list()).to.deep.equal(['out/rows.csv']);
  });

  it('stays as it was when the download fails, and keeps its permissions when it is replaced', async () => {
    const org = await orgWithItems(30, inPages);
    const files = workspace(undefined, { 'rows.csv': 'earlier' });
    chmodSync(files.path('rows.csv'), 0o600);
    const run = async () => results(org, await query2(org), '--output-file', files.path('rows.csv'));
    org.fault({ kind: 'daily-limit', when: ({ path }) => path.endsWith('/results') });
    expect([(await run()).status, files.list(), files.read('rows.csv')]).to.deep.equal([1, ['rows.csv'], 'earlier']);
    await run();
    expect([files.csv('rows.csv').length, statSync(files.path('rows.csv')).mode & 0o777]).to.deep.equal([30, 0o600]);
  });

  it('is not named again in the command for the next subset', async () => {
    const org = await orgWithItems(30, inPages);
    const files = workspace();
    const args = ['-o', org.username, '-i', await query2(org), '--subset-size', '1', '--output-file', 'rows.csv'];
    const { stdout } = await spawnSubset('results', args, { cwd: files.dir }).done;
    expect(stdout)
      .to.include('Wrote 10 rows')
      .and.match(/--cursor \S+ --output-file rows\.part2\.csv/);
  });

  it('cannot be a folder', async () => {
    const org = await orgWithItems(1);
    expect((await results(org, await query2(org), '--output-file', workspace().dir)).error.name).to.equal(
      'NotAFileError',
    );
  });
});

describe('results with a wrong id or cursor', () => {
  it('say that the job was not found', async () => {
    const { status, error } = await results(await orgWithItems(0), '750000000000001AAA');
    expect([status, error.name]).to.deep.equal([1, 'JobNotFoundError']);
  });

  it("refuse another job's cursor, and one that is damaged", async () => {
    const org = await orgWithItems(30, inPages);
    const [first, second] = [await query2(org), await query2(org)];
    const { cursor } = (await results(org, first, '--subset-size', 1)).result;
    for (const [jobId, given] of [
      [second, cursor],
      [first, cursor.slice(0, -3)],
      [first, 'null'],
    ]) {
      const { status, error } = await results(org, jobId, '--cursor', given);
      expect([status, error.name]).to.deep.equal([2, 'BadCursorError']);
    }
  });
});

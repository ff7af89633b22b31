import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'chai';
import { spawnSubset, workspace } from '../support/index.ts';
import { alterResponses, expectAllItems, exportWith, itemPlan, orgWithItems, readsItems } from './samples.ts';

const paged = { limits: { queryPageRows: 20 } };
const isLaterPage = ({ url }) => /\/query\/\w+-\d+/.test(url);
const partsOf = (answer) => answer.body.compositeResponse ?? [];

describe('a table of many pages', () => {
  it('is read in parallel, each page once', async () => {
    const org = await orgWithItems(400, { ...paged, costs: { request: 20 } });
    await expectAllItems(org);
    expect(org.requests.filter(isLaterPage)).to.have.length(19);
    expect(org.peakInFlight).to.be.within(5, 20);
  });

  it('is read in turn from an org that takes only the locators that it gave', async () => {
    await expectAllItems(await orgWithItems(400, { ...paged, features: { guessedLocators: false } }));
  });

  it('has the gaps filled that short pages leave', async () => {
    const org = await orgWithItems(400, paged);
    await alterResponses(org, ({ body }, { url }) => {
      if (!isLaterPage({ url }) || body.records.length <= 7) return;
      const next = url.replace(/\d+$/, (offset) => String(Number(offset) + 7));
      Object.assign(body, { records: body.records.slice(0, 7), done: false, nextRecordsUrl: next });
    });
    await expectAllItems(org);
  });

  it('loses no row when an offset gives the wrong page', async () => {
    const org = await orgWithItems(400, paged);
    let [earlier, swapped] = [undefined, false];
    await alterResponses(org, ({ body }, { url }) => {
      if (!isLaterPage({ url }) || swapped) return;
      if (earlier) [body.records, swapped] = [earlier, true];
      earlier = body.records;
    });
    await expectAllItems(org);
    expect(swapped).to.equal(true);
  });

  it('is queried again when its cursor expires', async () => {
    const org = await orgWithItems(400, paged);
    let pages = 0;
    org.onRequest((request) => isLaterPage(request) && ++pages === 6 && org.queries.expireCursors());
    await expectAllItems(org);
    expect(org.requests.filter(readsItems)).to.have.length(2);
  });

  it('leaves out a row that is deleted while it is read, and no other', async () => {
    const org = await orgWithItems(100, paged);
    const stop = org.onRequest((request) => {
      if (!isLaterPage(request)) return;
      stop();
      org.delete(org.query('SELECT Id FROM Item__c').at(-1).Id);
    });
    const { files, status } = await exportWith(org, itemPlan());
    expect(status).to.equal(0);
    expect(files.csv('Item__c.csv').map(({ Id }) => Id)).to.include.members(org.rows('Item__c').map(({ Id }) => Id));
  });

  for (const kind of [
    'unavailable',
    'server-error-after-commit',
    'expired-token',
    'concurrency-limit',
    'cut-download',
    'drop-before-commit',
    'drop-after-commit',
  ]) {
    it(`rides out ${kind} at any request`, async () => {
      const org = await orgWithItems(70, paged);
      const calls = (await expectAllItems(org)).result.apiCalls;
      for (let at = 0; at < calls; at++) {
        const fault = org.fault({ kind, when: (_request, index) => index === at });
        await expectAllItems(org);
        expect(fault.fired).to.equal(1);
      }
    });
  }

  it("rides out a gateway's page that comes with status 200", async () => {
    const org = await orgWithItems(70, paged);
    let left = 2;
    await alterResponses(
      org,
      (answer, request) => isLaterPage(request) && left-- > 0 && (answer.body = '<html>Back soon</html>'),
    );
    await expectAllItems(org);
  });

  it('narrows to what an org that allows five requests takes', async () => {
    const org = await orgWithItems(1200, {
      limits: { queryPageRows: 20, concurrentRequests: 5 },
      costs: { request: 10 },
    });
    await expectAllItems(org, { alwaysUseRestApi: true });
    expect(org.requests.filter(({ status }) => status === 403).length).to.be.below(10);
  });

  it('stops at once at the daily limit, and leaves no file', async () => {
    const org = await orgWithItems(1000, paged);
    org.fault({ kind: 'daily-limit', when: isLaterPage, times: Infinity });
    const { error, files } = await exportWith(org, itemPlan());
    expect(error.name).to.equal('DailyLimitError');
    expect(files.exists('Item__c.csv')).to.equal(false);
    await sleep(50);
    expect(org.requests.filter(isLaterPage).length).to.be.at.most(8);
  });

  it('ends the process while other pages are still unanswered', async () => {
    const org = await orgWithItems(400, paged);
    const never = Promise.withResolvers();
    org.onRequest((request) => isLaterPage(request) && !request.url.endsWith('-60') && never.promise);
    org.fault({ kind: 'daily-limit', when: isLaterPage });
    const { status, stdout, stderr } = await spawnSubset('export', [
      '-o',
      org.username,
      '-d',
      workspace(itemPlan()).dir,
      '--json',
    ]).done;
    never.resolve();
    expect([status, JSON.parse(stdout).name, stderr]).to.deep.equal([1, 'DailyLimitError', '']);
  });
});

describe('a fault inside one part of a composite request', () => {
  const failFirstPart = async (org, httpStatusCode: number, errorCode: string, message: string, then = () => {}) => {
    const struck = { count: 0 };
    await alterResponses(org, (answer) => {
      const [part] = partsOf(answer);
      if (!part || struck.count++) return;
      Object.assign(part, { httpStatusCode, body: [{ errorCode, message }] });
      then();
    });
    return struck;
  };

  for (const [status, code, message] of [
    [500, 'UNKNOWN_EXCEPTION', 'An unexpected error occurred.'],
    [403, 'REQUEST_LIMIT_EXCEEDED', 'ConcurrentPerOrgLongTxn Limit exceeded.'],
    [400, 'PROCESSING_HALTED', 'The transaction was rolled back.'],
  ]) {
    it(`is retried if it is ${code}`, async () => {
      const org = await orgWithItems(3);
      const struck = await failFirstPart(org, status, code, message);
      await expectAllItems(org);
      expect(struck.count).to.be.above(0);
    });
  }

  it('renews an expired token', async () => {
    const org = await orgWithItems(3);
    const before = org.accessToken;
    await failFirstPart(org, 401, 'INVALID_SESSION_ID', 'Session expired or invalid', () => org.session.expire());
    await expectAllItems(org);
    expect(org.accessToken).not.to.equal(before);
  });

  it('is recognised as the daily limit', async () => {
    const org = await orgWithItems(3);
    await failFirstPart(org, 403, 'REQUEST_LIMIT_EXCEEDED', 'TotalRequests Limit exceeded.', () =>
      org.fault({ kind: 'daily-limit', times: Infinity }),
    );
    expect((await exportWith(org, itemPlan())).error.name).to.equal('DailyLimitError');
  });
});

describe('a limit whose message does not say which it is', () => {
  const refuse = (org, usage: string, times: number) =>
    alterResponses(org, (answer, { url }) => {
      if (!url.includes('FROM+Item__c') || times-- <= 0) return;
      answer.headers['sforce-limit-info'] = `api-usage=${usage}`;
      Object.assign(answer, {
        status: 403,
        body: [{ errorCode: 'REQUEST_LIMIT_EXCEEDED', message: 'Limit exceeded.' }],
      });
    });

  it('is waited out while calls are left', async () => {
    const org = await orgWithItems(3);
    await refuse(org, '10/15000', 3);
    await expectAllItems(org);
    expect(org.requests.filter(readsItems)).to.have.length(4);
  });

  it('is the daily limit when none is left', async () => {
    const org = await orgWithItems(3);
    await refuse(org, '15001/15000', 3);
    expect((await exportWith(org, itemPlan())).error.name).to.equal('DailyLimitError');
  });
});

describe('a query that times out', () => {
  it('passes on its second try', async () => {
    const org = await orgWithItems(5);
    org.fault({ kind: 'query-timeout', when: readsItems });
    await expectAllItems(org);
  });

  it('goes to Bulk when it times out again', async () => {
    const org = await orgWithItems(5);
    org.fault({
      kind: 'query-timeout',
      when: (request) => readsItems(request) && request.api === 'rest',
      times: Infinity,
    });
    await expectAllItems(org);
  });

  it('ends in an error that names the object when nothing helps', async () => {
    const org = await orgWithItems(5);
    org.fault({ kind: 'query-timeout', when: readsItems, times: Infinity });
    const { error } = await exportWith(org, itemPlan({ alwaysUseRestApi: true }));
    expect(error.message).to.include('Item__c').and.include('QUERY_TIMEOUT');
  });
});

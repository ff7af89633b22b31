import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { expect } from 'chai';
import { logIn } from '../org/login.ts';
import { afterwards, startOrg, subset, workspace } from '../support/index.ts';

/** An org with `count` rows of Item__c, named `Item 0` and up. */
export async function orgWithItems(count: number, { item = {}, ...options } = {}) {
  const org = await startOrg({ schema: { Item__c: item }, ...options });
  org.seed(
    'Item__c',
    Array.from({ length: count }, (_, index) => ({ Name: `Item ${index}` })),
  );
  return org;
}

export const itemPlan = (settings = {}) => ({
  objects: [{ query: 'SELECT Name FROM Item__c', operation: 'Insert' }],
  ...settings,
});

export async function exportWith(org, plan: object, username = org.username) {
  const files = workspace(plan);
  return { files, ...(await subset('export', '-o', username, '-d', files.dir)) };
}

/** Exports the items, and checks that the file holds each of them once. */
export async function expectAllItems(org, settings = {}) {
  const run = await exportWith(org, itemPlan(settings));
  expect(run.error).to.equal(undefined);
  const pairs = (rows) => rows.map(({ Id, Name }) => `${Id} ${Name}`).sort();
  expect(pairs(run.files.csv('Item__c.csv'))).to.deep.equal(pairs(org.rows('Item__c')));
  return run;
}

export const readsItems = ({ soql }) => soql.some((text) => text.includes('FROM Item__c'));

export async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  afterwards(() => {
    server.close();
    server.closeAllConnections?.();
  });
  return `http://127.0.0.1:${server.address().port}`;
}

const SET_BY_FETCH = ['host', 'connection', 'transfer-encoding', 'content-length'];

/**
 * Logs sf in to the org by way of a server that lets `alter` change each response's `status` and `body`, which is
 * parsed if it is JSON. For the misbehaviour that the org has no fault for.
 */
export async function alterResponses(org, alter: (answer, request: { url: string; body: string }) => void) {
  const server = createServer(async (request, response) => {
    const sent = await buffer(request);
    const headers = Object.entries(request.headers).filter(([name]) => !SET_BY_FETCH.includes(name));
    const real = await fetch(org.url + request.url, {
      method: request.method,
      headers,
      body: sent.length ? sent : undefined,
    }).catch(() => undefined);
    if (!real) return response.destroy();
    const isJson = real.headers.get('content-type')?.includes('json');
    const kept = [...real.headers].filter(([name]) => /^(sforce-|content-type)/.test(name));
    const answer = {
      status: real.status,
      headers: Object.fromEntries(kept),
      body: isJson ? await real.json() : await real.text(),
    };
    alter(answer, { url: request.url, body: sent.toString() });
    response
      .writeHead(answer.status, answer.headers)
      .end(typeof answer.body === 'string' ? answer.body : JSON.stringify(answer.body));
  });
  const { id, username, accessToken, refreshToken } = org;
  logIn(process.env.SUBSET_TEST_HOME, { id, username, accessToken, refreshToken, url: await listen(server) });
}

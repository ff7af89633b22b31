import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createServer, request as forward } from 'node:http';
import { createSecureServer } from 'node:http2';
import { connect } from 'node:net';
import { pipeline } from 'node:stream';
import { expect } from 'chai';
import { logIn } from '../org/login.ts';
import { spawnSubset, subset, workspace } from '../support/index.ts';
import { alterResponses, expectAllItems, exportWith, itemPlan, listen, orgWithItems, readsItems } from './samples.ts';

const NO_PROXIES = { HTTP_PROXY: '', http_proxy: '', HTTPS_PROXY: '', https_proxy: '', NO_PROXY: '', no_proxy: '' };
const proxiedBy = (url: string) => ({ ...NO_PROXIES, http_proxy: url, https_proxy: url });

/** Exports in a process of its own, which reads the proxy and certificate variables as it starts. */
async function exportInChild(org, env = NO_PROXIES) {
  const files = workspace(itemPlan());
  const args = ['-o', org.username, '-d', files.dir, '--json'];
  const { status, stdout, stderr } = await spawnSubset('export', args, { env }).done;
  expect(stdout, stderr).to.match(/^\{/);
  return { status, files, printed: JSON.parse(stdout) };
}

/** Logs sf in to the org by way of a TLS server that, like Salesforce, offers both versions of HTTP. */
async function behindTls(org) {
  const folder = workspace({});
  const [key, cert] = [folder.path('key.pem'), folder.path('cert.pem')];
  const options = '-x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -subj /CN=org -days 1'.split(' ');
  const output = ['-addext', 'subjectAltName=IP:127.0.0.1', '-keyout', key, '-out', cert];
  execFileSync('openssl', ['req', ...options, ...output], { stdio: 'ignore' });

  const requests = [];
  const tls = { key: readFileSync(key), cert: readFileSync(cert), allowHTTP1: true };
  const server = createSecureServer(tls, (request, response) => {
    requests.push({ version: request.httpVersion, userAgent: request.headers['user-agent'], url: request.url });
    const headers = Object.fromEntries(Object.entries(request.headers).filter(([name]) => !name.startsWith(':')));
    const toOrg = forward(org.url + request.url, { method: request.method, headers }, (answer) => {
      const { connection: _connection, 'keep-alive': _keepAlive, ...passed } = answer.headers;
      pipeline(answer, response.writeHead(answer.statusCode, passed), () => {});
    });
    request.pipe(toOrg);
  });
  const url = (await listen(server)).replace('http:', 'https:');
  const { id, username, accessToken, refreshToken } = org;
  logIn(process.env.SUBSET_TEST_HOME, { id, username, accessToken, refreshToken, url });
  return { url, requests, trust: { NODE_EXTRA_CA_CERTS: cert } };
}

/** A proxy to one server. `statusFor` gives its response to each request for a tunnel, counted from 1. */
async function tunnelTo(url: string, statusFor: (count: number) => number = () => 200) {
  const proxy = { tunnels: 0, url: '' };
  const server = createServer((_request, response) => response.writeHead(statusFor(++proxy.tunnels)).end());
  server.on('connect', (_request, client) => {
    const status = statusFor(++proxy.tunnels);
    client.on('error', () => {});
    if (status !== 200) return client.end(`HTTP/1.1 ${status} No\r\n\r\n`);
    const upstream = connect(Number(new URL(url).port), '127.0.0.1', () => client.write('HTTP/1.1 200 OK\r\n\r\n'));
    upstream.on('error', () => client.destroy());
    client.pipe(upstream).pipe(client);
  });
  proxy.url = await listen(server);
  return proxy;
}

describe('an org that offers HTTP/2', () => {
  for (const route of ['directly', 'through a proxy']) {
    it(`is reached ${route} over HTTP/1.1, by a client that names itself`, async () => {
      const org = await orgWithItems(3);
      const front = await behindTls(org);
      const proxy = await tunnelTo(front.url);
      const env = route === 'directly' ? NO_PROXIES : proxiedBy(proxy.url);
      const { status, files } = await exportInChild(org, { ...env, ...front.trust });
      expect([status, files.csv('Item__c.csv').length]).to.deep.equal([0, 3]);
      expect(proxy.tunnels > 0).to.equal(route !== 'directly');
      expect([...new Set(front.requests.map(({ version }) => version))]).to.deep.equal(['1.1']);
      expect(front.requests.at(-1).userAgent).to.match(/^sf-plugin-subset\/\d+\.\d+\.\d+/);
    });
  }
});

describe('a proxy that does not let requests through', () => {
  for (const scheme of ['https', 'http']) {
    it(`is named with its 407 for an ${scheme} org, and not tried again`, async () => {
      const org = await orgWithItems(1);
      await expectAllItems(org);
      const front = scheme === 'https' ? await behindTls(org) : { url: org.url, trust: {} };
      const proxy = await tunnelTo(front.url, () => 407);
      const { status, printed } = await exportInChild(org, { ...proxiedBy(proxy.url), ...front.trust });
      expect([status, printed.name]).to.deep.equal([1, 'ProxyRefusedError']);
      expect(printed.message).to.include('407');
      expect(printed.actions.join()).to.include('HTTPS_PROXY=http://user:password@');
      expect(proxy.tunnels).to.be.within(1, 6);
    });
  }

  for (const address of ['127.0.0.1:1', 'me:hunter2@127.0.0.1:1']) {
    it(`is named by its variable when its address is ${address}, with no scheme`, async () => {
      const { status, printed } = await exportInChild(await orgWithItems(1), { ...NO_PROXIES, https_proxy: address });
      expect([status, printed.name]).to.deep.equal([1, 'ProxyAddressError']);
      expect(printed.message).to.include('https_proxy');
      expect(JSON.stringify(printed)).not.to.include('hunter2');
    });
  }
});

describe('a response that is cut while the token is renewed', () => {
  for (const route of ['directly', 'through a proxy']) {
    it(`is asked for again, ${route}`, async () => {
      const org = await orgWithItems(3);
      org.fault({ kind: 'expired-token', when: readsItems });
      const cut = org.fault({ kind: 'cut-download', when: ({ path }) => path.endsWith('/oauth2/token') });
      const front = route === 'directly' ? undefined : await behindTls(org);
      const env = front && { ...proxiedBy((await tunnelTo(front.url)).url), ...front.trust };
      const { status, files } = await exportInChild(org, env);
      expect([status, cut.fired, files.csv('Item__c.csv').length]).to.deep.equal([0, 1, 3]);
    });
  }
});

describe('HTTP 420, for a host that Salesforce has no route to', () => {
  async function answer420(org, times: number) {
    const fault = { fired: 0 };
    await alterResponses(org, (answer, { url }) => {
      if (!url.includes('FROM+Item__c') || fault.fired >= times) return;
      fault.fired++;
      Object.assign(answer, { status: 420, body: '<html>Unknown host</html>' });
    });
    return fault;
  }

  it('is retried', async () => {
    const org = await orgWithItems(3);
    const fault = await answer420(org, 2);
    await expectAllItems(org);
    expect(fault.fired).to.equal(2);
  });

  it('is explained when it lasts', async () => {
    const org = await orgWithItems(3);
    const fault = await answer420(org, Infinity);
    const { error } = await exportWith(org, itemPlan());
    expect([error.name, fault.fired]).to.deep.equal(['OrgNotFoundError', 4]);
    expect(error.message).to.match(/expired.*not ready/);
  });
});

describe('a token that REST accepts and Bulk 1.0 does not', () => {
  async function orgThatRefusesBulk1(items: number, options = {}) {
    const org = await orgWithItems(items, options);
    org.session.worksForBulk1 = false;
    const refusals = () => org.requests.filter(({ path, status }) => path.includes('/async/') && status === 400).length;
    return { org, refusals };
  }

  for (const accessTokenOnly of [false, true]) {
    it(`exports over REST, with a login that ${accessTokenOnly ? 'cannot' : 'can'} be renewed`, async () => {
      const { org, refusals } = await orgThatRefusesBulk1(3, { accessTokenOnly });
      await expectAllItems(org, { alwaysUseBulkApi: true, bulkApiVersion: '1.0' });
      expect(refusals()).to.equal(1);
    });
  }

  it('imports over REST', async () => {
    const { org, refusals } = await orgThatRefusesBulk1(0);
    const { dir } = workspace(itemPlan({ alwaysUseBulkApi: true }), { 'Item__c.csv': 'Name\nA\nB\n' });
    const { error } = await subset('import', '-o', org.username, '-d', dir);
    expect([error, refusals(), org.count('Item__c')]).to.deep.equal([undefined, 1, 2]);
  });

  it('does not make results say that the job is unknown', async () => {
    const { org } = await orgThatRefusesBulk1(0);
    const { error } = await subset('results', '-o', org.username, '-i', '750000000000001');
    expect(error.message).to.include('InvalidSessionId');
  });

  it('is renewed when REST refuses it too', async () => {
    const org = await orgWithItems(3);
    const fault = org.fault({ kind: 'expired-token', when: ({ path }) => path.includes('/async/') });
    await expectAllItems(org, { alwaysUseBulkApi: true, bulkApiVersion: '1.0' });
    expect([fault.fired, org.jobs.length]).to.deep.equal([1, 1]);
  });
});

describe('an insert that gets the response QUERY_TIMEOUT', () => {
  it('is looked for in the org, since it may have been saved', async () => {
    const org = await orgWithItems(0);
    let fired = 0;
    await alterResponses(org, (answer, { url }) => {
      if (!url.endsWith('/composite/sobjects') || fired++ > 0) return;
      Object.assign(answer, { status: 400, body: [{ errorCode: 'QUERY_TIMEOUT', message: 'Running too long.' }] });
    });
    const { dir } = workspace(itemPlan(), { 'Item__c.csv': 'Name\nA\nB\n' });
    const { error } = await subset('import', '-o', org.username, '-d', dir);
    expect([error, fired, org.count('Item__c')]).to.deep.equal([undefined, 1, 2]);
  });
});

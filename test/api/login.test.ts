import { readFileSync, writeFileSync } from 'node:fs';
import { createServer, request as forward } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { expect } from 'chai';
import { afterwards, spawnSubset, startOrg, subset, workspace } from '../support/index.ts';
import { alterResponses, expectAllItems, exportWith, itemPlan, listen, orgWithItems, readsItems } from './samples.ts';

const secretOf = (token: string) => token.slice(-40);

/** Leaves only the login itself, so that sf has to ask the org for the rest. */
function forgetWhatSfCached(org) {
  const path = join(process.env.SUBSET_TEST_HOME, '.sfdx', `${org.username}.json`);
  const { username, orgId, instanceUrl, loginUrl, accessToken, refreshToken, clientId } = JSON.parse(
    readFileSync(path, 'utf8'),
  );
  writeFileSync(path, JSON.stringify({ username, orgId, instanceUrl, loginUrl, accessToken, refreshToken, clientId }));
}

describe('the three errors', () => {
  it('names a request that the org keeps failing', async () => {
    const org = await orgWithItems(1);
    org.fault({ kind: 'unavailable', when: readsItems, times: Infinity });
    const { status, error } = await exportWith(org, itemPlan());
    expect([status, error.name]).to.deep.equal([1, 'RequestFailedError']);
    expect(error.message).to.include('SERVER_UNAVAILABLE');
  });

  it('names a login whose refresh token is revoked, after one try to renew it', async () => {
    const org = await orgWithItems(1);
    await expectAllItems(org);
    org.session.revoked = true;
    org.session.expire();
    const { status, error } = await exportWith(org, itemPlan());
    expect([status, error.name]).to.deep.equal([1, 'LoginFailedError']);
    expect(error.message).to.include(org.username).and.include('expired access/refresh token');
    expect(error.actions.join()).to.include('sf org login');
    expect(org.requests.filter(({ path }) => path.endsWith('/oauth2/token'))).to.have.length(1);
  });

  it('names a login whose new tokens are refused too, and stops renewing it', async () => {
    const org = await orgWithItems(1);
    org.fault({ kind: 'expired-token', when: readsItems, times: Infinity });
    expect((await exportWith(org, itemPlan())).error.name).to.equal('LoginFailedError');
    expect(org.requests.filter(({ path }) => path.endsWith('/oauth2/token')).length).to.be.within(1, 3);
  });

  it('names an org that cannot be reached', async () => {
    const org = await orgWithItems(1);
    await expectAllItems(org);
    await org.stop();
    const { status, error } = await exportWith(org, itemPlan());
    expect([status, error.name]).to.deep.equal([1, 'NoConnectionError']);
    expect(error.message).to.include(org.url);
  });

  it("names a revoked login that sf's own set-up meets first", async () => {
    const org = await orgWithItems(1);
    forgetWhatSfCached(org);
    org.session.revoked = true;
    org.session.expire();
    expect((await exportWith(org, itemPlan())).error.name).to.equal('LoginFailedError');
  });

  it("keeps to a recent API version when sf's own set-up loses its connection", async () => {
    const org = await orgWithItems(1);
    forgetWhatSfCached(org);
    org.fault({ kind: 'drop-before-commit', when: ({ path }) => path === '/services/data', times: Infinity });
    await expectAllItems(org);
    expect(org.requests.find(readsItems).path).to.include('/v62.0/');
  });

  for (const kind of ['unavailable', 'drop-before-commit']) {
    it(`does not blame the login for ${kind} at the token endpoint`, async () => {
      const org = await orgWithItems(1);
      org.fault({ kind: 'expired-token', when: readsItems });
      const fault = org.fault({ kind, when: ({ api }) => api === 'oauth' });
      await expectAllItems(org);
      expect(fault.fired).to.equal(1);
    });
  }
});

describe('a session given by access token', () => {
  async function byBareToken(org) {
    process.env.SF_ORG_INSTANCE_URL = org.url;
    afterwards(() => delete process.env.SF_ORG_INSTANCE_URL);
    return org.accessToken;
  }

  it('says on expiry that it cannot be refreshed', async () => {
    const org = await orgWithItems(1, { accessTokenOnly: true });
    org.fault({ kind: 'expired-token', when: readsItems });
    const { error } = await exportWith(org, itemPlan());
    expect(error.name).to.equal('SessionExpiredError');
    expect(error.message).to.include('cannot be refreshed');
  });

  it('works with the token as its username, which no result or file repeats', async () => {
    const [source, target] = [await orgWithItems(3), await orgWithItems(0)];
    const exported = await exportWith(source, itemPlan(), await byBareToken(source));
    const imported = await subset('import', '-o', await byBareToken(target), '-d', exported.files.dir);
    expect([exported.error, imported.error]).to.deep.equal([undefined, undefined]);
    expect(target.rows('Item__c').map(({ OwnerId }) => OwnerId)).to.deep.equal(Array(3).fill(target.userId));
    const files = exported.files.list().map((name) => name + readFileSync(exported.files.path(name), 'latin1'));
    const everything = JSON.stringify([exported, imported, files]);
    for (const org of [source, target]) expect(everything).not.to.include(secretOf(org.accessToken));
  });

  for (const [command, ...args] of [['export'], ['estimate'], ['init', '--from', 'Item__c', '--overwrite']]) {
    it(`is not printed by ${command}`, async () => {
      const org = await orgWithItems(1);
      const token = await byBareToken(org);
      const { status, stdout, stderr } = await spawnSubset(command, [
        '-o',
        token,
        '-d',
        workspace(itemPlan()).dir,
        ...args,
      ]).done;
      expect(status, stderr).to.equal(0);
      expect(stdout + stderr).not.to.include(secretOf(token));
    });
  }

  it('is not repeated by the error of its expiry', async () => {
    const org = await orgWithItems(1);
    const token = await byBareToken(org);
    org.fault({ kind: 'expired-token', when: readsItems });
    const run = await exportWith(org, itemPlan(), token);
    expect(run.error.name).to.equal('SessionExpiredError');
    expect(JSON.stringify(run)).not.to.include(secretOf(token));
  });
});

describe('the token', () => {
  it('is cut out of an error in which the org repeats it', async () => {
    const org = await orgWithItems(1);
    await alterResponses(org, (answer, { url }) => {
      if (url.includes('FROM+Item__c'))
        Object.assign(answer, { status: 400, body: [{ errorCode: 'ODD', message: `Bad header ${org.accessToken}` }] });
    });
    const run = await exportWith(org, itemPlan());
    expect(run.error.message).to.include('Bad header <token>');
    expect(JSON.stringify(run)).not.to.include(secretOf(org.accessToken));
  });

  it('does not follow a redirect', async () => {
    const [org, other] = [await orgWithItems(1), await startOrg()];
    org.fault({ kind: 'redirect', when: readsItems, location: other.url });
    expect((await exportWith(org, itemPlan())).error.message).to.include('redirect');
    expect(other.requests).to.deep.equal([]);
  });

  it("does not follow a page's address to another host", async () => {
    const [org, other] = [await orgWithItems(30, { limits: { queryPageRows: 5 } }), await startOrg()];
    await alterResponses(org, ({ body }) => (body.nextRecordsUrl &&= other.url + body.nextRecordsUrl));
    expect((await exportWith(org, itemPlan())).error.name).to.equal('OtherHostError');
    expect(other.requests).to.deep.equal([]);
  });
});

describe('a proxy', () => {
  /** Passes everything on to the org, and counts it. */
  async function proxyTo(org) {
    const { port } = new URL(org.url);
    const proxy = { used: 0, url: '' };
    const server = createServer((request, response) => {
      proxy.used++;
      const { pathname, search } = new URL(request.url);
      const options = { method: request.method, headers: request.headers };
      request.pipe(
        forward(org.url + pathname + search, options, (answer) =>
          answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
        ),
      );
    });
    server.on('connect', (_request, client) => {
      proxy.used++;
      const upstream = connect(Number(port), '127.0.0.1', () => client.write('HTTP/1.1 200 OK\r\n\r\n'));
      client
        .on('error', () => upstream.destroy())
        .pipe(upstream)
        .on('error', () => client.destroy())
        .pipe(client);
    });
    proxy.url = await listen(server);
    return proxy;
  }

  for (const [noProxy, isUsed] of [
    ['', true],
    ['127.0.0.1', false],
  ]) {
    it(`is ${isUsed ? 'used when the variables name one' : 'passed by for a host in NO_PROXY'}`, async () => {
      const org = await orgWithItems(3);
      await expectAllItems(org);
      const proxy = await proxyTo(org);
      const files = workspace(itemPlan());
      const env = { HTTP_PROXY: proxy.url, NO_PROXY: noProxy, no_proxy: noProxy };
      expect((await spawnSubset('export', ['-o', org.username, '-d', files.dir], { env }).done).status).to.equal(0);
      expect(files.csv('Item__c.csv')).to.have.length(3);
      expect(proxy.used > 0).to.equal(isUsed);
    });
  }
});

import { expect } from 'chai';
import { startOrg } from '../support/index.ts';
import { collection, send } from '../support/rest.ts';
import { spawnOrg } from './process.ts';

const insert = (org) =>
  send(org, 'POST', '/composite/sobjects', collection('Account', Array(4).fill({ Name: 'A' }))).then(
    ({ status }) => status,
    () => 'lost',
  );

describe('local org: faults', () => {
  const outcomes = {
    unavailable: [503, 0],
    'server-error-after-commit': [500, 4],
    'expired-token': [401, 0],
    'concurrency-limit': [403, 0],
    'daily-limit': [403, 0],
    'row-lock': [200, 2],
    'apex-limit': [200, 0],
    'storage-full': [200, 0],
    'cut-download': ['lost', 4],
    'drop-before-commit': ['lost', 0],
    'drop-after-commit': ['lost', 4],
    redirect: [307, 0],
  };
  for (const [kind, expected] of Object.entries(outcomes))
    it(`${kind} strikes once`, async () => {
      const org = await startOrg();
      const fault = org.fault({
        kind,
        batchSize: 3,
        when: (request) => request.operation === 'insert' && request.object === 'Account',
      });
      expect([await insert(org), org.count('Account')]).to.eql(expected);
      org.session.issue();
      expect([await insert(org), fault.fired]).to.eql([200, 1]);
    });

  it('commits late, on release', async () => {
    const org = await startOrg();
    const fault = org.fault({ kind: 'late-commit' });
    expect([await insert(org), org.count('Account')]).to.eql(['lost', 0]);
    await fault.release();
    expect(org.count('Account')).to.equal(4);
  });

  it('runs hooks on each side of the commit', async () => {
    const org = await startOrg();
    const seen = [];
    for (const moment of ['after', 'before'])
      org.onRequest(async () => seen.push([moment, org.count('Account')]), moment);
    await insert(org);
    expect(seen).to.eql([
      ['before', 0],
      ['after', 4],
    ]);
  });
});

describe('local org: in its own process', () => {
  it('holds the benchmark data and reports its counters', async () => {
    const org = await spawnOrg({ accounts: 10 });
    try {
      await insert(org);
      expect(await Promise.all([org.count('Account'), org.count('Task')])).to.eql([14, 50]);
      expect(await org.counters()).to.include({ apiCalls: 1, writes: 4 });
    } finally {
      await org.stop();
    }
  });
});

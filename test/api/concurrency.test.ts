import { mock } from 'node:test';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect } from 'chai';
import { ConcurrencyLimiter } from '../../src/org/concurrencyLimiter.ts';

// Long requests take 20 seconds, so these tests move the clock in place of running a command.
describe('requests in flight', () => {
  let now, limiter, running;

  beforeEach(() => {
    [now, limiter, running] = [1, new ConcurrencyLimiter(), []];
    mock.method(performance, 'now', () => now);
  });
  afterEach(() => mock.restoreAll());

  async function queue(kind: 'read' | 'write', count: number) {
    const request = () => new Promise((resolve, reject) => running.push({ kind, resolve, reject }));
    for (let index = 0; index < count; index++) limiter.run(kind, request, () => true).catch(() => {});
    await nextTurn();
  }

  async function end(how: 'resolve' | 'reject', count = running.length) {
    for (const request of running.splice(0, count)) request[how]();
    await nextTurn();
  }

  it('are five at most, reads and writes together, for as long as they are slow', async () => {
    await queue('read', 3);
    await queue('write', 30);
    await queue('read', 30);
    for (let round = 0; round < 10; round++) {
      expect(running).to.have.length(5);
      now += 25_000;
      await end('resolve');
    }
  });

  it('grow to twenty while the org answers quickly, and stop growing once one is slow', async () => {
    await queue('read', 100);
    await end('resolve');
    expect(running).to.have.length(20);
    now += 25_000;
    await end('resolve', 17);
    expect(running).to.have.length(5);
  });

  it('start at five for writes, however quick the reads were', async () => {
    await queue('read', 5);
    await end('resolve');
    await queue('write', 30);
    expect(running).to.have.length(5);
  });

  it('fall to four when the org refuses a wave of them, and further only if it refuses again', async () => {
    await queue('read', 100);
    await end('resolve');
    for (const width of [4, 2, 1, 1]) {
      await end('reject');
      expect(running).to.have.length(width);
    }
  });
});

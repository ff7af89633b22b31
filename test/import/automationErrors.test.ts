import { expect } from 'chai';
import { reject } from '../org/errors.ts';
import { startOrg, workspace } from '../support/index.ts';
import { countsOf, entry, importInto, lines, succeeded } from './imports.ts';

const range = (length, item) => Array.from({ length }, (_, n) => item(n));
const batchSizes = (org) => org.requests.filter(({ isWrite }) => isWrite).map(({ writes }) => writes[0].rows);

/** Batches go one at a time, so that later ones show what the earlier ones taught. */
const accounts = (count, settings = {}) =>
  workspace(
    { objects: [entry('SELECT Name FROM Account')], restApiBatchSize: 16, concurrencyMode: 'Serial', ...settings },
    { 'Account.csv': lines('Name', ...range(count, (n) => `A${n}`)) },
  );

describe('errors that come through a trigger or a flow', () => {
  for (const [api, settings] of Object.entries({ REST: {}, Bulk: { bulkThreshold: 1 } })) {
    for (const through of ['trigger', 'flow']) {
      for (const kind of ['row-lock', 'apex-limit']) {
        it(`are retried: ${kind} in a ${through}, over ${api}`, async () => {
          const target = await startOrg();
          const fault = target.fault({ kind, through, batchSize: 8 });
          succeeded(await importInto(target, accounts(16, settings)));
          expect([fault.fired, target.count('Account')]).to.deep.equal([1, 16]);
        });
      }
    }
  }

  it('are final where only the trigger’s own words mention a limit', async () => {
    const target = await startOrg();
    target.trigger('Account', ({ Name }) => {
      if (Name === 'A1' || Name === 'A2')
        reject('CANNOT_INSERT_UPDATE_ACTIVATE_ENTITY', 'CreditLimitTrigger: Credit limit exceeded by too many orders');
    });
    expect(countsOf(succeeded(await importInto(target, accounts(48)), 68), 'Account').failed).to.equal(2);
    expect(batchSizes(target)).to.deep.equal([16, 16, 16]);
  });
});

describe('a governor limit', () => {
  it('that one row breaks splits only that row’s batch', async () => {
    const target = await startOrg();
    const when = ({ body }) => body.includes('"A0"');
    const fault = target.fault({ kind: 'apex-limit', batchSize: 0, times: Infinity, when });
    expect(countsOf(succeeded(await importInto(target, accounts(48)), 68), 'Account').failed).to.equal(1);
    expect(fault.fired).to.equal(5);
    expect(batchSizes(target)).to.deep.equal([16, 8, 8, 4, 4, 2, 2, 1, 1, 16, 16]);
  });

  it('that a heavy row breaks only in company leaves later batches whole', async () => {
    const target = await startOrg();
    const when = ({ body }) => body.includes('"A0"');
    const fault = target.fault({ kind: 'apex-limit', batchSize: 2, times: Infinity, when });
    succeeded(await importInto(target, accounts(48)));
    expect(fault.fired).to.equal(3);
    expect(batchSizes(target)).to.deep.equal([16, 8, 8, 4, 4, 2, 2, 16, 16]);
  });

  it('that every large batch breaks makes later batches as small as needed', async () => {
    const target = await startOrg();
    const fault = target.fault({ kind: 'apex-limit', batchSize: 5, times: Infinity });
    succeeded(await importInto(target, accounts(32)));
    expect(fault.fired).to.equal(3);
    expect(batchSizes(target)).to.deep.equal([16, 8, 8, ...range(8, () => 4)]);
  });
});

describe('wide rows', () => {
  it('go in batches that are bounded in bytes, and so are all batches in flight', async () => {
    const schema = { Page__c: { fields: { Text__c: { type: 'textarea', length: 131_072 } } } };
    const target = await startOrg({ schema, busy: { triggerMs: 10 } });
    const folder = workspace(
      { objects: [entry('SELECT Name, Text__c FROM Page__c')] },
      { 'Page__c.csv': lines('Name,Text__c', ...range(220, (n) => `P${n},${'x'.repeat(120_000)}`)) },
    );
    let inFlight = 0;
    let peak = 0;
    target.onRequest(({ isWrite, body }) => isWrite && (peak = Math.max(peak, (inFlight += body.length))));
    target.onRequest(({ isWrite, body }) => isWrite && (inFlight -= body.length), 'after');
    succeeded(await importInto(target, folder));
    expect(target.count('Page__c')).to.equal(220);
    expect(Math.max(...batchSizes(target))).to.equal(16);
    expect(peak).to.be.below(18_000_000);
  });
});

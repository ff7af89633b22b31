import assert from 'node:assert/strict';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { startOrg } from '../support/index.ts';
import { ASYNC, collection, send } from '../support/rest.ts';

const insert = (org, object, records) => send(org, 'POST', '/composite/sobjects', collection(object, records));
const codes = ({ body }) => body.map(({ errors }) => errors[0]?.statusCode);

describe('a busy local org', () => {
  it('makes a write wait for a parent that another write holds until it responds', async () => {
    const org = await startOrg({ busy: {} });
    const AccountId = org.insert('Account', { Name: 'Harbor' });
    const { promise: responded, resolve: respond } = Promise.withResolvers<void>();
    org.onRequest((request) => request.object === 'Contact' && responded, 'after');
    const first = insert(org, 'Contact', [{ LastName: 'Berg', AccountId }]);
    while (org.count('Contact') === 0) await nextTurn();
    const second = insert(org, 'Case', [{ AccountId }]);
    while (org.locks.waits === 0) await nextTurn();
    assert.equal(org.count('Case'), 0);
    respond();
    assert.deepEqual((await Promise.all([first, second])).map(codes), [[undefined], [undefined]]);
    assert.equal(org.locks.errors, 0);
  });

  it('fails only the blocked rows of an insert, update or delete when the wait runs out', async () => {
    const org = await startOrg({ busy: { lockWaitMs: 1 } });
    const accounts = org.insert('Account', [{ Name: 'Held' }, { Name: 'Free' }]);
    const contacts = accounts.map((AccountId) => ({ LastName: 'Berg', AccountId }));
    const ids = org.insert('Contact', contacts);
    org.locks.hold([accounts[0], org.userId]);
    const changes = ids.map((Id) => ({ Id, Title: 'Buyer' }));
    const replies = [
      await insert(org, 'Contact', contacts),
      await send(org, 'PATCH', '/composite/sobjects', collection('Contact', changes)),
      await send(org, 'DELETE', `/composite/sobjects?ids=${ids.join()}`),
    ];
    for (const reply of replies) assert.deepEqual(codes(reply), ['UNABLE_TO_LOCK_ROW', undefined]);
    assert.deepEqual([org.locks.waits, org.locks.errors], [3, 3]);
    assert.deepEqual(codes(await insert(org, 'Account', [{ Name: 'Branch', ParentId: accounts[0] }])), [undefined]);
  });

  it('locks for a Bulk batch too', async () => {
    const org = await startOrg({ busy: { lockWaitMs: 1, triggerMs: 1 } });
    const accounts = org.insert('Account', [{ Name: 'Held' }, { Name: 'Free' }]);
    org.locks.hold([accounts[0]]);
    const job = await send(org, 'POST', `${ASYNC}/job`, { operation: 'insert', object: 'Case', contentType: 'JSON' });
    await send(
      org,
      'POST',
      `${ASYNC}/job/${job.body.id}/batch`,
      accounts.map((AccountId) => ({ AccountId })),
    );
    await org.jobsDone();
    assert.deepEqual(
      org.rows('Case').map(({ AccountId }) => AccountId),
      [accounts[1]],
    );
    assert.equal(org.locks.errors, 1);
  });
});

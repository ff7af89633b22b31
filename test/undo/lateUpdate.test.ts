import { expect } from 'chai';
import { entry, importInto, lines, succeeded, valuesOf } from '../import/imports.ts';
import { spawnSubset, startOrg, subset, workspace } from '../support/index.ts';

const isUpdate = ({ operation }) => operation === 'update';

async function accountToUpdate(settings = {}) {
  const org = await startOrg();
  org.insert('Account', { Name: 'Harbor', Phone: 'old' });
  const plan = { objects: [entry('SELECT Name, Phone FROM Account', 'Upsert')], ...settings };
  const folder = workspace(plan, { 'Account.csv': lines('Name,Phone', 'Harbor,new') });
  return {
    org,
    folder,
    phone: () => valuesOf(org, 'Account', 'Phone').join(),
    undo: async () => succeeded(await subset('undo', '-o', org.username, '-d', folder.dir, '--no-prompt')),
  };
}

async function killImport({ org, folder }, when) {
  const { child, done } = spawnSubset('import', ['-o', org.username, '-d', folder.dir]);
  const stop = org.onRequest((request) => when(request) && child.kill('SIGKILL') && done);
  expect((await done).signal).to.equal('SIGKILL');
  stop();
}

const mayStillLand = ({ warnings }) => warnings.some((text) => text.includes('may still be saved'));

describe('undo of an update that is saved late', () => {
  it('restores the old values of a REST update that was in flight at a kill', async () => {
    const world = await accountToUpdate();
    const fault = world.org.fault({ kind: 'late-commit', when: isUpdate });
    await killImport(world, isUpdate);
    expect(mayStillLand(await world.undo())).to.equal(true);
    await fault.release();
    expect([fault.fired, world.phone()]).to.deep.equal([1, 'new']);
    await world.undo();
    expect(world.phone()).to.equal('old');
  });

  it('restores them again when the first try of a retried update is saved after the undo', async () => {
    const { org, folder, undo, phone } = await accountToUpdate();
    const fault = org.fault({ kind: 'late-commit', when: isUpdate });
    succeeded(await importInto(org, folder));
    expect([mayStillLand(await undo()), phone()]).to.deep.equal([true, 'old']);
    await fault.release();
    expect([fault.fired, phone()]).to.deep.equal([1, 'new']);
    await undo();
    expect(phone()).to.equal('old');
  });

  it('asks a Bulk job whether it has ended', async () => {
    const world = await accountToUpdate({ alwaysUseBulkApiToUpdateRecords: true });
    const hold = world.org.holdJobs();
    await killImport(world, ({ api, method }) => api.startsWith('bulk') && method === 'GET');
    expect([mayStillLand(await world.undo()), world.phone()]).to.deep.equal([true, 'old']);
    hold.release();
    await world.org.jobsDone();
    expect(world.phone()).to.equal('new');
    expect([mayStillLand(await world.undo()), world.phone()]).to.deep.equal([false, 'old']);
  });

  it('says nothing of an update that got its response', async () => {
    const { org, folder, undo, phone } = await accountToUpdate();
    succeeded(await importInto(org, folder));
    expect([mayStillLand(await undo()), phone()]).to.deep.equal([false, 'old']);
  });
});

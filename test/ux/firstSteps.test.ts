import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { cacheCommand } from '../../node_modules/@oclif/core/lib/util/cache-command.js';
import { expect } from 'chai';
import { loadCommand } from '../support/loadCommand.ts';
import { spawnSubset, startOrg, subset, workspace } from '../support/index.ts';

const accounts = { query: 'SELECT Name FROM Account', operation: 'Upsert', externalId: 'Name' };

describe('the first steps of a new user', () => {
  it("finds --json in every command's help", async () => {
    for (const file of readdirSync(join(import.meta.dirname, '../../src/commands/subset'))) {
      const { Command } = await loadCommand(file.replace('.ts', ''));
      expect((await cacheCommand(Command)).flags, file).to.include.keys('json', 'flags-dir');
    }
  });

  it('may call the org to read --source-org, also when sf has another default org', async () => {
    const [source] = [await startOrg({ alias: 'live' }), await startOrg({ alias: 'trial' })];
    source.insert('Account', { Name: 'Harbor' });
    const { dir, read } = workspace({ objects: [accounts] });
    const flags = ['--source-org', 'live', '--dir', dir];
    const { stdout } = await spawnSubset('export', flags, { env: { SF_TARGET_ORG: 'trial' } }).done;

    expect(read('Account.csv')).to.include('Harbor');
    expect(stdout).to.include(`sf subset import --target-org <sandbox> --dir ${dir} --dry-run`);
    expect((await subset('estimate', '-s', 'live', '-d', dir)).result.storageBytes).to.equal(2048);
    const { status, error } = await subset('export', flags, '--target-org', 'trial');
    expect(status).to.equal(2);
    expect(error.actions.join()).to.include('Name one org.');
    expect(read('Account.csv')).to.include('Harbor');
  });

  it('hears why --source-folder needs an org', async () => {
    const { dir } = workspace({ objects: [accounts] });
    const { error } = await subset('estimate', '--dir', dir, '--source-folder', dir);

    expect(error.actions.join()).to.include('any org that has the same objects');
  });

  it('is asked about the org by its alias', async () => {
    const org = await startOrg({ alias: 'trial' });
    org.insert('Account', { Name: 'Old' });
    const { dir } = workspace({ objects: [{ ...accounts, deleteOldData: true }] }, { 'Account.csv': 'Name\nHarbor\n' });
    const flags = ['--target-org', 'trial', '--dir', dir];

    expect((await subset('import', flags)).error.message).to.include('This deletes 1 Account from trial.');
    await subset('import', flags, '--no-prompt');
    expect((await subset('undo', flags)).error.message).to.include('records in trial.');
  });
});

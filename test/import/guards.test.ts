import { statSync } from 'node:fs';
import { expect } from 'chai';
import { startOrg, subset, workspace } from '../support/index.ts';
import { entry, importInto, lines, refused, succeeded } from './imports.ts';

const accounts = (operation = 'Insert') =>
  workspace({ objects: [entry('SELECT Name FROM Account', operation)] }, { 'Account.csv': lines('Name', 'A') });

describe('the guards', () => {
  it('let a job into production only with that org’s id', async () => {
    const [target, other] = [await startOrg({ kind: 'production' }), await startOrg()];
    const folder = accounts();
    expect(refused(await importInto(target, folder, '--no-prompt'), 'ProductionOrgError')).to.include(
      `--allow-org ${target.id}`,
    );
    refused(await importInto(target, folder, '--allow-org', other.id), 'ProductionOrgError');
    expect(target.writes).to.equal(0);
    succeeded(await importInto(target, folder, '--allow-org', target.id.slice(0, 15)));
    refused(await subset('undo', '-o', target.username, '-d', folder.dir, '--no-prompt'), 'ProductionOrgError');
    expect(target.count('Account')).to.equal(1);
  });

  it('keep inserts and deletes out of the org that the rows came from, and let updates in', async () => {
    const org = await startOrg();
    const Id = org.insert('Account', { Name: 'A', Phone: '1' });
    const folder = workspace({ objects: [entry('SELECT Name, Phone FROM Account')] });
    succeeded(await subset('export', '-o', org.username, '-d', folder.dir));
    refused(await importInto(org, folder), 'SourceOrgError');
    refused(await importInto(org, folder, '--source-org', org.username), 'SourceOrgError');
    folder.write('export.json', { objects: [entry('SELECT Id FROM Account', 'DeleteHierarchy')] });
    refused(await importInto(org, folder, '--no-prompt'), 'SourceOrgError');
    expect(org.writes).to.equal(0);

    org.update('Account', { Id, Phone: '2' });
    folder.write('export.json', {
      objects: [entry('SELECT Name, Phone FROM Account', 'Update', { externalId: 'Id' })],
    });
    succeeded(await importInto(org, folder));
    expect(org.rows('Account').map(({ Phone }) => Phone)).to.deep.equal(['1']);
  });

  it('refuse a job that the free storage cannot hold, unless its own deletes make room', async () => {
    const target = await startOrg({ limits: { dataStorageMB: 2 } });
    target.seed(
      'Lead',
      Array.from({ length: 600 }, () => ({ LastName: 'L', Company: 'C' })),
    );
    const folder = accounts();
    folder.write('Account.csv', lines('Name', ...Array.from({ length: 590 }, (_, n) => `A${n}`)));
    refused(await importInto(target, folder), 'TooLittleStorageError');
    expect(target.writes).to.equal(0);
    folder.write('export.json', {
      objects: [entry('SELECT Id FROM Lead', 'Delete'), entry('SELECT Name FROM Account')],
    });
    succeeded(await importInto(target, folder, '--no-prompt'));
    expect(target.count('Account')).to.equal(590);
  });

  it('refuse a job that would use up the daily API calls', async () => {
    const target = await startOrg({ limits: { dailyApiRequests: 14 } });
    const folder = accounts();
    folder.write('Account.csv', lines('Name', ...Array.from({ length: 3000 }, (_, n) => `A${n}`)));
    refused(await importInto(target, folder), 'NotEnoughApiCallsError');
    expect(target.writes).to.equal(0);
  });
});

describe('.subset/', () => {
  it('is private, ignores itself in git, and holds no token', async () => {
    const target = await startOrg();
    const folder = accounts();
    succeeded(await importInto(target, folder));
    expect(folder.read('.subset/.gitignore')).to.equal('*\n');
    for (const name of ['.subset', ...folder.list().filter((file) => file.startsWith('.subset'))]) {
      expect(statSync(folder.path(name)).mode & 0o077, name).to.equal(0);
    }
    for (const name of folder.list())
      expect(folder.read(name)).not.to.include(target.accessToken).and.not.to.include(target.refreshToken);
  });

  it('of a newer format is refused and left as it is', async () => {
    const target = await startOrg();
    const folder = accounts();
    folder.write('.subset/version', '3\n');
    expect(refused(await importInto(target, folder), 'NewerStateError')).to.include('version 2');
    expect([target.writes, folder.list()]).to.deep.equal([0, ['.subset/version', 'Account.csv', 'export.json']]);
  });

  it('that is damaged is refused by name', async () => {
    const target = await startOrg();
    const folder = accounts();
    folder.write(`.subset/target-${target.id}.db`, 'cut short by a cache '.repeat(50));
    expect(refused(await importInto(target, folder), 'JournalDamagedError')).to.include(`target-${target.id}.db`);
    expect(target.writes).to.equal(0);
  });

  it('serves one run at a time', async () => {
    const target = await startOrg();
    const folder = accounts();
    let second;
    target.onRequest(async ({ isWrite }) => isWrite && (await (second ??= importInto(target, folder))));
    succeeded(await importInto(target, folder));
    refused(await second, 'StateInUseError');
    expect(target.count('Account')).to.equal(1);
  });
});

import { expect } from 'chai';
import { startOrg, workspace } from '../support/index.ts';
import { entry, importInto, lines, refused, succeeded } from './imports.ts';

const accounts = (count) =>
  workspace(
    { objects: [entry('SELECT Name FROM Account')] },
    { 'Account.csv': lines('Name', ...Array.from({ length: count }, (_, n) => `A${n}`)) },
  );

describe('free storage that the org reports late', () => {
  it('refuses the job with the flag that passes the check', async () => {
    const target = await startOrg({ limits: { dataStorageMB: 5, staleStorageMB: 5 } });
    const folder = accounts(3);
    expect(refused(await importInto(target, folder), 'TooLittleStorageError')).to.include('--skip-storage-check');
    succeeded(await importInto(target, folder, '--skip-storage-check'));
    expect(target.count('Account')).to.equal(3);
  });

  it('stops the job if storage really is full, so that it can be resumed', async () => {
    const target = await startOrg({ limits: { dataStorageMB: 4 / 1024, staleStorageMB: 5 } });
    const folder = accounts(3);
    refused(await importInto(target, folder, '--skip-storage-check'), 'StorageFullError');
    target.limits.dataStorageMB = 5;
    succeeded(await importInto(target, folder, '--skip-storage-check'));
    expect(target.count('Account')).to.equal(3);
  });
});

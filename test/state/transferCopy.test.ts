import { rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect } from 'chai';
import { countsOf, entry, importInto, refused, succeeded, valuesOf } from '../import/imports.ts';
import { startOrg, subset, workspace } from '../support/index.ts';
import { digestsOf, transferFiles } from './stateFolder.ts';

const reload = (fields = 'Name') => ({
  objects: [entry(`SELECT ${fields} FROM Account`, 'Insert', { deleteOldData: true })],
});

describe('a job that deletes its own source records and loads them again', () => {
  async function start() {
    const org = await startOrg();
    org.insert('Account', [{ Name: 'A' }, { Name: 'B' }]);
    const folder = workspace(reload());
    const run = (...flags) =>
      importInto(org, folder, '--source-org', org.username, '--allow-org', org.id, '--no-prompt', ...flags);
    return { org, folder, run };
  }

  async function stoppedAfterTheDelete() {
    const job = await start();
    const fault = job.org.fault({ kind: 'storage-full' });
    refused(await job.run(), 'StorageFullError');
    expect([fault.fired, job.org.count('Account')]).to.deep.equal([1, 0]);
    return job;
  }

  it('resumes with its rows after any dry run', async () => {
    const { org, folder, run } = await stoppedAfterTheDelete();
    const before = digestsOf(folder);
    expect(countsOf(succeeded(await run('--dry-run')), 'Account').inserted).to.equal(2);
    succeeded(await run('--dry-run', '--restart'));
    folder.write('export.json', reload('Name, Phone'));
    succeeded(await run('--dry-run'));
    folder.write('export.json', reload());
    expect(digestsOf(folder)).to.deep.equal(before);
    succeeded(await run());
    expect([valuesOf(org, 'Account'), transferFiles(folder)]).to.deep.equal([['A', 'B'], []]);
  });

  it('keeps a rejected row, and the next run sends that row alone', async () => {
    const { org, folder, run } = await start();
    const allow = org.validate('Account', ({ Name }) => Name === 'B' && 'No B');
    succeeded(await run(), 68);
    allow();
    org.insert('Account', { Name: 'Made since' });
    expect(countsOf(succeeded(await run()), 'Account')).to.include({ inserted: 1, deleted: 0 });
    expect([valuesOf(org, 'Account'), transferFiles(folder)]).to.deep.equal([['A', 'B', 'Made since'], []]);
  });

  it('is not replaced by an edited plan', async () => {
    const { org, folder, run } = await stoppedAfterTheDelete();
    folder.write('export.json', reload('Name, Phone'));
    expect(refused(await run(), 'OnlyCopyError')).to.include(dirname(transferFiles(folder)[0]));
    folder.write('export.json', reload());
    succeeded(await run());
    expect(valuesOf(org, 'Account')).to.deep.equal(['A', 'B']);
  });

  it('resumes with its rows after a --restart that was refused', async () => {
    const { org, folder, run } = await stoppedAfterTheDelete();
    org.insert('Account', { Name: 'Made since' });
    refused(await importInto(org, folder, '--source-org', org.username, '--restart'), 'SourceOrgError');
    succeeded(await run());
    expect(valuesOf(org, 'Account')).to.deep.equal(['A', 'B', 'Made since']);
  });

  for (const way of ['--restart', 'undo']) {
    it(`leaves its files, and names them, after ${way}`, async () => {
      const { org, folder, run } = await stoppedAfterTheDelete();
      const [file] = transferFiles(folder);
      const undo = () => subset('undo', '-o', org.username, '-d', folder.dir, '--allow-org', org.id, '--no-prompt');
      const outcome = succeeded(await (way === 'undo' ? undo() : run(way)));
      expect(outcome.warnings.join()).to.include(dirname(file));
      succeeded(await run());
      expect([transferFiles(folder), folder.csv(file).length]).to.deep.equal([[file], 2]);
    });
  }

  it('does not resume from the emptied org when its files are gone', async () => {
    const { folder, run } = await stoppedAfterTheDelete();
    rmSync(folder.path(dirname(transferFiles(folder)[0])), { recursive: true });
    expect(refused(await run(), 'OnlyCopyMissingError')).to.include('--restart');
  });
});

describe('a job between two orgs', () => {
  it('keeps its files while a row has failed, and the next run reads the corrected source', async () => {
    const [source, target] = [await startOrg(), await startOrg()];
    const [, Id] = source.insert('Account', [{ Name: 'Good' }, { Name: 'Bad' }]);
    target.validate('Account', ({ Name }) => Name === 'Bad' && 'Bad name');
    const folder = workspace({ objects: [entry('SELECT Name FROM Account')] });
    succeeded(await importInto(target, folder, '--source-org', source.username), 68);
    expect(folder.csv(transferFiles(folder)[0])).to.have.length(2);
    source.update('Account', { Id, Name: 'Corrected' });
    succeeded(await importInto(target, folder, '--source-org', source.username));
    expect([valuesOf(target, 'Account'), transferFiles(folder)]).to.deep.equal([['Corrected', 'Good'], []]);
  });
});

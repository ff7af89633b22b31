import { chmodSync, closeSync, copyFileSync, openSync, rmSync, statSync, truncateSync, writeSync } from 'node:fs';
import { DatabaseSync } from 'node:sqlite';
import { expect } from 'chai';
import { entry, importInto, lines, refused, succeeded } from '../import/imports.ts';
import { startOrg, subset, workspace } from '../support/index.ts';

const plan = { objects: [entry('SELECT Name FROM Account')] };

async function imported() {
  const org = await startOrg();
  const folder = workspace(plan, { 'Account.csv': lines('Name', 'A', 'B') });
  succeeded(await importInto(org, folder));
  return { org, folder, journal: folder.path(`.subset/target-${org.id}.db`) };
}

function runSql(path, sql) {
  const db = new DatabaseSync(path);
  db.exec(sql);
  db.close();
}

describe('a damaged journal', () => {
  const damages = {
    empty: (path) => truncateSync(path),
    'cut in half': (path) => truncateSync(path, statSync(path).size / 2),
    'overwritten in the middle': (path) => {
      const file = openSync(path, 'r+');
      writeSync(file, Buffer.alloc(8192, 'x'), 0, 8192, 3 * 4096);
      closeSync(file);
    },
    'without its id map': (path) => runSql(path, 'DROP TABLE map'),
    "another program's database": (path) => {
      rmSync(path);
      runSql(path, 'CREATE TABLE songs (title TEXT)');
    },
    "another org's journal": async (path) => copyFileSync((await imported()).journal, path),
  };
  for (const [name, damage] of Object.entries(damages)) {
    it(`is refused, by a dry run too, and is no fresh start: ${name}`, async () => {
      const { org, folder, journal } = await imported();
      await damage(journal);
      for (const flags of [['--dry-run'], [], []])
        expect(refused(await importInto(org, folder, ...flags), 'JournalDamagedError')).to.include(journal);
      expect(org.count('Account')).to.equal(2);
    });
  }

  it('is not what a kill leaves while the journal is first made', async () => {
    const org = await startOrg();
    const folder = workspace(plan, { 'Account.csv': lines('Name', 'A'), [`.subset/target-${org.id}.db.new`]: 'half' });
    succeeded(await importInto(org, folder));
    expect(folder.list().filter((name) => name.endsWith('.new'))).to.deep.equal([]);
  });
});

describe('other damage to .subset/', () => {
  const damages = [
    ['version', ''],
    ['version', '<<<<<<< HEAD'],
    ['lock', 'not a database '.repeat(20)],
    ['exported.json', '{"stamp": "cut sh'],
    ['exported.json', '[]'],
    ['swap.json', ''],
  ];
  for (const [name, content] of damages) {
    it(`is refused with the file's name: ${name} holding "${content.slice(0, 14)}"`, async () => {
      const { org, folder } = await imported();
      folder.write(`.subset/${name}`, content);
      expect(refused(await importInto(org, folder), 'StateDamagedError')).to.include(folder.path(`.subset/${name}`));
    });
  }

  it('is refused where an empty secret would make the masks guessable', async () => {
    const org = await startOrg();
    org.insert('Account', { Name: 'Real' });
    const masks = { updateWithMockData: true, mockFields: [{ name: 'Name', pattern: 'name' }] };
    const folder = workspace({ objects: [{ ...plan.objects[0], ...masks }] }, { '.subset/mask-secret': '' });
    expect(refused(await subset('export', '-o', org.username, '-d', folder.dir), 'StateDamagedError')).to.include(
      'mask-secret',
    );
  });

  it('is refused when .subset is a file', async () => {
    const outcome = await importInto(await startOrg(), workspace(plan, { '.subset': 'text' }));
    expect(refused(outcome, 'NotAFolderError')).to.include('.subset');
  });
});

describe('a working directory', () => {
  it('that is a file is refused by every command', async () => {
    const [org, folder] = [await startOrg(), workspace(plan, { 'backup.zip': 'PK' })];
    for (const command of [['import'], ['export'], ['estimate'], ['init', '--from', 'Account']]) {
      const outcome = await subset(...command, '-o', org.username, '-d', folder.path('backup.zip'));
      expect(refused(outcome, 'NotAFolderError')).to.include('backup.zip');
    }
  });

  it('that is read-only is refused with a remedy, and serves a dry run', async function () {
    // Root may write anywhere, and Windows has no such mode.
    if (!process.getuid?.()) this.skip();
    const org = await startOrg();
    const folder = workspace(plan, { 'Account.csv': lines('Name', 'A') });
    chmodSync(folder.dir, 0o555);
    const [dryRun, run] = [await importInto(org, folder, '--dry-run'), await importInto(org, folder)];
    chmodSync(folder.dir, 0o755);
    succeeded(dryRun);
    expect(refused(run, 'StateNotWritableError')).to.include('--dir');
  });
});

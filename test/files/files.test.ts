import { createHash } from 'node:crypto';
import { readFileSync, rmSync, symlinkSync } from 'node:fs';
import { expect } from 'chai';
import { deleteNamedDuplicates } from '../import/duplicates.ts';
import { spawnSubset, startOrg, workspace } from '../support/index.ts';
import { attempt, run, snapshot } from '../export/exports.ts';

/** Every byte value, and a line that looks like the end of a multipart body. */
const BINARY = Buffer.concat([
  Buffer.from(Array.from({ length: 70_000 }, (_, n) => n % 256)),
  Buffer.from('\r\n--x--\r\n'),
]);
const md5 = (bytes) => createHash('md5').update(bytes).digest('hex');
const base64 = (bytes) => Buffer.from(bytes).toString('base64');

const planWith = (args = {}, entry = {}) => ({
  objects: [
    {
      query: "SELECT Name FROM Account WHERE Name != 'Other'",
      operation: 'Upsert',
      externalId: 'Name',
      afterAddons: [{ module: 'core:ExportFiles', args }],
      ...entry,
    },
  ],
});

function publish(org, Title: string, bytes, FirstPublishLocationId: string) {
  const id = org.insert('ContentVersion', {
    Title,
    PathOnClient: `${Title}.bin`,
    VersionData: base64(bytes),
    FirstPublishLocationId,
  });
  return org.row(id).ContentDocumentId;
}

async function sourceOrg() {
  const org = await startOrg();
  const [a, b, other] = org.insert('Account', [{ Name: 'A' }, { Name: 'B' }, { Name: 'Other' }]);
  const shared = publish(org, '../../Shared', 'first draft', a);
  org.insert('ContentVersion', {
    ContentDocumentId: shared,
    Title: '../../Shared',
    PathOnClient: '../../x.bin',
    VersionData: base64(BINARY),
  });
  org.insert(
    'ContentDocumentLink',
    [b, other].map((LinkedEntityId) => ({ LinkedEntityId, ContentDocumentId: shared, ShareType: 'I' })),
  );
  publish(org, 'Not ours', 'other', other);
  const attachment = org.insert('Attachment', {
    ParentId: a,
    Name: '=scan.pdf',
    Body: base64('scan'),
    ContentType: 'application/pdf',
  });
  org.insert('Attachment', { ParentId: a, Name: '=scan.pdf', Body: base64('scan'), ContentType: 'application/pdf' });
  org.insert('Note', { ParentId: b, Title: 'Call', Body: 'Line 1\nLine 2' });
  return { org, a, b, shared, attachment };
}

/** What each account has, in terms that hold in any org. */
function filesIn(org) {
  const nameOf = (id: string) => org.row(id).Name;
  const latest = org.rows('ContentVersion').filter(({ IsLatest }) => IsLatest);
  const links = org.rows('ContentDocumentLink').filter(({ LinkedEntityId }) => LinkedEntityId.startsWith('001'));
  return [
    ...links.map(({ LinkedEntityId, ContentDocumentId, ShareType }) => {
      const { Title, VersionData } = latest.find((version) => version.ContentDocumentId === ContentDocumentId);
      return [nameOf(LinkedEntityId), Title, ShareType, md5(VersionData)];
    }),
    ...org
      .rows('Attachment')
      .map(({ ParentId, Name, ContentType, Body }) => [nameOf(ParentId), Name, ContentType, md5(Body)]),
    ...org.rows('Note').map(({ ParentId, Title, Body }) => [nameOf(ParentId), Title, Body]),
  ]
    .filter(([name]) => name !== 'Other')
    .map((parts) => parts.join(' | '))
    .sort();
}

const countsOf = ({ result }, name: string) => result.sets[0].objects.find((object) => object.name === name);

async function exported(plan = planWith()) {
  const [source, target] = [await sourceOrg(), await startOrg()];
  const folder = workspace(plan);
  const { warnings } = await run('export', source.org, folder);
  return { ...source, target, folder, warnings };
}

describe('files: export', () => {
  it("writes the latest bytes of the subset's files under their ids, a shared one once", async () => {
    const { org, folder, a, b } = await exported();
    const [version, ...others] = folder.csv('ContentVersion.csv');
    expect(others).to.deep.equal([]);
    expect(version).to.include({ Title: '../../Shared', VersionData: `files/exported/${version.Id}` });
    expect(md5(readFileSync(folder.path(version.VersionData)))).to.equal(md5(BINARY));
    expect(folder.csv('ContentDocumentLink.csv').map((link) => link.LinkedEntityId)).to.have.members([a, b]);
    expect(folder.csv('Attachment.csv').map(({ Body }) => folder.read(Body))).to.deep.equal(['scan', 'scan']);
    expect(folder.list().filter((name) => name.startsWith('files'))).to.have.length(3);

    const first = snapshot(folder);
    const fault = org.fault({ kind: 'cut-download', when: ({ path }) => path.endsWith('/VersionData') });
    await run('export', org, folder);
    expect(fault.fired).to.equal(1);
    expect(snapshot(folder)).to.deep.equal(first);
  });

  it('leaves out what maxFileSize or sourceWhere excludes, with its links', async () => {
    for (const args of [{ maxFileSize: 1000 }, { sourceWhere: "Title = 'None'" }]) {
      const { folder, warnings } = await exported(planWith(args));
      expect([folder.csv('ContentVersion.csv'), folder.csv('ContentDocumentLink.csv')]).to.deep.equal([[], []]);
      expect(folder.csv('Attachment.csv')).to.have.length(2);
      expect(warnings.join().includes('maxFileSize')).to.equal('maxFileSize' in args);
    }
  });

  it("drops the contents of deleted files, and never a user's own", async () => {
    const { org, folder, attachment } = await exported();
    folder.write('files/mine.txt', 'mine');
    org.delete(attachment);
    await run('export', org, folder);
    expect([folder.exists(`files/exported/${attachment}`), folder.exists('files/mine.txt')]).to.deep.equal([
      false,
      true,
    ]);
    folder.write('files/exported/mine.txt', 'mine');
    expect((await attempt('export', org, folder)).error.name).to.equal('WouldOverwriteError');
  });
});

describe('files: import', () => {
  for (const operation of ['Insert', 'Upsert']) {
    it(`loads them byte for byte with ${operation}, and a second run writes nothing`, async () => {
      const { org, target, folder } = await exported({
        ...planWith({}, { operation }),
        excludeIdsFromCSVFiles: operation === 'Upsert',
      });
      const predicted = await run('import', target, folder, '--dry-run');
      expect((await attempt('verify', target, folder)).status).to.not.equal(0);
      const first = await run('import', target, folder);
      expect(filesIn(target)).to.deep.equal(filesIn(org));
      expect(target.count('ContentDocument')).to.equal(1);
      expect(first.result.sets[0].objects.map(({ inserted }) => inserted)).to.deep.equal([2, 1, 2, 2, 1]);
      expect(predicted.result.sets).to.deep.equal(first.result.sets);
      await run('verify', target, folder);

      const { writes } = target;
      if (operation === 'Upsert') rmSync(folder.path('.subset'), { recursive: true });
      expect(countsOf(await run('import', target, folder), 'Attachment')).to.include({ read: 2, unchanged: 2 });
      expect(target.writes).to.equal(writes);
    });
  }

  it('copies them from org to org, leaving none on disk', async () => {
    const [{ org }, target, folder] = [await sourceOrg(), await startOrg(), workspace(planWith())];
    await run('import', target, folder, '--source-org', org.username);
    expect(filesIn(target)).to.deep.equal(filesIn(org));
    expect(folder.list().filter((name) => /exported\/|\.csv$/.test(name))).to.deep.equal([]);
  });

  it('gives changed files their new bytes, which verify notices and undo takes back', async () => {
    const { org, target, folder, shared, attachment } = await exported();
    await run('import', target, folder);
    const before = filesIn(target);
    org.insert('ContentVersion', {
      ContentDocumentId: shared,
      Title: 'Renamed',
      PathOnClient: 'x.bin',
      VersionData: base64('new'),
    });
    org.update('Attachment', { Id: attachment, Body: base64('SCAN') });
    org.update('Note', { Id: org.rows('Note')[0].Id, Body: 'Changed' });
    await run('export', org, folder);
    const { result } = await attempt('verify', target, folder);
    expect(result.differences.map(({ field }) => field)).to.have.members(['VersionData', 'Title', 'Body', 'Body']);

    expect(countsOf(await run('import', target, folder), 'Attachment')).to.include({ updated: 1, unchanged: 1 });
    expect(filesIn(target)).to.deep.equal(filesIn(org));
    expect(target.count('ContentDocument')).to.equal(1);
    expect(countsOf(await run('import', target, folder), 'Attachment')).to.include({ unchanged: 2 });
    await run('undo', target, folder, '--no-prompt');
    expect(filesIn(target)).to.deep.equal(before);
  });

  it('matches by title only within targetWhere, and with Update inserts nothing', async () => {
    for (const [args, documents, attachments] of [
      [{}, 1, 2],
      [{ targetWhere: "Description = 'Ours'" }, 2, 2],
      [{ operation: 'Update' }, 1, 0],
    ] as const) {
      const { target, folder } = await exported(planWith(args));
      publish(target, '../../SHARED', 'theirs', target.insert('Account', { Name: 'A' }));
      await run('import', target, folder);
      expect([target.count('ContentDocument'), target.count('Attachment')]).to.deep.equal([documents, attachments]);
      expect(filesIn(target).join()).to.contain(md5(BINARY));
    }
  });

  it('is undone whole, but for a file that someone has shared since', async () => {
    const { target, folder } = await exported();
    await run('import', target, folder);
    await run('undo', target, folder, '--no-prompt');
    for (const object of ['Account', 'ContentDocument', 'Attachment', 'Note'])
      expect(target.count(object), object).to.equal(0);

    await run('import', target, folder);
    const ContentDocumentId = target.rows('ContentDocument')[0].Id;
    target.insert('ContentDocumentLink', {
      ContentDocumentId,
      LinkedEntityId: target.insert('Account', { Name: 'Theirs' }),
    });
    await attempt('undo', target, folder, '--no-prompt');
    expect([target.count('Account'), target.count('ContentDocument')]).to.deep.equal([1, 1]);
  });

  it("deletes the records' old files only once that is confirmed", async () => {
    const { org, target, folder } = await exported(planWith({ deleteOldData: true }));
    const [a, other] = target.insert('Account', [{ Name: 'A' }, { Name: 'Other' }]);
    for (const id of [a, other]) publish(target, 'Old', 'old', id);
    target.insert('Note', { ParentId: a, Title: 'Old' });
    expect((await attempt('import', target, folder)).status).to.equal(1);
    expect(target.writes).to.equal(0);
    expect(countsOf(await run('import', target, folder, '--no-prompt'), 'ContentVersion')).to.include({
      deleted: 1,
      inserted: 1,
    });
    expect(filesIn(target)).to.deep.equal(filesIn(org));
    expect(target.count('ContentDocument')).to.equal(2);
  });

  for (const deleteOldData of [undefined, false]) {
    it(`stores one copy of a document however often its records are refreshed (deleteOldData: ${deleteOldData})`, async () => {
      const { org, target, folder } = await exported(
        planWith({ deleteOldData }, { operation: 'Insert', deleteOldData: true }),
      );
      for (let times = 0; times < 2; times++) await run('import', target, folder, '--no-prompt');
      expect(filesIn(target)).to.deep.equal(filesIn(org));
      expect(target.count('ContentDocument')).to.equal(1);
    });
  }

  it('reports a refused file, and those of a refused row, with exit 68', async () => {
    const { org, target, folder } = await exported();
    const rules = [
      target.validate('Account', ({ Name }) => Name === 'B' && 'No B'),
      target.validate('Attachment', () => 'No scans'),
    ];
    const outcome = await attempt('import', target, folder);
    expect(outcome.status).to.equal(68);
    expect(countsOf(outcome, 'Attachment')).to.include({ read: 2, failed: 2 });
    expect(countsOf(outcome, 'ContentDocumentLink')).to.include({ inserted: 1, skipped: 1 });
    expect(readFileSync(outcome.result.failedRowsFile, 'utf8'))
      .to.match(/Attachment\.csv.*No scans/)
      .and.match(/Note\.csv.*No B/);
    for (const remove of rules) remove();
    await run('import', target, folder);
    expect(filesIn(target)).to.deep.equal(filesIn(org));
  });

  it('refuses a file whose title matches two files of its record', async () => {
    const { target, folder } = await exported();
    const account = target.insert('Account', { Name: 'A' });
    for (const bytes of ['one', 'two']) publish(target, '../../Shared', bytes, account);
    expect((await attempt('import', target, folder)).error.name).to.equal('AmbiguousFileError');
    expect(target.writes).to.equal(0);
  });

  it('refuses files that the target has no room for', async () => {
    const { target, folder } = await exported();
    target.limits.fileStorageMB = 0;
    expect((await attempt('import', target, folder)).error.name).to.equal('TooLittleFileStorageError');
    expect(target.writes).to.equal(0);
  });

  it('loads files with --skip-storage-check while the org still counts deleted ones', async () => {
    const { target, folder } = await exported();
    target.limits.staleStorageMB = target.limits.fileStorageMB;
    expect((await attempt('import', target, folder)).error.actions.join()).to.include('--skip-storage-check');
    await run('import', target, folder, '--skip-storage-check');
    expect(target.count('ContentVersion')).to.be.above(0);
  });

  it('reads a hand-made folder, but nothing outside its files folder', async () => {
    const target = await startOrg();
    const elsewhere = workspace(undefined, { 'private.txt': 'private' });
    const folder = workspace(planWith(), { 'Account.csv': 'Id,Name\n1,A\n', 'files/sub/a.txt': 'text' });
    symlinkSync(elsewhere.path('private.txt'), folder.path('files/link.txt'));
    for (const cell of [
      elsewhere.path('private.txt'),
      '../export.json',
      'export.json',
      'link.txt',
      'gone.txt',
      'sub',
      '',
    ]) {
      folder.write('Attachment.csv', `ParentId,Name,Body\n1,a.txt,${cell}\n`);
      expect((await attempt('import', target, folder)).error?.message, cell).to.contain('Attachment.csv, line 2');
    }
    expect(target.writes).to.equal(0);
    folder.write('Attachment.csv', 'ParentId,Name,Body\n1,a.txt,sub\\a.txt\n');
    for (let times = 0; times < 2; times++) await run('import', target, folder);
    expect(target.rows('Attachment').map(({ Body }) => Buffer.from(Body).toString())).to.deep.equal(['text']);
  });
});

describe('files: a lost response', () => {
  const OBJECTS = ['ContentVersion', 'ContentDocumentLink', 'Attachment', 'Note'];
  const inserts = (object: string) => (request) => request.object === object && request.operation === 'insert';

  async function expectWholeAndUndoable({ org, target, folder }) {
    expect(filesIn(target)).to.deep.equal(filesIn(org));
    expect(target.count('ContentDocument')).to.equal(1);
    await run('undo', target, folder, '--no-prompt');
    expect(['Account', 'ContentDocument', 'Attachment', 'Note'].map((name) => target.count(name))).to.deep.equal([
      0, 0, 0, 0,
    ]);
  }

  for (const kind of ['drop-before-commit', 'drop-after-commit'] as const) {
    it(`gives a document one new version after ${kind}, which undo takes back`, async () => {
      const { org, target, folder, shared } = await exported();
      await run('import', target, folder);
      const before = filesIn(target);
      const version = { Title: '../../Shared', PathOnClient: 'x.bin', VersionData: base64('new') };
      org.insert('ContentVersion', { ContentDocumentId: shared, ...version });
      await run('export', org, folder);
      const fault = target.fault({ kind, when: inserts('ContentVersion') });
      expect(countsOf(await run('import', target, folder), 'ContentVersion')).to.include({ inserted: 0, updated: 1 });
      expect([fault.fired, target.count('ContentVersion')]).to.deep.equal([1, 2]);
      await run('undo', target, folder, '--no-prompt');
      expect(filesIn(target)).to.deep.equal(before);
    });
  }

  for (const object of OBJECTS) {
    for (const kind of ['drop-before-commit', 'drop-after-commit', 'late-commit'] as const) {
      it(`duplicates no ${object} after ${kind}`, async () => {
        const world = await exported(planWith({}, { operation: 'Insert' }));
        const fault = world.target.fault({ kind, when: inserts(object) });
        const siblings = object === 'Attachment' ? 2 : 1;
        let seen = 0;
        // The late request lands just after the one that was sent in its place.
        if (kind === 'late-commit')
          world.target.onRequest(
            (request) => inserts(object)(request) && ++seen === siblings && fault.release(),
            'after',
          );
        const outcome = await attempt('import', world.target, world.folder);
        expect(fault.fired).to.equal(1);
        if (kind === 'late-commit' && object !== 'ContentDocumentLink') {
          const { differences } = (await attempt('verify', world.target, world.folder)).result;
          expect(differences.map((difference) => difference.kind)).to.deep.equal(['duplicate']);
          deleteNamedDuplicates(world.target, outcome, 1);
        } else {
          expect(outcome.status).to.equal(0);
          expect(outcome.result.sets[0].objects.map(({ inserted }) => inserted)).to.deep.equal([2, 1, 2, 2, 1]);
        }
        await expectWholeAndUndoable(world);
      });
    }

    it(`duplicates no ${object} after a kill`, async () => {
      const world = await exported(planWith({}, { operation: 'Insert' }));
      const { child, done } = spawnSubset('import', ['-o', world.target.username, '-d', world.folder.dir]);
      const stop = world.target.onRequest(
        (request) => inserts(object)(request) && child.kill('SIGKILL') && done,
        'after',
      );
      expect((await done).signal).to.equal('SIGKILL');
      stop();
      await run('import', world.target, world.folder);
      await expectWholeAndUndoable(world);
    });
  }
});

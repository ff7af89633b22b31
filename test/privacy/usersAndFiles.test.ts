import { rmSync } from 'node:fs';
import { expect } from 'chai';
import { attempt, filesHolding, insert, run, snapshot } from '../export/exports.ts';
import { countsOf, linksOf, refused } from '../import/imports.ts';
import { startOrg, workspace } from '../support/index.ts';

/** Every real value in these tests has this in it. */
const REAL = 'zyxq';
const user = (Username: string, LastName: string, more = {}) => ({
  Username,
  LastName,
  Email: `${LastName}@zyxq.com`,
  ...more,
});
const idOf = (org, LastName: string) => org.rows('User').find((row) => row.LastName === LastName).Id;

describe('users under a privacy block', () => {
  const shared = { Email: 'team@zyxq.com' };
  const sourceUsers = [
    user('a@zyxq.com', 'Azyxq'),
    user('b@zyxq.com.full', 'Bzyxq'),
    user('c@zyxq.com', 'Czyxq', { FederationIdentifier: 'Zyxq-1' }),
    user('d@zyxq.com', 'Dzyxq'),
    user('e@zyxq.com', 'Ezyxq', shared),
    user('f@zyxq.co.uk', 'Fzyxq'),
    user('gone@zyxq.com', 'Gzyxq'),
  ];
  const sandboxUsers = [
    user('a@zyxq.com.uat', 'A2'),
    user('b@zyxq.com.uat', 'B2'),
    user('x1@example.org', 'C2', { FederationIdentifier: 'Zyxq-1' }),
    user('x2@example.org', 'D2', { Email: 'dzyxq@zyxq.com.invalid' }),
    user('x3@example.org', 'Ezyxq', shared),
    user('x4@example.org', 'Other', shared),
    user('f@zyxq.co.uk.uat', 'F2'),
  ];

  async function exported(entry = {}, settings = {}) {
    const source = await startOrg({ users: sourceUsers });
    sourceUsers.forEach(({ LastName }, n) =>
      source.seed('Account', { Name: `No ${n}`, OwnerId: idOf(source, LastName) }),
    );
    const objects = [insert('SELECT Name, OwnerId FROM Account', entry)];
    const folder = workspace({ objects, privacy: { clear: ['Account.Name'] }, ...settings });
    const { result } = await run('export', source, folder);
    return { source, folder, result };
  }

  for (const excludeIdsFromCSVFiles of [false, true]) {
    it(`are unreadable, and are found in a sandbox with no secret, ${excludeIdsFromCSVFiles ? 'without' : 'with'} ids`, async () => {
      const { folder, result } = await exported(
        { operation: 'Upsert', externalId: 'Name' },
        { excludeIdsFromCSVFiles },
      );
      expect(result.privacy.fields).to.deep.include({ object: 'User', field: 'Username', treatment: 'masked' });
      rmSync(folder.path('.subset'), { recursive: true });
      const target = await startOrg({ users: sandboxUsers });
      const outcomes = [await run('import', target, folder, '--dry-run'), await run('import', target, folder)];
      expect(outcomes.map((outcome) => countsOf(outcome, 'Account').ownersReplaced)).to.deep.equal([1, 1]);
      expect(linksOf(target, 'Account', 'OwnerId')).to.deep.equal(
        ['A2', 'B2', 'C2', 'D2', 'Ezyxq', 'F2', 'User'].map((owner, n) => `No ${n}>${owner}`),
      );
      outcomes.push(await run('verify', target, folder));
      expect(filesHolding(folder, REAL)).to.deep.equal([]);
      expect(JSON.stringify(outcomes).toLowerCase()).to.not.contain(REAL);

      target.update('Account', {
        Id: target.rows('Account').find(({ Name }) => Name === 'No 0').Id,
        OwnerId: idOf(target, 'Other'),
      });
      expect((await attempt('verify', target, folder)).status).to.not.equal(0);
    });
  }

  it('can be part of a key', async () => {
    const { folder } = await exported({ operation: 'Upsert', externalId: 'Name;Owner.Username' });
    const target = await startOrg({ users: sourceUsers });
    target.seed('Account', [
      { Name: 'No 0', OwnerId: idOf(target, 'Azyxq') },
      { Name: 'No 1', OwnerId: idOf(target, 'Azyxq') },
    ]);
    expect(countsOf(await run('import', target, folder), 'Account').inserted).to.equal(6);
    expect(filesHolding(folder, REAL)).to.deep.equal([]);
  });

  it('have the same digests in the next export', async () => {
    const { source, folder } = await exported();
    const first = snapshot(folder);
    await run('export', source, folder);
    expect(snapshot(folder)).to.deep.equal(first);
  });

  it('cannot be compared by a filter on import', async () => {
    const { folder } = await exported({ targetRecordsFilter: "Owner.Name = 'Azyxq'" });
    expect(refused(await attempt('import', await startOrg(), folder), 'InvalidFilterError')).to.contain(
      'export has masked',
    );
  });

  it("keep a queue's name, and hide its email", async () => {
    const [source, target] = [await startOrg(), await startOrg()];
    const [queue, counterpart] = [source, target].map((org) => org.addQueue('Support', ['Case']));
    source.seed('Group', { Id: queue, Email: 'ann@zyxq.com' });
    source.insert('Case', { OwnerId: queue });
    const objects = [insert('SELECT OwnerId FROM Case'), { query: 'SELECT Name, Email FROM Group' }];
    const folder = workspace({ objects, privacy: {} });
    await run('export', source, folder);
    await run('import', target, folder);
    expect(filesHolding(folder, REAL)).to.deep.equal([]);
    expect(target.rows('Case')[0].OwnerId).to.equal(counterpart);
  });
});

describe('files under a privacy block', () => {
  const base64 = (text: string) => Buffer.from(text).toString('base64');

  async function exported(clear: string[] = []) {
    const source = await startOrg();
    const ParentId = source.insert('Account', { Name: 'Shop' });
    const file = { Title: 'Zyxq cv', Description: 'Of Zyxq', FirstPublishLocationId: ParentId };
    source.insert('ContentVersion', [
      { ...file, PathOnClient: 'C:/zyxq/cv.pdf', VersionData: base64('zyxq was born') },
      { ...file, ContentUrl: 'https://zyxq.com/cv' },
    ]);
    const attachment = {
      ParentId,
      Name: 'zyxq.png',
      Description: 'Zyxq',
      ContentType: 'image/png',
      Body: base64('zyxq'),
    };
    source.insert('Attachment', [attachment, attachment]);
    source.insert('Note', { ParentId, Title: 'Call Zyxq', Body: 'Zyxq is ill' });
    const entry = { operation: 'Upsert', externalId: 'Name', afterAddons: [{ module: 'core:ExportFiles' }] };
    const folder = workspace({
      objects: [insert('SELECT Name FROM Account', entry)],
      privacy: { clear: ['Account.Name', ...clear] },
    });
    return { source, folder, ...(await run('export', source, folder)) };
  }
  const downloads = (org) => org.requests.filter(({ path }) => /\/(VersionData|Body)$/.test(path)).length;

  it('are placeholders, whose real bytes are never downloaded, and which a later import finds', async () => {
    const { source, folder, result } = await exported();
    expect(filesHolding(folder, REAL)).to.deep.equal([]);
    expect(downloads(source)).to.equal(0);
    expect(result.privacy.fields).to.deep.include({
      object: 'ContentVersion',
      field: 'VersionData',
      treatment: 'masked',
    });
    expect(Object.values(result.privacy.explanations).map(({ reason }) => reason)).to.not.include('unclassified');

    const target = await startOrg();
    await run('import', target, folder);
    expect(['ContentVersion', 'Attachment', 'Note'].map((object) => target.count(object))).to.deep.equal([2, 2, 1]);
    const writes = target.writes;
    rmSync(folder.path('.subset'), { recursive: true });
    await run('export', source, folder);
    await run('import', target, folder);
    await run('verify', target, folder);
    expect(target.writes).to.equal(writes);
  });

  it('keep their bytes and their kind, but not their names, where the bytes are listed as clear', async () => {
    const { source, folder } = await exported(['ContentVersion.VersionData']);
    const { VersionData, PathOnClient } = folder.csv('ContentVersion.csv').find((row) => row.VersionData);
    expect(filesHolding(folder, REAL)).to.deep.equal([VersionData]);
    expect(PathOnClient).to.match(/^File 069\w+\.pdf$/);
    expect(downloads(source)).to.equal(1);
  });
});

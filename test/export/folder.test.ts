import { cpSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { expect } from 'chai';
import { benchmarkPlan, benchmarkSchema, fillBenchmark } from '../org/benchmarkData.ts';
import { spawnSubset, startOrg, subsetWithRenames, workspace } from '../support/index.ts';
import { attempt, insert, run, snapshot } from './exports.ts';

const accounts = insert('SELECT Name, Phone FROM Account');
const contacts = insert('SELECT LastName, AccountId FROM Contact');

async function smallOrg() {
  const org = await startOrg();
  org.insert('Contact', { LastName: 'Berg', AccountId: org.insert('Account', { Name: 'Harbor', Phone: '1' }) });
  return org;
}

const exportWithRenames = (settings, org, folder) =>
  subsetWithRenames(settings, 'export', '-o', org.username, '-d', folder.dir);

describe('export: what was in the folder', () => {
  it('removes the files that its last run wrote and this one does not, unless they were edited', async () => {
    const org = await smallOrg();
    const leads = insert('SELECT LastName FROM Lead');
    const folder = workspace({ objects: [accounts, contacts, leads] }, { 'Notes.csv': 'mine' });
    await run('export', org, folder);
    folder.write('Lead.csv', 'LastName\nAdded by hand\n');
    folder.write('export.json', { objects: [accounts] });
    const { warnings } = await run('export', org, folder);
    expect(Object.keys(snapshot(folder))).to.deep.equal(['Account.csv', 'Lead.csv', 'Notes.csv', 'export.json']);
    expect(warnings.join()).to.contain('Lead.csv');
  });

  it("neither removes another plan's files nor replaces them with keys", async () => {
    const org = await smallOrg();
    const folder = workspace(
      { objects: [accounts] },
      { 'leads.json': { objects: [insert('SELECT LastName FROM Lead')] }, 'contacts.json': { objects: [contacts] } },
    );
    await run('export', org, folder);
    await run('export', org, folder, '-p', 'leads.json');
    const { error } = await attempt('export', org, folder, '-p', 'contacts.json');
    expect(error.name).to.equal('WouldOverwriteError');
    expect(folder.csv('Account.csv')[0]).to.include({ Phone: '1' });
  });

  it('keeps the file of a useSourceCSVFile entry, and gives its children its key', async () => {
    const org = await smallOrg();
    const own = 'Phone,Name\n1,Renamed\n';
    const entry = { ...accounts, useSourceCSVFile: true, externalId: 'Phone' };
    const folder = workspace({ objects: [entry, contacts] }, { 'Account.csv': own });
    await run('export', org, folder);
    expect(folder.read('Account.csv')).to.equal(own);
    expect(folder.csv('Contact.csv')[0]).to.include({ 'Account.Phone': '1' });

    const target = await startOrg();
    await run('import', target, folder, '--source-org', org.username);
    expect(target.row(target.rows('Contact')[0].AccountId).Name).to.equal('Renamed');

    folder.write('export.json', { objectSets: [[entry], [accounts]] });
    expect((await attempt('export', org, folder)).error.name).to.equal('WouldOverwriteError');
    expect(folder.read('Account.csv')).to.equal(own);
  });

  it('never replaces the plan or a folder', async () => {
    const org = await smallOrg();
    const folder = workspace(undefined, { 'Account.csv': { objects: [accounts, contacts] } });
    mkdirSync(folder.path('Contact.csv'));
    const { error } = await attempt('export', org, folder, '-p', 'Account.csv');
    expect(error.message).to.contain('which is the plan').and.contain('which is a folder');
  });
});

describe('export: interruptions', () => {
  const killAt = async (org, folder, isLast) => {
    const { child, done } = spawnSubset('export', ['-o', org.username, '-d', folder.dir]);
    const stop = org.onRequest(async (request) => {
      if (isLast(request) && child.kill('SIGKILL')) await done;
    });
    const { signal } = await done;
    stop();
    return signal;
  };
  const rowsRead = (org, from: number) => org.requests.slice(from).reduce((sum, { rowsRead }) => sum + rowsRead, 0);
  const readsOwners = ({ soql }) => soql.some((query) => /FROM User WHERE \(?Id IN/.test(query));

  it('leaves the earlier files when killed at any request, and then finishes with the same bytes', async () => {
    const org = await startOrg({ schema: benchmarkSchema });
    fillBenchmark(org, 20);
    const undisturbed = workspace(benchmarkPlan({ subset: true }));
    const { result } = await run('export', org, undisturbed);
    for (let nth = 2; nth <= result.apiCalls; nth += Math.ceil(result.apiCalls / 4)) {
      const folder = workspace(benchmarkPlan({ subset: true }), { 'Account.csv': 'Name\nEarlier\n' });
      const [earlier, start] = [snapshot(folder), org.requests.length];
      expect(await killAt(org, folder, ({ index }) => index - start + 1 >= nth)).to.equal('SIGKILL');
      expect(snapshot(folder)).to.deep.equal(earlier);
      await run('export', org, folder);
      expect(snapshot(folder)).to.deep.equal(snapshot(undisturbed));
    }
  });

  it('reads no row again, unless the flags differ or --restart is given', async () => {
    const org = await startOrg({ schema: benchmarkSchema });
    fillBenchmark(org, 50);
    // For files without ids, the owners are read last.
    const killed = workspace({ ...benchmarkPlan({ subset: true }), excludeIdsFromCSVFiles: true });
    await killAt(org, killed, readsOwners);
    const readBy = async (...flags: string[]) => {
      const folder = workspace();
      cpSync(killed.dir, folder.dir, { recursive: true });
      const start = org.requests.length;
      const { warnings } = await run('export', org, folder, ...flags);
      return { rows: rowsRead(org, start), resumed: warnings.join().includes('--restart') };
    };
    const [resumed, restarted, narrowed] = [
      await readBy(),
      await readBy('--restart'),
      await readBy('--max-rows', '9999'),
    ];
    expect([resumed, restarted, narrowed].map((outcome) => outcome.resumed)).to.deep.equal([true, false, false]);
    expect(resumed.rows).to.be.below(15);
    expect(restarted.rows).to.be.above(100).and.equal(narrowed.rows);
  });

  it('keeps its work at the daily limit, but not after a refusal that new data may cure', async () => {
    const org = await smallOrg();
    const twin = org.insert('Account', { Name: 'Harbor' });
    const folder = workspace({
      objects: [accounts, insert('SELECT AccountId, OwnerId FROM Contact')],
      excludeIdsFromCSVFiles: true,
    });
    const fault = org.fault({ kind: 'daily-limit', when: readsOwners });
    expect((await attempt('export', org, folder)).error.name).to.equal('DailyLimitError');
    expect(fault.fired).to.equal(1);
    const refused = await attempt('export', org, folder);
    expect(refused.warnings.join()).to.contain('--restart');
    expect(refused.error.name).to.equal('KeysNotDistinctError');
    org.delete(twin);
    await run('export', org, folder);
    expect(folder.csv('Account.csv')).to.have.length(1);
  });

  it('puts every earlier file back when one cannot be replaced', async () => {
    const org = await smallOrg();
    const folder = workspace({ objects: [accounts, contacts] }, { 'Contact.csv': 'LastName\nEarlier\n' });
    const earlier = snapshot(folder);
    const settings = { notes: workspace().dir, inUse: folder.path('Contact.csv') };
    expect((await exportWithRenames(settings, org, folder)).error.message).to.contain('EBUSY');
    expect(snapshot(folder)).to.deep.equal(earlier);
  });

  it('undoes a swap that died at any step, and refuses its files if the state is gone', async () => {
    const org = await smallOrg();
    const folder = workspace({ objects: [accounts, contacts] }, { 'Contact.csv': 'LastName\nEarlier\n' });
    const earlier = snapshot(folder);
    const notes = workspace();
    expect((await exportWithRenames({ notes: notes.dir, copyOf: folder.dir }, org, folder)).status).to.equal(0);
    const copies = readdirSync(notes.dir).map((step) => {
      const copy = workspace();
      cpSync(notes.path(step), copy.dir, { recursive: true });
      return copy;
    });
    expect(copies).to.have.length(4);

    const travelled = copies.splice(2, 1)[0];
    rmSync(travelled.path('.subset'), { recursive: true });
    const target = await startOrg();
    expect((await attempt('import', target, travelled)).error.name).to.equal('UnfinishedExportError');
    for (const copy of copies) {
      const interrupted = snapshot(copy);
      await attempt('import', target, copy, '--dry-run');
      expect(snapshot(copy)).to.deep.equal(interrupted);
      await run('import', target, copy);
      expect(snapshot(copy)).to.deep.equal(earlier);
    }
  });
});

// Makes the recordings of a release by running that release. RELEASE_DIR is a checkout of it, after `npm ci`:
//   RELEASE_DIR=../release npx mocha --no-config --timeout 120000 --require test/support/hooks.ts test/compatibility/record.ts
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { entry, lines } from '../import/imports.ts';
import { spawnProgram, startOrg, workspace } from '../support/index.ts';
import { saveRecording } from './recording.ts';

const checkout = process.env.RELEASE_DIR;
const { version } = JSON.parse(readFileSync(join(checkout, 'package.json'), 'utf8'));

function start(command, org, folder, ...flags) {
  const args = [command, '-o', org.username, '-d', folder.dir, '--json', ...flags];
  return spawnProgram(process.execPath, [join(checkout, 'test/support/runCommand.ts'), ...args]);
}

async function run(command, org, folder, ...flags) {
  const { status, stdout } = await start(command, org, folder, ...flags).done;
  expect(status, stdout).to.equal(0);
}

/** Kills an import when the org has committed the first request that `when` picks, before the response is sent. */
async function killImport(org, folder, when, ...flags) {
  const { child, done } = start('import', org, folder, '--no-prompt', ...flags);
  org.onRequest((request) => when(request) && child.kill('SIGKILL') && done, 'after');
  expect((await done).signal).to.equal('SIGKILL');
}

const insertOf = (object) => (request) => request.operation === 'insert' && request.object === object;
const base64 = (text) => Buffer.from(text).toString('base64');

async function sourceOrg() {
  const org = await startOrg();
  const [harbor, pier] = org.insert('Account', [
    { Name: 'Harbor', Phone: '555-0100' },
    { Name: 'Pier', Phone: '555-0101' },
  ]);
  org.insert('Contact', [
    { LastName: 'Ames', Email: 'ames@harbor.example', AccountId: harbor },
    { LastName: 'Boyd', Email: 'boyd@pier.example', AccountId: pier },
  ]);
  org.insert('Attachment', { ParentId: harbor, Name: 'terms.txt', Body: base64('new terms') });
  const version = { Title: 'Map', PathOnClient: 'map.txt', VersionData: base64('a map'), FirstPublishLocationId: pier };
  org.insert('ContentVersion', version);
  return org;
}

const accountsWithFiles = entry('SELECT Name, Phone FROM Account', 'Upsert', {
  externalId: 'Name',
  afterAddons: [{ module: 'core:ExportFiles' }],
});
const contacts = entry('SELECT LastName, Email, AccountId FROM Contact');
const deleteOneLead = { objects: [entry('SELECT Id FROM Lead ORDER BY LastName LIMIT 1', 'Delete')] };
const handMade = {
  'Account.csv': lines('Id,Name', 'a1,Harbor', 'a2,Pier'),
  'Contact.csv': lines('LastName,AccountId', 'Ames,a1', 'Boyd,a2'),
};

async function withLeads() {
  const target = await startOrg();
  target.insert(
    'Lead',
    ['A', 'B', 'C'].map((LastName) => ({ LastName, Company: 'Leads' })),
  );
  const load = { objects: [entry('SELECT Name FROM Account'), entry('SELECT LastName, AccountId FROM Contact')] };
  return { target, folder: workspace({ objectSets: [deleteOneLead, load] }, handMade) };
}

describe(`recordings of ${version}`, () => {
  it('a finished import of masked rows and files', async () => {
    const [source, target] = [await sourceOrg(), await startOrg()];
    const harbor = target.insert('Account', { Name: 'Harbor', Phone: '555-0199' });
    target.insert('Attachment', { ParentId: harbor, Name: 'terms.txt', Body: base64('old terms') });
    const mockFields = [
      { name: 'LastName', pattern: 'last_name' },
      { name: 'Email', pattern: 'email' },
    ];
    const folder = workspace({ objects: [accountsWithFiles, { ...contacts, updateWithMockData: true, mockFields }] });
    await run('export', source, folder);
    await run('import', target, folder);
    saveRecording(version, 'finished', { folder, source, target });
  });

  it('a finished Insert of rows that are known by their content', async () => {
    const [source, target] = [await startOrg(), await startOrg()];
    const keepId = { useFieldMapping: true, fieldMapping: [{ sourceField: 'Id', targetField: 'AccountNumber' }] };
    const objects = [
      entry('SELECT Id, Name FROM Account', 'Insert', { useSourceCSVFile: true, ...keepId }),
      entry('SELECT LastName, AccountId, MobilePhone FROM Contact', 'Insert', { useSourceCSVFile: true }),
    ];
    const files = {
      'Account.csv': lines('Id,Name', '001000000000077AAA,Harbor'),
      'Contact.csv': lines('LastName,Account:Name,Mobile Phone', 'Ames,Harbor,1', 'Ames,Harbor,2', 'Boyd,,'),
    };
    const folder = workspace({ objects }, files);
    await run('import', target, folder, '--source-org', source.username);
    saveRecording(version, 'known-by-content', { folder, source, target });
  });

  it('an import killed during a delete', async () => {
    const { target, folder } = await withLeads();
    await killImport(target, folder, ({ operation }) => operation === 'delete');
    saveRecording(version, 'killed-deleting', { folder, target });
  });

  it('an import killed during an insert, after a delete', async () => {
    const { target, folder } = await withLeads();
    await killImport(target, folder, insertOf('Contact'));
    saveRecording(version, 'killed-inserting', { folder, target });
  });

  it('an import killed during an upload', async () => {
    const [source, target] = [await sourceOrg(), await startOrg()];
    const folder = workspace({ objects: [accountsWithFiles] });
    await run('export', source, folder);
    await killImport(target, folder, insertOf('ContentVersion'));
    saveRecording(version, 'killed-uploading', { folder, target });
  });

  it('an import from a source org, killed during an insert', async () => {
    const [source, target] = [await sourceOrg(), await startOrg()];
    const folder = workspace({ objects: [entry('SELECT Name FROM Account'), contacts] });
    await killImport(target, folder, insertOf('Account'), '--source-org', source.username);
    saveRecording(version, 'killed-transferring', { folder, source, target });
  });
});

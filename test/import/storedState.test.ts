import { DatabaseSync } from 'node:sqlite';
import { expect } from 'chai';
import { startOrg, subset, workspace } from '../support/index.ts';
import { countsOf, entry, importInto, lines, linksOf, succeeded, valuesOf } from './imports.ts';

// Users have folders in this format. If a change breaks this test, raise the format version and keep reading this one.
const JOURNAL = `
  CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT);
  CREATE TABLE map (object TEXT, identity TEXT, target TEXT, later TEXT, PRIMARY KEY (object, identity)) WITHOUT ROWID;
  CREATE TABLE batches (id INTEGER PRIMARY KEY AUTOINCREMENT, object TEXT, bulkJob TEXT, resent INT, sentAt INT, rows TEXT);
  CREATE TABLE baselines (object TEXT PRIMARY KEY, condition TEXT);
  CREATE TABLE strays (id TEXT PRIMARY KEY, object TEXT, kind TEXT);
  CREATE TABLE changes (n INTEGER PRIMARY KEY, object TEXT, id TEXT UNIQUE, before TEXT, after TEXT, stamp TEXT);
  CREATE TABLE deletes (n INTEGER PRIMARY KEY, entry INT, id TEXT);`;

const objects = [
  entry('SELECT Name, Phone FROM Account'),
  entry('SELECT LastName, AccountId FROM Contact'),
  entry('SELECT LastName, Company FROM Lead'),
];
const files = {
  'Account.csv': lines('Id,Name,Phone', 'a1,Harbor,1', 'a2,Twin,2', 'a3,Twin,2', 'a4,Pier,3'),
  'Contact.csv': lines('LastName,AccountId', 'Ada,a1'),
  'Lead.csv': lines('Id,LastName,Company', '00Q000000000001EAA,Lee,Dock'),
};

function storedState(org, sql) {
  const folder = workspace({ objects }, { ...files, '.subset/version': '1\n' });
  const journal = new DatabaseSync(folder.path(`.subset/target-${org.id}.db`));
  journal.exec(`${JOURNAL}
    INSERT INTO meta VALUES ('orgCreated', '"${org.rows('Organization')[0].CreatedDate}"');
    ${sql}`);
  journal.close();
  return folder;
}

describe('format version 1 of .subset/', () => {
  it('gives import its id map, the fields still to set, and the batch that got no answer', async () => {
    const org = await startOrg();
    const [harbor, twin, otherTwin, theirs, pier] = org.insert('Account', [
      ...['Harbor', 'Twin', 'Twin'].map((name) => ({ Name: `${name}, renamed` })),
      { Name: 'Pier', Phone: '3' },
      { Name: 'Pier', Phone: '3' },
    ]);
    const folder = storedState(
      org,
      `INSERT INTO meta VALUES ('job', '{"fingerprint":"of another release","ended":false}');
       INSERT INTO map VALUES
         ('Account', '7SPnpoM3ljbEakN18jMxtg-h', '${harbor}', NULL),
         ('Account', 'fWVn3pQCeVrcLCFW9WePYYKd', '${twin}', NULL),
         ('Account', 'fWVn3pQCeVrcLCFW9WePYYKd#2', '${otherTwin}', NULL),
         ('Contact', '1DlxlkJLk4fczyhHa93mKU3n', '${org.insert('Contact', { LastName: 'Ada' })}', 'AccountId'),
         ('Lead', '00Q000000000001EAA', '${org.insert('Lead', { LastName: 'Other', Company: 'Other' })}', NULL);
       INSERT INTO baselines VALUES ('Account', 'CreatedDate >= 2000-01-01T00:00:00Z');
       INSERT INTO strays VALUES ('${theirs}', 'Account', 'foreign');
       INSERT INTO batches VALUES (1, 'Account', NULL, 0, 1700000000000,
         '[{"identity":"kr1HQbVRKr45aFj7KlhJGVzA","line":5,"record":{"Name":"Pier","Phone":"3"},"later":[]}]');`,
    );
    const outcome = succeeded(await importInto(org, folder));
    expect(countsOf(outcome, 'Account')).to.include({ read: 4, unchanged: 4 });
    expect([org.count('Account'), org.count('Lead')]).to.deep.equal([5, 1]);
    expect(linksOf(org, 'Contact', 'AccountId')).to.deep.equal(['Ada>Harbor, renamed']);

    succeeded(await subset('undo', '-o', org.username, '-d', folder.dir, '--no-prompt'));
    expect(valuesOf(org, 'Account', 'Id'))
      .to.include(theirs)
      .and.not.to.include(pier);
  });

  it('gives undo the rows that were made and the values that were changed', async () => {
    const org = await startOrg();
    const [made, edited, updated] = org.insert('Account', [{ Name: 'Made' }, { Name: 'Edited' }, { Name: 'New name' }]);
    const folder = storedState(
      org,
      `INSERT INTO meta VALUES ('job', '{"fingerprint":"of another release","ended":true}');
       INSERT INTO changes VALUES
         (1, 'Account', '${made}', NULL, '{"Name":"Made"}', '${org.row(made).LastModifiedDate}'),
         (2, 'Account', '${edited}', NULL, '{"Name":"Edited"}', '2000-01-01T00:00:00.000+0000'),
         (3, 'Account', '${updated}', '{"Name":"Old name"}', '{"Name":"New name"}', NULL);`,
    );
    succeeded(await subset('undo', '-o', org.username, '-d', folder.dir, '--no-prompt'));
    expect(valuesOf(org, 'Account')).to.deep.equal(['Edited', 'Old name']);
  });
});

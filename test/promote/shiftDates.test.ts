import { rmSync } from 'node:fs';
import { expect } from 'chai';
import { countsOf, entry, importInto, lines, refused, succeeded, valuesOf } from '../import/imports.ts';
import { startOrg, subset, workspace } from '../support/index.ts';

const daysAgo = (days) => new Date(Date.now() - days * 86_400_000).toISOString().slice(0, 10);
const exportedDaysAgo = (folder, days) => folder.write('exported-on.txt', `${daysAgo(days)}\n`);
const verify = (org, folder) => subset('verify', '-o', org.username, '-d', folder.dir);
const upsert = (object, more = {}) => entry(`SELECT all FROM ${object}`, 'Upsert', more);

const schema = {
  Visit__c: {
    fields: { Day__c: 'date', Start__c: 'datetime', Opens__c: 'time', Signed__c: 'date', Owner_DOB__c: 'date' },
  },
  Stop__c: { fields: { Visit__c: { type: 'reference', to: 'Visit__c' } } },
};

describe('shiftDates', () => {
  it('makes export note its day, for such a plan only', async () => {
    const source = await startOrg();
    const folder = workspace({ shiftDates: true, objects: [upsert('Account')] });
    succeeded(await subset('export', '-o', source.username, '-d', folder.dir));
    expect(folder.read('exported-on.txt')).to.equal(`${daysAgo(0)}\n`);
    folder.write('export.json', { objects: [upsert('Account')] });
    succeeded(await subset('export', '-o', source.username, '-d', folder.dir));
    expect(folder.exists('exported-on.txt')).to.equal(false);
  });

  it('moves dates and times, but no birth date, excepted field or "never"', async () => {
    const target = await startOrg({ schema });
    const shiftDates = { from: daysAgo(30), except: ['visit__c.signed__c'] };
    const folder = workspace(
      { shiftDates, objects: [upsert('Visit__c'), upsert('Contact', { externalId: 'LastName' })] },
      {
        'Visit__c.csv': lines(
          'Name,Day__c,Start__c,Opens__c,Signed__c,Owner_DOB__c',
          'A,2024-02-15,2024-12-15T23:30:00Z,09:00,2024-02-15,1980-05-01',
          'B,4000-12-31,,,,',
        ),
        'Contact.csv': lines('LastName,Birthdate', 'Ames,1980-05-01'),
      },
    );
    exportedDaysAgo(folder, 5);
    succeeded(await importInto(target, folder));
    const [a, b] = target.rows('Visit__c');
    expect(a).to.include({ Day__c: '2024-03-16', Start__c: '2025-01-14T23:30:00.000+0000', Opens__c: '09:00:00.000Z' });
    expect(a).to.include({ Signed__c: '2024-02-15', Owner_DOB__c: '1980-05-01' });
    expect(b).to.include({ Day__c: '4000-12-31', Start__c: null });
    expect(valuesOf(target, 'Contact', 'Birthdate')).to.deep.equal(['1980-05-01']);
  });

  it("leaves a date that is part of a key, also of a child's", async () => {
    const target = await startOrg({ schema });
    const objects = [
      upsert('Visit__c', { externalId: 'Name;Day__c' }),
      upsert('Stop__c', { externalId: 'Name;Visit__r.Signed__c' }),
    ];
    const folder = workspace(
      { shiftDates: { from: daysAgo(3) }, objects },
      {
        'Visit__c.csv': lines('Id,Name,Day__c,Signed__c,Start__c', 'v1,A,2024-01-01,2024-01-02,2024-01-03T00:00:00Z'),
        'Stop__c.csv': lines('Name,Visit__c,Visit__r.Signed__c', 'S,v1,2024-01-02'),
      },
    );
    succeeded(await importInto(target, folder));
    expect(target.rows('Visit__c')[0]).to.include({
      Day__c: '2024-01-01',
      Signed__c: '2024-01-02',
      Start__c: '2024-01-06T00:00:00.000+0000',
    });
  });

  it('refuses an unknown day, a bad day, a bad cell and an unknown exception before any write', async () => {
    const target = await startOrg({ schema });
    const plan = (shiftDates) => ({ shiftDates, objects: [upsert('Visit__c')] });
    const folder = workspace(plan(true), { 'Visit__c.csv': lines('Name,Day__c', 'A,2024-02-15') });
    expect(refused(await importInto(target, folder), 'NoExportDayError')).to.include('"from"');
    folder.write('exported-on.txt', '2025-02-30');
    refused(await importInto(target, folder), 'InvalidExportDayError');
    folder.write('export.json', plan({ from: '2025-02-30' }));
    expect(refused(await importInto(target, folder), 'InvalidValueError')).to.include('shiftDates.from');
    folder.write('export.json', plan({ from: '2025-01-31', except: ['Visit__c.Signd__c'] }));
    expect(refused(await importInto(target, folder), 'UnknownDateFieldError')).to.include('Visit__c.Signed__c');
    folder.write('export.json', plan({ from: '2025-01-31' }));
    folder.write('Visit__c.csv', lines('Name,Day__c', 'A,2024-02-30'));
    refused(await importInto(target, folder), 'NotDateError');
    expect(target.writes).to.equal(0);
  });

  it("verifies and resumes with the import's own shift, and shifts afresh afterwards", async () => {
    const target = await startOrg({ schema });
    const folder = workspace(
      { shiftDates: true, objectSets: [[upsert('Account')], [upsert('Visit__c', { externalId: 'Id' })]] },
      { 'Account.csv': lines('Name', 'Harbor'), 'Visit__c.csv': lines('Name,Day__c', 'A,2024-01-01') },
    );
    exportedDaysAgo(folder, 10);
    target.fault({ kind: 'storage-full', when: (request) => request.object === 'Visit__c' });
    refused(await importInto(target, folder), 'StorageFullError');
    exportedDaysAgo(folder, 12);
    expect(succeeded(await importInto(target, folder)).result.resumed).to.equal(true);
    expect(valuesOf(target, 'Visit__c', 'Day__c')).to.deep.equal(['2024-01-11']);
    exportedDaysAgo(folder, 20);
    succeeded(await importInto(target, folder, '--dry-run'));
    succeeded(await verify(target, folder));
    // The row has neither an id nor a key, so only its identity finds its record.
    expect(countsOf(succeeded(await importInto(target, folder)), 'Visit__c', 2)).to.include({ updated: 1 });
    expect(valuesOf(target, 'Visit__c', 'Day__c')).to.deep.equal(['2024-01-21']);
    succeeded(await verify(target, folder));
  });

  it('verifies a record that only an earlier import could write, and still sees an edit', async () => {
    const target = await startOrg({ schema });
    const folder = workspace(
      { shiftDates: true, objects: [entry('SELECT all FROM Visit__c')] },
      { 'Visit__c.csv': lines('Name,Day__c', 'A,2024-01-01') },
    );
    for (const days of [10, 20]) {
      exportedDaysAgo(folder, days);
      succeeded(await importInto(target, folder));
    }
    expect(valuesOf(target, 'Visit__c', 'Day__c')).to.deep.equal(['2024-01-11']);
    succeeded(await verify(target, folder));
    target.update('Visit__c', { Id: target.rows('Visit__c')[0].Id, Day__c: '2024-01-12' });
    expect(succeeded(await verify(target, folder), 1).result.total).to.equal(1);
  });

  it('leaves the date of a sent email at its first shift, with no warning and no difference', async () => {
    const target = await startOrg();
    const folder = workspace(
      { shiftDates: true, objects: [upsert('EmailMessage')] },
      { 'EmailMessage.csv': lines('Subject,Status,MessageDate', 'Hello,3,2024-01-01T10:00:00Z') },
    );
    for (const days of [10, 20]) {
      exportedDaysAgo(folder, days);
      succeeded(await importInto(target, folder, '--strict'));
    }
    expect(valuesOf(target, 'EmailMessage', 'MessageDate')).to.deep.equal(['2024-01-11T10:00:00.000+0000']);
    succeeded(await verify(target, folder));
  });

  it('keeps each record with its row when there is no key and no .subset/', async () => {
    const source = await startOrg({ schema });
    const target = await startOrg({ schema });
    const WhatId = source.insert('Account', { Name: 'Harbor' });
    const weeks = ['2024-01-15', '2024-01-01', '2024-01-22', '2024-01-08'];
    source.insert('Task', [
      ...weeks.map((ActivityDate) => ({ Subject: 'Weekly call', WhatId, ActivityDate })),
      { ActivityDate: '2024-03-01' },
    ]);
    const objects = [upsert('Account'), upsert('Task', { externalId: 'Id' })];
    const folder = workspace({ shiftDates: true, matching: 'full', objects });
    succeeded(await subset('export', '-o', source.username, '-d', folder.dir));
    const load = async (days) => {
      rmSync(folder.path('.subset'), { recursive: true });
      exportedDaysAgo(folder, days);
      return countsOf(succeeded(await importInto(target, folder)), 'Task');
    };
    const times = () => target.rows('Task').map(({ ActivityDate }) => Date.parse(ActivityDate));
    expect(await load(7)).to.include({ inserted: 5 });
    expect(await load(7)).to.include({ unchanged: 5 });
    const before = times();
    expect(await load(14)).to.include({ inserted: 0, updated: 5 });
    expect(times()).to.deep.equal(before.map((time) => time + 7 * 86_400_000));
  });

  it('counts from today, or from "from", when the rows come straight from an org', async () => {
    const source = await startOrg({ schema });
    const target = await startOrg({ schema });
    source.insert('Visit__c', { Name: 'A', Day__c: '2024-01-01' });
    const folder = workspace({ shiftDates: true, objects: [upsert('Visit__c')] });
    exportedDaysAgo(folder, 9);
    succeeded(await importInto(target, folder, '-s', source.username));
    expect(valuesOf(target, 'Visit__c', 'Day__c')).to.deep.equal(['2024-01-01']);
    folder.write('export.json', { shiftDates: { from: daysAgo(2) }, objects: [upsert('Visit__c')] });
    succeeded(await importInto(target, folder, '-s', source.username));
    expect(valuesOf(target, 'Visit__c', 'Day__c')).to.deep.equal(['2024-01-03']);
  });
});

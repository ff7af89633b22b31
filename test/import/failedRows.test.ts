import { expect } from 'chai';
import { spawnSubset, startOrg, workspace } from '../support/index.ts';
import { countsOf, entry, importInto, lines, linksOf, succeeded } from './imports.ts';

const range = (length, line) => Array.from({ length }, (_, n) => line(n));
const objects = [entry('SELECT Name FROM Account'), entry('SELECT LastName, Title, AccountId FROM Contact')];
const writesOf = (org, object) =>
  org.requests.filter((request) => request.isWrite && request.object === object).map(({ writes }) => writes[0].rows);

describe('rows that the org rejects', () => {
  it('keep their children out, with the parent’s error in the report', async () => {
    const target = await startOrg();
    target.validate('Account', ({ Name }) => Name === 'Bad' && '=No such name');
    const files = {
      'Account.csv': lines('Id,Name', '1,Good', '2,Bad'),
      'Contact.csv': lines('Id,LastName,Title,AccountId', '=3,C1,,1', '=4,C2,,2'),
    };
    const folder = workspace({ objects }, files);
    const outcome = succeeded(await importInto(target, folder), 68);
    expect(countsOf(outcome, 'Account')).to.include({ read: 2, inserted: 1, failed: 1 });
    expect(countsOf(outcome, 'Contact')).to.include({ read: 2, inserted: 1, skipped: 1 });
    expect(linksOf(target, 'Contact', 'AccountId')).to.deep.equal(['C1>Good']);
    const [parent, child] = folder.csv('reports/failed-rows.csv');
    expect(parent).to.include({ Object: 'Account', File: 'Account.csv', Line: '3', SourceId: '2', Outcome: 'failed' });
    expect(child).to.include({ SourceId: "'=4", Outcome: 'skipped' });
    expect(child.Error).to.include('No such name');
  });

  it('are not retried, and their cause is given once with its count', async () => {
    const target = await startOrg();
    target.validate('Case', () => 'Needs an origin');
    const folder = workspace(
      { objects: [entry('SELECT Subject FROM Case')] },
      { 'Case.csv': lines('Subject', ...range(17, (n) => `S${n}`)) },
    );
    const { status, stdout } = await spawnSubset('import', ['-o', target.username, '-d', folder.dir]).done;
    expect(status).to.equal(68);
    expect(stdout.match(/.*Needs an origin.*/g)).to.deep.equal([
      '17 Case rows failed: FIELD_CUSTOM_VALIDATION_EXCEPTION: Needs an origin',
    ]);
    expect(stdout).to.include('failed-rows.csv');
    expect(writesOf(target, 'Case')).to.deep.equal([17]);
  });

  it('are the only ones sent again, even after their cells were corrected', async () => {
    const target = await startOrg();
    target.validate('Contact', ({ Title }) => Title === 'bad' && 'Bad title');
    const contacts = (title) =>
      lines('LastName,Title,Account.Name', ...range(20, (n) => `C${n},${n < 2 ? title : ''},A${n % 10}`));
    const folder = workspace(
      { objects },
      { 'Account.csv': lines('Name', ...range(10, (n) => `A${n}`)), 'Contact.csv': contacts('bad') },
    );
    succeeded(await importInto(target, folder), 68);
    folder.write('Contact.csv', contacts('good'));
    succeeded(await importInto(target, folder));
    expect([writesOf(target, 'Account'), writesOf(target, 'Contact')]).to.deep.equal([[10], [20, 2]]);
    expect(linksOf(target, 'Contact', 'AccountId')).to.deep.equal(range(20, (n) => `C${n}>A${n % 10}`).sort());
    expect(folder.exists('reports/failed-rows.csv')).to.equal(false);
  });

  it('leave a cycle’s other lookup for the next run to set', async () => {
    const target = await startOrg({
      schema: { Account: { fields: { Main__c: { type: 'reference', to: 'Contact' } } } },
    });
    const allow = target.validate('Contact', () => 'Not yet');
    const files = {
      'Account.csv': lines('Id,Name,Main__c', 'a,A,c'),
      'Contact.csv': lines('Id,LastName,Title,AccountId', 'c,C,,a'),
    };
    const folder = workspace({ objects: [entry('SELECT Name, Main__c FROM Account'), objects[1]] }, files);
    succeeded(await importInto(target, folder), 68);
    allow();
    succeeded(await importInto(target, folder));
    expect(linksOf(target, 'Account', 'Main__c')).to.deep.equal(['A>C']);
  });

  it('over Bulk are the right ones, and rows alike keep their own children', async () => {
    const target = await startOrg();
    target.validate('Account', ({ Name }) => Name === 'Bad' && 'No');
    const names = ['Twin', 'Bad', 'Twin', 'D', 'E'];
    const files = {
      'Account.csv': lines('Id,Name', ...names.map((name, n) => `${n},${name}`)),
      'Contact.csv': lines('LastName,Title,AccountId', ...range(5, (n) => `C${n},,${n}`)),
    };
    const folder = workspace({ objects, bulkThreshold: 1 }, files);
    succeeded(await importInto(target, folder), 68);
    expect(linksOf(target, 'Contact', 'AccountId')).to.deep.equal(['C0>Twin', 'C2>Twin', 'C3>D', 'C4>E']);
    expect(new Set(target.rows('Contact').map(({ AccountId }) => AccountId)).size).to.equal(4);
    expect(folder.csv('reports/failed-rows.csv')[0]).to.include({ SourceId: '1', Outcome: 'failed' });
  });

  it('take their batch with them under allOrNone', async () => {
    const target = await startOrg();
    target.validate('Account', ({ Name }) => Name === 'Bad' && 'No');
    const folder = workspace(
      { objects: [objects[0]], allOrNone: true },
      { 'Account.csv': lines('Name', 'Good', 'Bad') },
    );
    expect(countsOf(succeeded(await importInto(target, folder), 68), 'Account')).to.include({ inserted: 0, failed: 2 });
    expect(target.count('Account')).to.equal(0);
  });
});

describe('rows that meet a passing fault', () => {
  const cases = () =>
    workspace(
      { objects: [objects[0], entry('SELECT Subject, AccountId FROM Case')] },
      {
        'Account.csv': lines('Name', 'A0', 'A1', 'A2'),
        'Case.csv': lines('Subject,Account.Name', ...range(600, (n) => `S${n},A${n % 3}`)),
      },
    );
  const toCase = ({ object }) => object === 'Case';

  it('go again alone after a lock, with each parent’s children in one batch', async () => {
    const target = await startOrg();
    target.fault({ kind: 'row-lock', when: toCase, rows: (index) => index < 7 });
    succeeded(await importInto(target, cases()));
    expect([target.count('Case'), writesOf(target, 'Case').sort()]).to.deep.equal([600, [200, 200, 200, 7]]);
    for (const { body } of target.requests.filter(toCase))
      expect(new Set(JSON.parse(body).records.map(({ AccountId }) => AccountId)).size).to.equal(1);
  });

  it('fail after a bounded number of locks', async () => {
    const target = await startOrg();
    target.fault({ kind: 'row-lock', when: toCase, times: Infinity, rows: (_, { Subject }) => Subject === 'S5' });
    expect(countsOf(succeeded(await importInto(target, cases()), 68), 'Case')).to.include({ inserted: 599, failed: 1 });
    expect(writesOf(target, 'Case').length).to.equal(3 + 5);
  });

  it('go in smaller batches after an Apex limit', async () => {
    const target = await startOrg();
    target.fault({ kind: 'apex-limit', when: toCase, times: Infinity, batchSize: 60 });
    succeeded(await importInto(target, cases()));
    expect(target.count('Case')).to.equal(600);
  });
});

import { expect } from 'chai';
import { causeOf } from '../../src/load/results/causes.ts';
import { startOrg, workspace } from '../support/index.ts';
import { entry, importInto, lines, succeeded } from './imports.ts';

const accounts = entry('SELECT Name, Site FROM Account');
const contacts = entry('SELECT FirstName, LastName, AccountId FROM Contact');
const cases = entry('SELECT Subject, ContactId FROM Case');
const tooLong = (letter) => letter.repeat(81);
const files = {
  'Account.csv': lines('Id,Name,Site', '1,Good,', `2,Harbor,${tooLong('h')}`, `3,=Pier,${tooLong('p')}`),
  'Contact.csv': lines('Id,FirstName,LastName,AccountId', '4,Ann,Lee,2'),
  'Case.csv': lines('Id,Subject,ContactId', '5,Leak,4'),
};

describe('failed rows', () => {
  for (const [where, plan] of [
    ['over REST', { objects: [accounts, contacts, cases] }],
    ['over Bulk', { objects: [accounts, contacts, cases], alwaysUseBulkApi: true }],
    ['in several sets', { objectSets: [[accounts], [contacts], [cases]] }],
  ] as const) {
    it(`have their name, the fields at fault and the failed parent, ${where}`, async () => {
      const folder = workspace(plan, files);
      const { result } = succeeded(await importInto(await startOrg(), folder), 68);

      const rows = folder.csv('reports/failed-rows.csv');
      expect(Object.keys(rows[0]).slice(-4)).to.deep.equal(['Error', 'Name', 'Fields', 'FailedParent']);
      expect(rows.map(({ Name, Fields, FailedParent }) => [Name, Fields, FailedParent])).to.deep.equal([
        ['Harbor', `Site = ${tooLong('h')}`, ''],
        ["'=Pier", `Site = ${tooLong('p')}`, ''],
        ['Ann Lee', '', 'Account Harbor (line 3)'],
        ['Leak', '', 'Account Harbor (line 3)'],
      ]);
      expect(result.failures.filter(({ outcome }) => outcome === 'failed')).to.have.length(1);
      expect(result.failures[0]).to.include({ rows: 2 }).and.not.have.property('examples');
      expect(folder.read('reports/.gitignore')).to.equal('*\n');
    });
  }

  it('share a cause although the error names an id or a value, and keep different errors apart', async () => {
    const org = await startOrg();
    const ids = { A: org.insert('Lead', { LastName: 'A', Company: 'A' }), B: org.insert('Case', {}) };
    org.validate('Account', ({ Name, Site }) => {
      if (Name in ids) return `Clashes with ${ids[Name]}`;
      return Name.startsWith('Far') ? `${Name} cannot be in "${Site}"` : `${Site} is required`;
    });
    const csv = lines('Name,Site', 'A,', 'B,', 'Far East,Oslo', 'Far West,Rome', 'C,Phone', 'D,Email');
    const folder = workspace({ objects: [accounts] }, { 'Account.csv': csv });
    const { failures } = succeeded(await importInto(org, folder), 68).result;

    expect(failures.map(({ rows, error }) => `${rows} ${error.replace(/^\w+: /, '')}`)).to.have.members([
      '2 Clashes with …',
      '2 … cannot be in "…"',
      '1 Phone is required',
      '1 Email is required',
    ]);
    expect(folder.csv('reports/failed-rows.csv')[0].Error).to.include(ids.A);
  });

  it('share a cause when the org names the records that block their deletes', () => {
    const blocked = (name, numbers) =>
      `DELETE_FAILED: Your attempt to delete ${name} could not be completed because it is associated with the following cases.: ${numbers}`;
    expect(causeOf(blocked('Acme', '00001026, 00001027'))).to.equal(blocked('…', '…'));
  });
});

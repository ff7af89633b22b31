// An import searches no object that is empty at its start. These objects gain records before their rows are sent.
import { expect } from 'chai';
import { startOrg, workspace } from '../support/index.ts';
import { countsOf, entry, importInto, lines, refused, succeeded, valuesOf } from './imports.ts';

const accounts = (fields = 'Name') => entry(`SELECT ${fields} FROM Account`, 'Upsert', { externalId: 'Name' });

describe('an upsert into an object that starts empty', () => {
  it('finds the records of an earlier set, in a dry run too', async () => {
    const target = await startOrg();
    const objectSets = [{ objects: [accounts()] }, { objects: [accounts('Name, Phone')] }];
    const folder = workspace({ objectSets }, { 'Account.csv': lines('Name,Phone', 'Harbor,1') });
    for (const flags of [['--dry-run'], []]) {
      const outcome = succeeded(await importInto(target, folder, ...flags));
      expect(countsOf(outcome, 'Account', 2)).to.include({ inserted: 0, updated: 1 });
    }
    expect(valuesOf(target, 'Account', 'Phone')).to.deep.equal(['1']);
  });

  it("finds the record that an earlier set's trigger has created", async () => {
    const target = await startOrg();
    const run = ({ Company }) => target.insert('Account', { Name: Company });
    target.addTrigger({ object: 'Lead', name: 'AddAccount', timing: 'after', on: ['insert'], run });
    const objectSets = [
      { objects: [entry('SELECT LastName, Company FROM Lead')] },
      { objects: [accounts('Name, Phone')] },
    ];
    const files = {
      'Lead.csv': lines('LastName,Company', 'Ames,Harbor'),
      'Account.csv': lines('Name,Phone', 'Harbor,1'),
    };
    succeeded(await importInto(target, workspace({ objectSets }, files)));
    expect(valuesOf(target, 'Account', 'Phone')).to.deep.equal(['1']);
  });

  it('is resumed without a duplicate after its first insert got no response', async () => {
    const target = await startOrg();
    const folder = workspace({ objects: [accounts()] }, { 'Account.csv': lines('Name', 'Harbor', 'Pier') });
    const lost = target.fault({ kind: 'drop-after-commit', when: ({ isWrite }) => isWrite });
    target.fault({ kind: 'daily-limit', when: ({ isWrite }) => lost.fired && !isWrite });
    refused(await importInto(target, folder), 'DailyLimitError');
    succeeded(await importInto(target, folder));
    expect(valuesOf(target, 'Account')).to.deep.equal(['Harbor', 'Pier']);
  });
});

import { expect } from 'chai';
import { entry, importInto, lines, succeeded, valuesOf, wipe } from '../import/imports.ts';
import { startOrg, workspace } from '../support/index.ts';

/** The first set loads accounts, the second deletes leads, and the third is stopped before its `deleteMissing`. */
async function resume(firstEntry = {}) {
  const org = await startOrg();
  for (const Name of ['Matched', 'Gone']) org.insert('Account', { Name });
  org.insert('Lead', { LastName: 'Bell', Company: 'Dock' });
  const accounts = (more) => entry('SELECT Name FROM Account', 'Upsert', more);
  const objectSets = [[accounts(firstEntry)], [wipe('Lead')], [accounts({ deleteMissing: true })]];
  const folder = workspace(
    { useSeparatedCSVFiles: true, objectSets: objectSets.map((objects) => ({ objects })) },
    {
      'Account.csv': lines('Name', 'Matched', 'Inserted'),
      'objectset_source/object-set-3/Account.csv': lines('Name', 'Last'),
    },
  );
  const fault = org.fault({ kind: 'daily-limit', when: ({ isWrite }) => isWrite && org.count('Lead') === 0 });
  expect([(await importInto(org, folder, '--no-prompt')).status, fault.fired]).to.deep.equal([1, 1]);
  const { result, warnings } = succeeded(await importInto(org, folder, '--no-prompt'));
  expect(result.resumed).to.equal(true);
  return { org, folder, warnings };
}

describe('deleteMissing, in a resumed job that passes over a finished set', () => {
  it("keeps the records of that set's rows", async () => {
    const { org } = await resume();
    expect(valuesOf(org, 'Account')).to.deep.equal(['Inserted', 'Last', 'Matched']);
  });

  it('leaves the deletes to the next import if that set has filtered rows', async () => {
    const { org, folder, warnings } = await resume({ targetRecordsFilter: "Name = 'Inserted'" });
    expect(warnings.join()).to.include('[deleteMissingPutOff]');
    expect(valuesOf(org, 'Account')).to.deep.equal(['Gone', 'Inserted', 'Last', 'Matched']);
    succeeded(await importInto(org, folder, '--no-prompt'));
    expect(valuesOf(org, 'Account')).to.deep.equal(['Inserted', 'Last', 'Matched']);
  });
});

import { expect } from 'chai';
import { entry, importInto, lines, refused, succeeded, valuesOf } from '../import/imports.ts';
import { startOrg, subset, workspace } from '../support/index.ts';

const objects = [entry('SELECT Name FROM Account'), entry('SELECT LastName, AccountId FROM Contact')];
const files = {
  'Account.csv': lines('Id,Name', 'a1,Harbor', 'a2,Pier', 'a3,Childless'),
  'Contact.csv': lines('LastName,AccountId', 'Ada,a1', 'Bo,a2'),
};

/** An undo that has deleted the contacts, and then met the daily API limit at the accounts that they belonged to. */
async function stoppedUndo() {
  const org = await startOrg({ users: [{ LastName: 'Colleague' }] });
  const folder = workspace({ objects }, files);
  succeeded(await importInto(org, folder));
  const undo = () => subset('undo', '-o', org.username, '-d', folder.dir, '--no-prompt');
  const fault = org.fault({ kind: 'daily-limit', when: ({ isWrite, object }) => isWrite && object === 'Account' });
  refused(await undo(), 'DailyLimitError');
  expect(fault.fired).to.equal(1);
  org.data.clockOffset += 5000;
  const idOf = (name) => org.rows('Account').find(({ Name }) => Name === name).Id;
  return { org, undo, idOf };
}

describe('an undo that stopped part way', () => {
  for (const name of ['Harbor', 'Childless']) {
    for (const edit of [{ Name: 'Renamed' }, { Phone: 'not imported' }]) {
      it(`keeps ${name} when its ${Object.keys(edit)} is edited before the next undo`, async () => {
        const { org, undo, idOf } = await stoppedUndo();
        const Id = idOf(name);
        org.update('Account', { Id, ...edit });
        const { leftAlone } = succeeded(await undo()).result;
        expect(leftAlone).to.deep.equal([{ object: 'Account', id: Id, cause: 'changed' }]);
        expect(valuesOf(org, 'Account', 'Id')).to.deep.equal([Id]);
      });
    }
  }

  it('deletes a parent that was only saved again by a roll-up of the deleted children', async () => {
    const { org, undo, idOf } = await stoppedUndo();
    org.update('Account', { Id: idOf('Harbor') });
    succeeded(await undo());
    expect(org.count('Account')).to.equal(0);
  });

  it('keeps a parent that a colleague saved', async () => {
    const { org, undo, idOf } = await stoppedUndo();
    const colleague = org.rows('User').find(({ LastName }) => LastName === 'Colleague').Id;
    org.seed('Account', { Id: idOf('Harbor'), LastModifiedById: colleague, LastModifiedDate: org.data.now() });
    succeeded(await undo());
    expect(valuesOf(org, 'Account')).to.deep.equal(['Harbor']);
  });
});

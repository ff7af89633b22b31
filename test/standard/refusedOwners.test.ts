import { expect } from 'chai';
import { countsOf, entry, importInto, lines, linksOf, succeeded } from '../import/imports.ts';
import { reject } from '../org/errors.ts';
import { startOrg, subset, workspace } from '../support/index.ts';

const user = (LastName, more = {}) => ({ LastName, Username: `${LastName}@example.com`, ...more });

/** Guest has a licence that owns nothing, and Blind may not read accounts. */
async function orgWithLimitedUsers() {
  const users = [user('Able'), user('Spare'), user('Blind'), user('Guest', { UserType: 'Guest' })];
  const target = await startOrg({ users });
  target.trigger('Account', ({ OwnerId }) => {
    if (target.row(OwnerId).LastName === 'Blind')
      reject('TRANSFER_REQUIRES_READ', 'The new owner must have read permission');
  });
  return target;
}

const folderWith = (settings) =>
  workspace(
    {
      objects: [
        entry('SELECT Name, Phone, OwnerId FROM Account', 'Upsert', { externalId: 'Name' }),
        entry('SELECT LastName, AccountId FROM Contact'),
      ],
      fallbackOwner: 'Spare@example.com',
      ...settings,
    },
    {
      'Account.csv': lines(
        'Name,Phone,Owner.Username',
        'A,1,Able@example.com',
        'B,2,Blind@example.com',
        'G,3,Guest@example.com',
      ),
      'Contact.csv': lines('LastName,Account.Name', 'C,B'),
    },
  );

describe('an owner that the org refuses when the row is written', () => {
  for (const [way, settings] of Object.entries({
    REST: {},
    Bulk: { bulkThreshold: 1 },
    allOrNone: { allOrNone: true },
  })) {
    it(`gives way to the fallback owner, and is counted (${way})`, async () => {
      const target = await orgWithLimitedUsers();
      const folder = folderWith(settings);
      const outcome = succeeded(await importInto(target, folder));
      expect(linksOf(target, 'Account', 'OwnerId')).to.deep.equal(['A>Able', 'B>Spare', 'G>Spare']);
      expect(linksOf(target, 'Contact', 'AccountId')).to.deep.equal(['C>B']);
      expect(countsOf(outcome, 'Account')).to.include({ inserted: 3, ownersReplaced: 2 });
      expect(outcome.warnings.join()).to.include('refused the owner of 2 new records');
      succeeded(await subset('verify', '-o', target.username, '-d', folder.dir));
    });
  }

  it('leaves an existing record its owner, and lets its other fields through', async () => {
    const target = await orgWithLimitedUsers();
    const ids = target.insert('Account', [{ Name: 'B' }, { Name: 'G', Phone: '3' }]);
    const outcome = succeeded(await importInto(target, folderWith({})));
    expect(ids.map((id) => [target.row(id).Phone, target.row(id).OwnerId])).to.deep.equal([
      ['2', target.userId],
      ['3', target.userId],
    ]);
    expect(countsOf(outcome, 'Account')).to.include({ inserted: 1, updated: 1, unchanged: 1 });
    expect(outcome.warnings.join()).to.include('refused the new owner of 2 records');
  });

  it('fails the row if the fallback owner is refused too', async () => {
    const target = await orgWithLimitedUsers();
    const outcome = succeeded(await importInto(target, folderWith({ fallbackOwner: 'Blind@example.com' })), 68);
    expect(countsOf(outcome, 'Account')).to.include({ inserted: 1, failed: 2 });
    expect(outcome.result.failures[0].error).to.include('TRANSFER_REQUIRES_READ');
  });
});

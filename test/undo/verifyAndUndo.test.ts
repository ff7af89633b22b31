import { expect } from 'chai';
import { startOrg, subset, workspace } from '../support/index.ts';
import { entry, importInto, lines, linksOf, refused, succeeded, valuesOf } from '../import/imports.ts';

const objects = [
  entry('SELECT Name, Phone, Fax FROM Account', 'Upsert'),
  entry('SELECT LastName, AccountId FROM Contact', 'Upsert', { externalId: 'LastName' }),
];
const files = {
  'Account.csv': lines('Name,Phone,Fax', 'A,1,', 'B,2,', 'Old,new,new'),
  'Contact.csv': lines('LastName,Account.Name', 'a,A', 'b,B', 'moved,A'),
};

async function loaded(plan = { objects }, prepare = () => {}) {
  const org = await startOrg();
  org.insert('Contact', { LastName: 'moved', AccountId: org.insert('Account', { Name: 'Old', Phone: 'old' }) });
  prepare(org);
  const folder = workspace(plan, files);
  succeeded(await importInto(org, folder, '--no-prompt'));
  const idOf = (object, name) => org.rows(object).find((row) => row.Name === name).Id;
  return {
    org,
    folder,
    idOf,
    run: (command, ...flags) => subset(command, '-o', org.username, '-d', folder.dir, ...flags),
  };
}

describe('verify', () => {
  it('lists missing rows, values and links, and changes nothing', async () => {
    const { org, idOf, run } = await loaded();
    succeeded(await run('verify'));
    org.update('Account', { Id: idOf('Account', 'A'), Phone: 'edited' });
    org.update('Contact', { Id: idOf('Contact', 'a'), AccountId: idOf('Account', 'B') });
    org.delete(idOf('Contact', 'b'));
    const writes = org.writes;
    const { differences, total } = succeeded(await run('verify'), 1).result;
    expect(differences.map(({ kind, row, field }) => [kind, row, field])).to.deep.equal([
      ['value', 'A', 'Phone'],
      ['link', 'a', 'AccountId'],
      ['missing', 'b', undefined],
    ]);
    expect(differences[0]).to.include({ expected: '1', actual: 'edited', line: 2 });
    expect([total, org.writes]).to.deep.equal([3, writes]);
  });

  it('lists a record that the plan’s wipe should have removed', async () => {
    const { org, run } = await loaded({ objectSets: [[entry('SELECT Id FROM Account', 'DeleteHierarchy')], objects] });
    const Id = org.insert('Account', { Name: 'Intruder' });
    expect(succeeded(await run('verify'), 1).result.differences).to.deep.equal([
      { set: 1, object: 'Account', kind: 'extra', row: Id, targetId: Id },
    ]);
  });

  it('lists such a record although a later set links to it', async () => {
    const org = await startOrg();
    const Id = org.insert('Account', { Name: 'A' });
    const plan = { objectSets: [[entry('SELECT Id FROM Account', 'DeleteHierarchy')], [objects[1]]] };
    const { differences } = (await subset('verify', '-o', org.username, '-d', workspace(plan, files).dir)).result;
    expect(differences).to.deep.include({ set: 1, object: 'Account', kind: 'extra', row: Id, targetId: Id });
  });

  it('does not pass a folder that has none of the files', async () => {
    const [org, { dir }] = [await startOrg(), workspace({ objects })];
    expect(refused(await subset('verify', '-o', org.username, '-d', dir), 'NoFilesError')).to.include(dir);
  });

  it('finds inserted rows by key where there is no id map', async () => {
    const { org } = await loaded();
    const elsewhere = workspace({ objects: objects.map((one) => ({ ...one, operation: 'Insert' })) }, files);
    expect(succeeded(await subset('verify', '-o', org.username, '-d', elsewhere.dir)).result.total).to.equal(0);
  });
});

describe('undo', () => {
  it('passes over later imports that changed nothing', async () => {
    const { org, run } = await loaded();
    const writes = org.writes;
    for (const flags of [[], [], ['--restart']]) succeeded(await run('import', ...flags));
    expect(org.writes).to.equal(writes);
    succeeded(await run('undo', '--no-prompt'));
    expect(org.rows('Account').map(({ Name, Phone }) => [Name, Phone])).to.deep.equal([['Old', 'old']]);
  });

  it('goes back no further than the last import that changed or deleted a record', async () => {
    for (const next of [
      entry('SELECT Name, Phone FROM Account', 'Upsert'),
      entry("SELECT Id FROM Contact WHERE LastName = 'b'", 'Delete'),
    ]) {
      const { org, folder, run } = await loaded();
      folder.write('export.json', JSON.stringify({ objects: [next] }));
      folder.write('Account.csv', lines('Name,Phone', 'C,3'));
      succeeded(await run('import', '--no-prompt'));
      for (let times = 0; times < 2; times++) succeeded(await run('undo', '--no-prompt'));
      expect(valuesOf(org, 'Account')).to.deep.equal(['A', 'B', 'Old']);
    }
  });

  it('asks first, then deletes what was made and restores what was changed, trigger or no trigger', async () => {
    const { org, run } = await loaded({ objects }, (target) =>
      target.trigger('Account', (row, { operation }) => operation === 'insert' && (row.Fax = 'stamped')),
    );
    expect(refused(await run('undo'), 'ConfirmationNeededError')).to.include(
      'deletes 4 records and restores the values of 2',
    );
    expect(org.count('Account')).to.equal(3);
    expect(succeeded(await run('undo', '--no-prompt')).warnings.join()).to.not.include('Deletes are not undone');
    expect(org.rows('Account').map(({ Name, Phone, Fax }) => [Name, Phone, Fax])).to.deep.equal([['Old', 'old', null]]);
    expect(linksOf(org, 'Contact', 'AccountId')).to.deep.equal(['moved>Old']);
    expect(succeeded(await run('undo')).result.objects).to.deep.equal([]);
  });

  it('leaves alone what someone has changed since, and its parents', async () => {
    const { org, idOf, run } = await loaded();
    org.update('Account', { Id: idOf('Account', 'Old'), Phone: 'theirs' });
    org.update('Contact', { Id: idOf('Contact', 'b'), LastName: 'renamed' });
    const { leftAlone } = succeeded(await run('undo', '--no-prompt')).result;
    expect(leftAlone.map(({ object, cause }) => `${object} ${cause}`).sort()).to.deep.equal([
      'Account changed',
      'Account needed',
      'Contact changed',
    ]);
    expect(org.row(idOf('Account', 'Old'))).to.include({ Phone: 'theirs', Fax: null });
    expect([valuesOf(org, 'Account'), linksOf(org, 'Contact', 'AccountId')]).to.deep.equal([
      ['B', 'Old'],
      ['moved>Old', 'renamed>B'],
    ]);
  });

  it('keeps the parent that someone has given a record since', async () => {
    const { org, idOf, run } = await loaded();
    org.data.clockOffset += 2000;
    org.update('Account', { Id: idOf('Account', 'B'), ParentId: idOf('Account', 'A') });
    succeeded(await run('undo', '--no-prompt'));
    expect(linksOf(org, 'Account', 'ParentId')).to.deep.equal(['A>', 'B>A', 'Old>']);
  });

  for (const required of [false, true]) {
    it(`finishes although the parent to restore has been deleted: ${required ? 'required' : 'optional'} lookup`, async () => {
      const org = await startOrg({ schema: { Contact: { fields: { AccountId: { required } } } } });
      const AccountId = org.insert('Account', { Name: 'Former' });
      org.insert('Contact', { LastName: 'moved', AccountId });
      const folder = workspace({ objects }, files);
      succeeded(await importInto(org, folder));
      org.delete(AccountId);
      succeeded(await subset('undo', '-o', org.username, '-d', folder.dir, '--no-prompt'));
      expect([valuesOf(org, 'Account'), linksOf(org, 'Contact', 'AccountId')]).to.deep.equal(
        required ? [['A'], ['moved>A']] : [[], ['moved>']],
      );
    });
  }

  it('passes over an import whose only update the org rejected', async () => {
    const { org, folder, run } = await loaded();
    folder.write('Account.csv', files['Account.csv'].replace('A,1', 'A,9'));
    org.validate('Account', ({ Phone }) => Phone === '9' && 'No nines');
    succeeded(await importInto(org, folder), 68);
    succeeded(await run('undo', '--no-prompt'));
    expect(valuesOf(org, 'Account')).to.deep.equal(['Old']);
  });

  it('lets no cascade take a record that the import did not create, and finishes once that record is gone', async () => {
    const { org, idOf, run } = await loaded();
    const task = org.insert('Task', { Subject: 'Theirs', WhoId: idOf('Contact', 'b') });
    succeeded(await run('undo', '--no-prompt'));
    expect([valuesOf(org, 'Account'), valuesOf(org, 'Contact'), org.count('Task')]).to.deep.equal([
      ['B', 'Old'],
      ['b', 'moved'],
      1,
    ]);
    org.delete(task);
    succeeded(await run('undo', '--no-prompt'));
    expect(valuesOf(org, 'Account')).to.deep.equal(['Old']);
  });

  it('takes back only the last import, which can then run again', async () => {
    const { org, folder, run } = await loaded();
    folder.write('Account.csv', `${files['Account.csv']}C,3,\n`);
    succeeded(await importInto(org, folder));
    succeeded(await run('undo', '--no-prompt'));
    expect(valuesOf(org, 'Account')).to.deep.equal(['A', 'B', 'Old']);
    succeeded(await importInto(org, folder));
    expect(org.count('Account')).to.equal(4);
  });

  it('says so when there has been no import', async () => {
    const org = await startOrg();
    refused(await subset('undo', '-o', org.username, '-d', workspace({ objects }).dir), 'NoImportError');
  });
});

import { expect } from 'chai';
import { entry, succeeded } from '../import/imports.ts';
import { startOrg, subset, workspace } from '../support/index.ts';

const accounts = (where = '') => entry(`SELECT Name, Site FROM Account ${where}`);

async function exported(plan = {}) {
  const org = await startOrg();
  const ids = ['A', 'B', 'C', 'D'].map((Name) => org.insert('Account', { Name, Phone: Name === 'D' ? '1' : null }));
  const folder = workspace({ objects: [accounts()], ...plan });
  const changes = async (objects?) => {
    if (objects) folder.write('export.json', JSON.stringify({ objects, ...plan }));
    return succeeded(await subset('export', '-o', org.username, '-d', folder.dir)).result.changes;
  };
  expect(await changes()).to.equal(undefined);
  return { org, ids, folder, changes };
}

describe('the rows that an export adds, changes and removes', () => {
  it('are counted by Id, for each file', async () => {
    const { org, ids, changes } = await exported();
    expect(await changes()).to.deep.equal({ added: 0, changed: 0, removed: 0, files: [] });

    org.update('Account', { Id: ids[2], Site: 'Two\nlines' });
    for (const Name of ['E', 'F']) org.insert('Account', { Name });
    const counts = { added: 2, changed: 1, removed: 1 };
    expect(await changes([accounts("WHERE Name != 'B'")])).to.deep.equal({
      ...counts,
      files: [{ path: 'Account.csv', ...counts }],
    });
  });

  it('do not depend on the order of rows, nor on a new column without values', async () => {
    const { folder, changes } = await exported();
    const [header, ...rows] = folder.read('Account.csv').trim().split('\n');
    folder.write('Account.csv', [header, ...rows.reverse()].join('\r\n'));
    expect(await changes([entry('SELECT Phone, Site, Name FROM Account')])).to.include({
      added: 0,
      changed: 1,
      removed: 0,
    });
  });

  it('include those of a new file and of one that goes', async () => {
    const { org, changes } = await exported();
    org.insert('Case', { Subject: 'Leak' });
    expect(await changes([entry('SELECT Subject FROM Case')])).to.include({ added: 1, changed: 0, removed: 4 });
  });

  it('count a changed row as removed and added in a file without ids', async () => {
    const { org, ids, changes } = await exported({ excludeIdsFromCSVFiles: true });
    org.update('Account', { Id: ids[1], Site: 'Oslo' });
    expect(await changes()).to.include({ added: 1, changed: 0, removed: 1 });
  });

  it('are all added if the earlier file cannot be read', async () => {
    const { folder, changes } = await exported();
    folder.write('Account.csv', 'Id,Name\n1,"open\n');
    expect(await changes()).to.include({ added: 4, changed: 0, removed: 0 });
  });
});

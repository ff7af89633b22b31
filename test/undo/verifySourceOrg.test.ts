import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { importInto, succeeded } from '../import/imports.ts';
import { spawnSubset, startOrg, subset, workspace } from '../support/index.ts';

const contentsOf = (dir) =>
  readdirSync(dir, { recursive: true, withFileTypes: true })
    .filter((file) => file.isFile())
    .map(({ parentPath, name }) => [name, readFileSync(join(parentPath, name), 'latin1')]);

describe('verify --source-org', () => {
  it('compares the target with the masked source, and keeps no file', async () => {
    const [source, target] = await Promise.all([startOrg(), startOrg()]);
    source.insert('Contact', { LastName: 'Quarrington', AccountId: source.insert('Account', { Name: 'Harbor' }) });
    const folder = workspace({
      objects: [
        { query: 'SELECT Name, Site FROM Account', operation: 'Upsert', externalId: 'Name' },
        {
          query: 'SELECT LastName, AccountId FROM Contact',
          operation: 'Insert',
          updateWithMockData: true,
          mockFields: [{ name: 'LastName', pattern: 'last_name' }],
        },
      ],
    });
    succeeded(await importInto(target, folder, '--source-org', source.username));
    const flags = ['-o', target.username, '-d', folder.dir];
    expect((await subset('verify', flags)).error.actions.join()).to.include('--source-org');

    const before = contentsOf(folder.dir);
    const temporary = workspace({});
    const { status, stdout } = await spawnSubset('verify', [...flags, '-s', source.username], {
      env: { TMPDIR: temporary.dir },
    }).done;
    expect([status, stdout.includes('The org matches')], stdout).to.deep.equal([0, true]);
    expect(contentsOf(folder.dir)).to.deep.equal(before);
    expect(readdirSync(temporary.dir).filter((name) => name.startsWith('sf-subset'))).to.deep.equal([]);

    source.insert('Account', { Name: 'Pier' });
    const { differences } = succeeded(await subset('verify', flags, '-s', source.username), 1).result;
    expect(differences.map(({ object, kind }) => [object, kind])).to.deep.equal([['Account', 'missing']]);
  });
});

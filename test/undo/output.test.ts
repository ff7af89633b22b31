import { expect } from 'chai';
import { entry, importInto, lines, succeeded } from '../import/imports.ts';
import { spawnSubset, startOrg, workspace } from '../support/index.ts';

describe('what undo prints of a record that it leaves alone', () => {
  it('has its name, its id and the records that depend on it', async () => {
    const org = await startOrg();
    const plan = { objects: [entry('SELECT Name FROM Account')] };
    const folder = workspace(plan, { 'Account.csv': lines('Name', 'Harbor') });
    succeeded(await importInto(org, folder));
    const WhatId = org.rows('Account')[0].Id;
    org.insert('Task', [{ WhatId }, { WhatId }]);
    const { stdout } = await spawnSubset('undo', ['-o', org.username, '-d', folder.dir]).done;
    expect(stdout).to.include(`Kept Account Harbor (${WhatId}): records that stay depend on it (2 Task).`);
  });
});

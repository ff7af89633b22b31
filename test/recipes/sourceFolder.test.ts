import { copyFileSync } from 'node:fs';
import { expect } from 'chai';
import { valuesOf } from '../init/support.ts';
import { dataExportOf, zipOf } from '../sourceFolder/support.ts';
import { startOrg } from '../support/index.ts';
import { recipe } from './recipe.ts';

describe('recipes', () => {
  recipe('Take a slice of a backup', async ({ run, folder }) => {
    const prod = await startOrg();
    for (const Industry of ['Energy', 'Retail'])
      prod.insert('Contact', { LastName: Industry, AccountId: prod.insert('Account', { Name: Industry, Industry }) });
    copyFileSync(await zipOf(dataExportOf(prod, ['Account', 'User'])), folder.path('WE_00D_1.ZIP'));
    copyFileSync(await zipOf(dataExportOf(prod, ['Contact'])), folder.path('WE_00D_2.ZIP'));
    const dev = await startOrg({ alias: 'dev' });
    await run();
    expect(valuesOf(dev, 'Contact', 'LastName')).to.deep.equal(['Energy']);
  });
});

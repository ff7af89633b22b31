import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { spawnSubset, subset, workspace } from '../support/index.ts';
import { entriesOf, queriesOf, run, startWorld } from './world.ts';

const world = JSON.parse(readFileSync(join(import.meta.dirname, '../cases/integrity.json'), 'utf8'));
const plan = {
  objects: entriesOf(world),
  subset: {
    criteria: [{ object: 'Shop__c', where: "Tier__c = 'Gold'" }, { object: 'Clerk__c' }],
    children: [{ relationship: 'Sale__c.Shop__c', limit: 2 }, 'Line__c.Sale__c'],
    exclude: [{ object: 'Item__c', where: "Key__c = 'item2'" }],
  },
};
const filesOf = (folder) => Object.keys(world.objects).map((name) => folder.read(`${name}.csv`));

describe('an export that is killed during selection', () => {
  for (const [moment, query] of Object.entries({
    'between two criteria': /FROM Clerk__c WHERE/,
    'on the way down': /FROM Line__c/,
    'on the way up': /Key__c.* FROM Item__c WHERE Id IN/,
  })) {
    it(`${moment} resumes and writes the same files`, async () => {
      const org = await startWorld(world);
      const undisturbed = await run('export', org, plan);
      const folder = workspace(plan);
      const flags = ['--target-org', org.username, '--dir', folder.dir];
      const { child, done } = spawnSubset('export', flags);
      const stop = org.onRequest(({ soql }) => soql.some((text) => query.test(text)) && child.kill('SIGKILL') && done);
      expect((await done).signal).to.equal('SIGKILL');
      stop();

      org.requests.length = 0;
      const { result } = await subset('export', flags);
      expect(filesOf(folder)).to.deep.equal(filesOf(undisturbed.folder));
      expect(result.sets[0].joins).to.deep.equal(undisturbed.set.joins);
      expect(result.sets[0].excluded).to.deep.equal(undisturbed.set.excluded);
      expect(queriesOf(org).join().includes('Gold')).to.equal(moment === 'between two criteria');
    });
  }
});

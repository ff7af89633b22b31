import { expect } from 'chai';
import { spawnSubset, startOrg, workspace } from '../support/index.ts';

const ROWS = 36_000;
/** Node ends a run whose live objects outgrow this. Unlike the process's size, they are alike on every machine. */
const HEAP_MB = 140;
/** The rows come to 144 MB. */
const note = (n: number) => `${n} ${'lorem '.repeat(666)}end`;

const schema = { Item__c: { fields: { Note__c: { type: 'textarea', length: 32_000 } } } };
const plan = (settings = {}) => ({
  objects: [{ query: 'SELECT Name, Note__c FROM Item__c', operation: 'Upsert', externalId: 'Name' }],
  ...settings,
});

async function runInSmallHeap(command: string, org, folder, ...flags: string[]) {
  const env = { NODE_OPTIONS: `--max-old-space-size=${HEAP_MB}` };
  const args = ['-o', org.username, '-d', folder.dir, ...flags];
  const { status, stderr } = await spawnSubset(command, args, { env }).done;
  expect(status, stderr).to.equal(0);
}

describe('more rows than the heap can hold', () => {
  for (const [api, queryBulkApiThreshold] of Object.entries({ REST: ROWS + 1, Bulk: 1 })) {
    it(`are exported over ${api}`, async () => {
      const org = await startOrg({ schema, logBodies: false, limits: { dataStorageMB: 1000 } });
      org.seed(
        'Item__c',
        Array.from({ length: ROWS }, (_, n) => ({ Name: `Item ${n}`, Note__c: note(n) })),
      );
      const folder = workspace(plan({ queryBulkApiThreshold }));
      await runInSmallHeap('export', org, folder);
      expect(folder.read('Item__c.csv').match(/ end\n/g)).to.have.length(ROWS);
    });
  }

  it('are imported over REST', async () => {
    const org = await startOrg({ schema, logBodies: false, limits: { dataStorageMB: 1000 } });
    const lines = Array.from({ length: ROWS }, (_, n) => `Item ${n},${note(n)}\n`);
    const folder = workspace(plan(), {
      'Item__c.csv': `Name,Note__c\n${lines.join('')}`,
    });
    await runInSmallHeap('import', org, folder, '--no-prompt');
    expect(org.count('Item__c')).to.equal(ROWS);
  });
});

import { expect } from 'chai';
import { countWideRows, fillWide, widePlan, wideSchema } from '../org/wideData.ts';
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

describe('rows too wide for the heap to hold a page of 2,000', () => {
  const shapes = {
    '400 rows of 100 KB': { rows: 400, fields: 1, length: 100_000 },
    '800 rows of 800 fields': { rows: 800, fields: 800, length: 20 },
    '8 rows of 5 MB': { rows: 8, fields: 1, length: 5_000_000 },
  };

  for (const [name, shape] of Object.entries(shapes)) {
    it(`are exported, imported, verified and undone: ${name}`, async () => {
      const options = { schema: wideSchema(shape), logBodies: false };
      const [source, target] = [await startOrg(options), await startOrg(options)];
      fillWide(source, shape);
      const folder = workspace(widePlan());
      await runInSmallHeap('export', source, folder);
      await runInSmallHeap('import', target, folder, '--no-prompt');
      expect(countWideRows(target, shape)).to.equal(shape.rows);
      await runInSmallHeap('verify', target, folder);
      await runInSmallHeap('undo', target, folder, '--no-prompt');
      expect(target.count('Wide__c')).to.equal(0);
    });
  }

  it('are exported over Bulk, update the records that have their keys, and are restored by undo', async () => {
    const shape = shapes['400 rows of 100 KB'];
    const options = { schema: wideSchema(shape), logBodies: false };
    const [source, target] = [await startOrg(options), await startOrg(options)];
    fillWide(source, shape, 2);
    fillWide(target, shape, 1);
    const folder = workspace(widePlan({ queryBulkApiThreshold: 1 }));
    await runInSmallHeap('export', source, folder);
    expect(source.jobs).to.have.length(1);
    await runInSmallHeap('import', target, folder, '--no-prompt');
    expect(countWideRows(target, shape, 2)).to.equal(shape.rows);
    await runInSmallHeap('undo', target, folder, '--no-prompt');
    expect(countWideRows(target, shape, 1)).to.equal(shape.rows);
  });
});

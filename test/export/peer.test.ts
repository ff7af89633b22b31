// Needs SFDMU 5.8: set SFDMU_COMMAND to what runs it, such as "node ../sfdmu/bin/run.js sfdmu run".
import { expect } from 'chai';
import { tableOf, upsert } from '../import/sfdmuFiles.ts';
import { spawnProgram, startOrg, workspace } from '../support/index.ts';
import { run } from './exports.ts';

const [program, ...args] = process.env.SFDMU_COMMAND?.trim().split(/\s+/) ?? [];

const schema = {
  Maker__c: {
    recordTypes: ['Large', 'Small'],
    fields: { Site__c: { length: 20 }, Owner_Maker__c: { to: 'Maker__c' } },
  },
  Item__c: {
    fields: {
      Maker__c: { to: 'Maker__c' },
      Notes__c: { type: 'textarea', length: 2000 },
      Price__c: { type: 'currency' },
      Made__c: { type: 'date' },
      Seen__c: { type: 'datetime' },
      Active__c: { type: 'boolean' },
    },
  },
};
const FIELDS = {
  Maker__c: ['Name', 'Site__c', 'RecordType.DeveloperName', 'Owner_Maker__r.Site__c'],
  Item__c: ['Name', 'Maker__r.Name', 'Maker__r.Site__c', 'Notes__c', 'Price__c', 'Made__c', 'Seen__c', 'Active__c'],
};
const objects = [
  upsert('SELECT readonly_false, RecordTypeId FROM Maker__c', 'Name;Site__c'),
  upsert('SELECT all FROM Item__c', 'Name'),
];
const PLAIN = ['Café, "Zoë"\n東京', "'tis", '+1 (555) 010-0000', '+1 555 010 0000 ext. 12', '-12.5', null];
const ESCAPED = ['=1+1', '@home', '- a list', "'=1", '1.23E+17', 'CafÃ©'];

async function sourceWith(notes: Array<string | null>, maker = 'Harbor') {
  const org = await startOrg({ schema });
  const type = (name: string) => org.recordTypeId('Maker__c', name);
  const north = org.insert('Maker__c', { Name: maker, Site__c: 'North', RecordTypeId: type('Large') });
  const south = org.insert('Maker__c', { Name: maker, Site__c: 'South', RecordTypeId: type('Small') });
  org.update('Maker__c', { Id: south, Owner_Maker__c: north });
  org.insert('Item__c', { Name: 'Full', Price__c: -1234.5, Made__c: '2025-01-31', Seen__c: '2025-02-01T20:00:00Z' });
  for (const [index, Notes__c] of notes.entries())
    org.insert('Item__c', { Name: `I${index}`, Notes__c, Maker__c: index % 2 ? north : south, Active__c: index > 1 });
  return org;
}

/** Exports the source with this plugin, and has SFDMU load the folder into a new org. */
async function loadedByPeer(source, plan) {
  const [folder, target] = [workspace(plan), await startOrg({ schema })];
  await run('export', source, folder);
  const flags = ['--sourceusername', 'csvfile', '--targetusername', target.username, '--noprompt'];
  const { status, stdout, stderr } = await spawnProgram(program, [...args, ...flags, '--path', folder.dir]).done;
  expect(status, stdout + stderr).to.equal(0);
  return target;
}

const contentsOf = (org) => Object.entries(FIELDS).map(([object, fields]) => tableOf(org, object, ...fields));

if (program)
  describe('SFDMU loads what export wrote', () => {
    for (const [shape, plan] of Object.entries({
      'with ids': { objects },
      'without ids': { objects, excludeIdsFromCSVFiles: true },
      'with a folder for each set': { objectSets: [[objects[0]], objects], useSeparatedCSVFiles: true },
    }))
      it(`${shape}, every value and link`, async () => {
        const source = await sourceWith(PLAIN);
        expect(contentsOf(await loadedByPeer(source, plan))).to.deep.equal(contentsOf(source));
      });

    it('with text that looks like a formula as it is, when the escape is off', async () => {
      const source = await sourceWith(ESCAPED, '@Harbor');
      const target = await loadedByPeer(source, { objects, csvEscapeFormulas: false });
      expect(contentsOf(target)).to.deep.equal(contentsOf(source));
    });

    it('with the apostrophe of such text kept, and every link, when the escape is on', async () => {
      const target = await loadedByPeer(await sourceWith(ESCAPED, '@Harbor'), { objects });
      const escaped = await sourceWith(
        ESCAPED.map((text) => `'${text}`),
        "'@Harbor",
      );
      expect(contentsOf(target)).to.deep.equal(contentsOf(escaped));
    });
  });

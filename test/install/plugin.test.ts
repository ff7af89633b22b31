import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { benchmarkPlan, benchmarkSchema, fillBenchmark } from '../org/benchmarkData.ts';
import { startOrg, workspace } from '../support/index.ts';
import { gitUrl, installInSf, root, tarballUrl } from './packaging.ts';

const shared = join(root, '../shared');

/** An object's writable values, with each lookup as a name that its parent has in any org. */
function portableRows(org, object: string) {
  const nameOf = (row) => row && (row.External_Id__c ?? row.DeveloperName ?? row.Name ?? row.Subject);
  const fields = org.data.schema.get(object).fields.filter(({ createable }) => createable);
  return org
    .rows(object)
    .map((row) =>
      Object.fromEntries(fields.map(({ name, to }) => [name, to.length > 0 ? nameOf(org.row(row[name])) : row[name]])),
    );
}

const dreamhouseSchema = {
  Hutte__Broker__c: {
    fields: {
      Hutte__Broker_Id__c: 'double',
      Hutte__Email__c: 'email',
      Hutte__Mobile_Phone__c: 'phone',
      Hutte__Phone__c: 'phone',
      Hutte__Picture__c: 'url',
      Hutte__Title__c: 'string',
    },
  },
  Hutte__Property__c: {
    fields: {
      Hutte__Broker__c: { to: 'Hutte__Broker__c' },
      Hutte__Address__c: 'string',
      Hutte__Beds__c: 'double',
      Hutte__Date_Listed__c: 'date',
      Hutte__Price__c: 'currency',
      Hutte__Location__Latitude__s: { type: 'double', precision: 10, scale: 7 },
      Hutte__Location__Longitude__s: { type: 'double', precision: 10, scale: 7 },
    },
  },
};

for (const [route, urlOf] of Object.entries({ 'a tarball': tarballUrl, 'a git URL': gitUrl })) {
  describe(`the plugin, installed into sf from ${route}`, () => {
    let sf;
    const subset = async (command: string, org, { dir }, ...flags: string[]) =>
      JSON.parse((await sf(['subset', command, '--target-org', org.username, '--json', ...flags], dir)).stdout).result;

    before(async () => {
      sf = await installInSf(await urlOf());
    });

    it('lists every command in its help', async () => {
      const { stdout } = await sf(['subset', '--help']);
      for (const file of readdirSync(join(root, 'src/commands/subset'))) {
        expect(stdout).to.include(`subset ${file.replace('.ts', '')}`);
      }
    });

    it('copies a tenth of 500 accounts exactly, and then writes nothing', async () => {
      const [source, target] = [
        await startOrg({ schema: benchmarkSchema }),
        await startOrg({ schema: benchmarkSchema }),
      ];
      fillBenchmark(source, 500);
      fillBenchmark(target, 0);
      const folder = workspace(benchmarkPlan({ subset: true }));

      const estimate = await subset('estimate', source, folder, '--html', 'report.html');
      await subset('export', source, folder);
      await subset('import', target, folder);

      expect(folder.read('report.html')).to.include('<svg');
      expect(estimate.sets[0].objects).to.have.length(10);
      for (const { name, uniqueRows } of estimate.sets[0].objects) {
        const keys = folder.csv(`${name}.csv`).map((row) => row.External_Id__c);
        expect(keys, name).to.have.length(uniqueRows).and.have.length.above(0);
        // Each org has a standard price book of its own, which is matched and never written.
        const copied = (org) => portableRows(org, name).filter((row) => row.Name !== 'Standard Price Book');
        const inSubset = copied(source).filter((row) => keys.includes(row.External_Id__c));
        expect(copied(target), name).to.have.deep.members(inSubset);
      }
      const { writes } = target;
      await subset('import', target, folder);
      expect(target.writes).to.equal(writes);
    });

    it('refreshes an org to one account and no opportunity', async () => {
      const [source, target] = [await startOrg(), await startOrg()];
      source.insert('Account', [{ Name: 'New' }, { Name: 'New' }]);
      const [AccountId] = target.insert('Account', [{ Name: 'Old' }, { Name: 'Older' }]);
      const deal = { Name: 'Deal', StageName: 'Prospecting', CloseDate: '2030-01-31' };
      target.insert('Opportunity', [{ ...deal, AccountId }, deal]);
      const wipe = (name: string) => ({ query: `SELECT Id FROM ${name}`, operation: 'DeleteHierarchy' });
      const folder = workspace({
        objectSets: [
          { objects: [wipe('Account'), wipe('Opportunity')] },
          { objects: [{ query: 'SELECT Name FROM Account LIMIT 1', operation: 'Insert' }] },
        ],
      });

      await subset('export', source, folder);
      await subset('import', target, folder, '--no-prompt');

      expect(target.rows('Account').map(({ Name }) => Name)).to.deep.equal(['New']);
      expect(target.count('Opportunity')).to.equal(0);
    });

    it('copies all fields between orgs built from recorded describes', async () => {
      const objects = ['Account', 'Contact', 'Opportunity', 'Case'];
      const describes = objects.map((name) =>
        JSON.parse(readFileSync(join(shared, `salesforce/recordings/describe/${name}.json`), 'utf8')),
      );
      const [source, target] = [await startOrg({ describes }), await startOrg({ describes })];
      const ParentId = source.insert('Account', {
        Name: 'Group',
        AnnualRevenue: 25_000_000,
        BillingStreet: '1 Quay\nUnit 2',
      });
      const AccountId = source.insert('Account', { Name: 'Branch', ParentId, Industry: 'Energy' });
      const ContactId = source.insert('Contact', { LastName: "D'Arcy", AccountId, Birthdate: '1980-02-29' });
      source.insert('Opportunity', {
        Name: 'Deal',
        AccountId,
        StageName: 'Prospecting',
        CloseDate: '2030-01-31',
        Amount: 10.5,
      });
      source.insert('Case', { Subject: '=1+1', AccountId, ContactId, IsEscalated: true });
      const folder = workspace({
        objects: objects.map((name) => ({ query: `SELECT all FROM ${name}`, operation: 'Insert' })),
      });

      await subset('export', source, folder);
      await subset('import', target, folder);

      for (const name of objects)
        expect(portableRows(target, name), name).to.have.deep.members(portableRows(source, name));
    });

    it('loads a public SFDMU folder unchanged, each property with its broker', async () => {
      const target = await startOrg({ schema: dreamhouseSchema });
      const folder = workspace();
      cpSync(join(shared, 'sfdmu/corpus/hutte-recipes__dreamhut/sfdmu'), folder.dir, { recursive: true });

      await subset('import', target, folder);

      const loaded = target
        .rows('Hutte__Property__c')
        .map((row) => [row.Name, target.row(row.Hutte__Broker__c).Hutte__Email__c]);
      const inFile = folder
        .csv('Hutte__Property__c.csv')
        .map((row) => [row.Name, row['Hutte__Broker__r.Hutte__Email__c']]);
      expect(loaded).to.have.deep.members(inFile).and.have.length.above(0);
      for (const name of ['Hutte__Broker__c', 'Contact'])
        expect(target.count(name)).to.equal(folder.csv(`${name}.csv`).length);
    });
  });
}

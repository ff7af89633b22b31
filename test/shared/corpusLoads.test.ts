import { cpSync, globSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { succeeded } from '../import/imports.ts';
import { startOrg, subset, workspace } from '../support/index.ts';
import { corpus, FAULTY_FILES, FAULTY_PLANS, folders } from './corpus.ts';
import { checkOrg } from './corpusCheck.ts';
import { readCsv, readEntries } from './corpusFolder.ts';
import { ExpectedRows, seedSamples } from './corpusRows.ts';
import { inferOrg } from './corpusSchema.ts';

const run = (command, org, folder, ...flags) => subset(command, '-o', org.username, '-d', folder.dir, ...flags);

const load = (org, folder) => run('import', org, folder, '--no-prompt');

function copyOf(name: string) {
  const folder = workspace();
  cpSync(join(corpus, name), folder.dir, { recursive: true });
  return folder;
}

async function targetFor(folder) {
  const entries = readEntries(folder.dir);
  const org = await startOrg(inferOrg(entries));
  return { org, entries, expected: new ExpectedRows(org, entries) };
}

/** Loads the folder twice, and checks every row and link. Only a plan that deletes may write the second time. */
async function loadsWhole(folder) {
  const { org, entries, expected } = await targetFor(folder);
  const { warnings } = succeeded(await load(org, folder));
  expect(
    warnings.filter(
      (text) => !/has no column for|is read as empty|the same parents|links no row|idsNotTranslated/.test(text),
    ),
  ).to.deep.equal([]);
  checkOrg(org, expected);
  const writes = org.writes;
  succeeded(await load(org, folder));
  if (entries.some(({ json }) => json.deleteOldData && !json.excluded)) checkOrg(org, expected);
  else expect(org.writes - writes, 'rows written by the second run').to.equal(0);
  return org;
}

describe('the public SFDMU folders that ship data', () => {
  for (const name of folders.filter((folder) => globSync('*.csv', { cwd: join(corpus, folder) }).length > 0)) {
    const { fault, error, mend: [file, from, to] = [] } = FAULTY_FILES[name] ?? {};
    it(fault ? `${name} is refused, since ${fault}` : `${name} loads with all its rows and links`, async () => {
      const folder = copyOf(name);
      if (fault) {
        const { org } = await targetFor(folder);
        expect((await load(org, folder)).error?.message).to.match(error);
        expect(org.writes).to.equal(0);
        folder.write(file, folder.read(file).replace(from, to));
      }
      await loadsWhole(folder);
    });
  }

  it("links each of dreamhut's properties to its broker", async () => {
    const folder = copyOf('hutte-recipes__dreamhut/sfdmu');
    const org = await loadsWhole(folder);
    const brokers = org
      .rows('Hutte__Property__c')
      .map((row) => [row.Name, org.row(row.Hutte__Broker__c).Hutte__Email__c]);
    expect(brokers)
      .to.have.length(12)
      .and.deep.members(
        folder.csv('Hutte__Property__c.csv').map((row) => [row.Name, row['Hutte__Broker__r.Hutte__Email__c']]),
      );
  });

  it('links the transitions of two processes, whose states share their names, each to its own states', async () => {
    const org = await loadsWhole(copyOf('bgaldino__rlm-base-dev/qb-clm'));
    const processOf = (id) => org.row(id).ObjectStateDefinitionId;
    const transitions = org.rows('ObjectStateTransition');
    expect(new Set(transitions.map(({ Id }) => processOf(Id))).size).to.equal(2);
    for (const { Id, FromStateId, ToStateId } of transitions)
      expect([processOf(FromStateId), processOf(ToStateId)]).to.deep.equal([processOf(Id), processOf(Id)]);
  });
});

describe('the public SFDMU plans that ship no data', () => {
  for (const name of folders.filter((folder) => globSync('*.csv', { cwd: join(corpus, folder) }).length === 0)) {
    if (name in FAULTY_PLANS) continue;
    it(`${name} exports, and imports what it exported`, async () => {
      const folder = copyOf(name);
      const entries = readEntries(folder.dir);
      const [source, target] = [await startOrg(inferOrg(entries)), await startOrg(inferOrg(entries))];
      const active = entries.filter(({ json }) => !json.excluded);
      seedSamples(source, active);
      seedSamples(
        target,
        active.filter(({ inserts }) => !inserts),
      );
      succeeded(await run('export', source, folder));
      const { result } = succeeded(await load(target, folder));

      const counts = result.sets.flatMap(({ objects }) => objects);
      for (const [index, { dir, object, inserts, operation }] of active.entries()) {
        if (operation.startsWith('delete')) continue;
        const exported = readCsv(dir, object).rows.length;
        expect(counts[index], object).to.include({ read: exported, failed: 0, ...(inserts && { skipped: 0 }) });
        if (inserts) expect(target.count(counts[index].name), object).to.be.at.least(exported);
      }
    });
  }
});

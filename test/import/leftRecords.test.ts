import { expect } from 'chai';
import { spawnSubset, startOrg, subset, workspace } from '../support/index.ts';
import { entry, importInto, lines, succeeded } from './imports.ts';

const notesOf = ({ warnings }) => warnings.filter((text) => text.startsWith('[leftRecords]'));

/** A source with two opportunities of one line each. `replaceLine` gives the first another line. */
async function twoOrgs() {
  const [source, target] = [await startOrg({ kind: 'production' }), await startOrg({ kind: 'sandbox' })];
  const Pricebook2Id = source.standardPricebookId;
  const AccountId = source.insert('Account', { Name: 'Harbor' });
  const addLine = (OpportunityId, UnitPrice) => {
    const Product2Id = source.insert('Product2', { Name: `Pump ${UnitPrice}`, IsActive: true });
    const PricebookEntryId = source.insert('PricebookEntry', { Pricebook2Id, Product2Id, UnitPrice, IsActive: true });
    return source.insert('OpportunityLineItem', { OpportunityId, PricebookEntryId, Quantity: 1, UnitPrice });
  };
  const deals = ['First', 'Second'].map((Name) =>
    source.insert('Opportunity', { Name, AccountId, StageName: 'Prospecting', CloseDate: '2030-03-01', Pricebook2Id }),
  );
  const line = addLine(deals[0], 100);
  addLine(deals[1], 500);
  const replaceLine = () => {
    source.delete(line);
    addLine(deals[0], 200);
  };
  const oldLine = () => target.rows('OpportunityLineItem').find(({ UnitPrice }) => Number(UnitPrice) === 100)?.Id;
  const folder = workspace();
  const run = async (command, org, ...flags) =>
    succeeded(await subset(command, '-o', org.username, '-d', folder.dir, ...flags));
  return { source, target, folder, deals, replaceLine, oldLine, run };
}

async function afterLineWasReplaced() {
  const orgs = await twoOrgs();
  const { source, target, run, replaceLine } = orgs;
  await run('init', source, '--from', 'Account');
  await run('export', source);
  await run('import', target);
  replaceLine();
  await run('export', source);
  return orgs;
}

describe('records that an earlier import loaded, and that have left the files', () => {
  it('are kept, and named by the dry run, the import and verify', async () => {
    const { target, folder, run, oldLine } = await afterLineWasReplaced();
    for (const [command, ...flags] of [['import', '--dry-run'], ['import', '--strict'], ['verify']]) {
      const notes = notesOf(await run(command, target, ...flags));
      expect(notes, command).to.have.length(1);
      expect(notes[0]).to.include('OpportunityLineItem').and.include(oldLine()).and.include('"deleteMissing": true');
    }
    expect((await run('verify', target)).result).to.include({ total: 0, leftRecords: 1 });
    const { stdout } = await spawnSubset('verify', ['-o', target.username, '-d', folder.dir]).done;
    expect(stdout).to.include('1 record of an earlier import').and.include('Otherwise, the org matches');
  });

  it('are not named once they are deleted as the note says', async () => {
    const { target, folder, run, oldLine } = await afterLineWasReplaced();
    const plan = JSON.parse(folder.read('export.json'));
    const deletes = { deleteMissing: true, deleteQuery: 'SELECT Id FROM OpportunityLineItem' };
    const objects = plan.objects.map((one) => (/ OpportunityLineItem$/.test(one.query) ? { ...one, ...deletes } : one));
    folder.write('export.json', { ...plan, objects });
    expect(notesOf(await run('import', target, '--no-prompt'))).to.deep.equal([]);
    expect(oldLine()).to.equal(undefined);
    folder.write('export.json', plan);
    expect(notesOf(await run('import', target))).to.deep.equal([]);
    expect((await run('verify', target)).result.leftRecords).to.equal(0);
  });

  it('are not named if a delete of their parent takes them along', async () => {
    const target = await startOrg();
    const objects = [
      entry('SELECT Name FROM Account', 'Upsert', { deleteMissing: true }),
      entry('SELECT LastName, AccountId FROM Contact', 'Upsert', { externalId: 'LastName' }),
    ];
    const folder = workspace({ objects });
    for (const names of [['A', 'B'], ['A']]) {
      folder.write('Account.csv', lines('Name', ...names));
      folder.write('Contact.csv', lines('LastName,Account.Name', ...names.map((name) => `${name},${name}`)));
      expect(notesOf(succeeded(await importInto(target, folder, '--no-prompt')))).to.deep.equal([]);
    }
    expect(target.count('Contact')).to.equal(1);
  });

  it('cost an unchanged import no API call, and do not include the record of an edited row', async () => {
    const target = await startOrg();
    const folder = workspace({ objects: [entry('SELECT Name, Phone FROM Account', 'Upsert')] });
    const load = async (...rows) => {
      folder.write('Account.csv', lines('Name,Phone', ...rows));
      return succeeded(await importInto(target, folder));
    };
    await load('A,1', 'B,1', 'C,1');
    const { apiCalls } = (await load('A,1', 'B,1', 'C,1')).result;
    expect(notesOf(await load('A,2', 'B,1', 'C,1'))).to.deep.equal([]);
    expect((await load('A,2', 'B,1', 'C,1')).result.apiCalls).to.equal(apiCalls);
    expect(notesOf(await load('A,2', 'B,1')).join()).to.include('1 record');
    expect((await load('A,2', 'B,1')).result.apiCalls).to.equal(apiCalls);
    expect(notesOf(await load('A,2')).join()).to.include('2 records');
  });

  it('are named by copy only if they are children of the copied record', async () => {
    const { source, target, deals, run, replaceLine, oldLine } = await twoOrgs();
    const copy = async (id) => notesOf(await run('copy', target, '-s', source.username, '--record', id));
    await copy(deals[0]);
    replaceLine();
    expect(await copy(deals[1])).to.deep.equal([]);
    const notes = await copy(deals[0]);
    expect(notes).to.have.length(1);
    expect(notes[0]).to.include('1 record').and.include(oldLine()).and.not.include('deleteMissing');
  });
});

import { expect } from 'chai';
import { entry, importInto, lines, succeeded } from '../import/imports.ts';
import { startOrg, workspace } from '../support/index.ts';

const objects = [
  { query: 'SELECT Name, Site FROM Account', operation: 'Upsert', externalId: 'Name' },
  entry('SELECT LastName, AccountId FROM Contact'),
];
const files = {
  'Account.csv': lines('Id,Name,Site', '1,Harbor,Oslo', '2,<b>Pier</b>,Rome'),
  'Contact.csv': lines('Id,LastName,AccountId', '3,Lee,2'),
};

async function setUp(plan = {}) {
  const org = await startOrg({ alias: 'qa' });
  org.insert('Account', { Name: 'Harbor', Site: 'Bergen' });
  const folder = workspace({ objects, ...plan }, files);
  const run = (...flags) => importInto(org, folder, '--html', folder.path('reports/import.html'), ...flags);
  /** The page's text, with `|` between cells. */
  const text = () =>
    folder
      .read('reports/import.html')
      .replace(/<\/t[dh]>/g, '|')
      .replace(/<style>.*<\/style>|<[^>]*>/gs, '');
  return { org, folder, run, text };
}

describe('import --html', () => {
  it('shows what a dry run would change, and then what the run did', async () => {
    const { org, folder, run, text } = await setUp();
    succeeded(await run('--dry-run'));
    expect(text()).to.include('Dry run of an import into qa').and.include('Harbor|Site|Bergen|Oslo|');
    expect(text()).to.include('[dryRun]');
    expect(org.count('Account')).to.equal(1);

    succeeded(await run());
    expect(text()).to.include('rejected no row').and.include('Account|Upsert|2|1|1|0|0|0|0|');
    expect(text()).to.include('Harbor|Site|Bergen|Oslo|');
    expect(folder.read('reports/import.html')).to.include('&#60;b&#62;Pier').and.not.include('<b>');
  });

  it('shows failures by cause, with the name, field and value of each row', async () => {
    const { folder, run, text } = await setUp();
    const site = 'x'.repeat(81);
    folder.write('Account.csv', lines('Id,Name,Site', '1,Harbor,Oslo', `2,Pier,${site}`));
    succeeded(await run(), 68);
    expect(text()).to.include('1 Account row failed. STRING_TOO_LONG').and.include(`Pier|3|Site = ${site}|`);
    expect(text()).to.include('Lee|2|Account Pier (line 3)|').and.include('[tooLong]');
  });

  it('says why a run was refused, also for a faulty plan', async () => {
    const { folder, run, text } = await setUp({ acceptWarnings: ['nonsense'] });
    expect((await run()).status).to.equal(1);
    expect(text()).to.include('did not begin').and.include('no warning has the code');
    expect(folder.read('reports/.gitignore')).to.equal('*\n');
  });

  it('says that a run stopped, with the rows that had failed by then', async () => {
    const { org, folder, run, text } = await setUp();
    org.validate('Account', ({ Site }) => Site === 'Oslo' && 'Not in Oslo');
    let pageMeanwhile;
    const when = ({ isWrite, object }) => {
      if (isWrite) pageMeanwhile = text();
      return isWrite && object === 'Contact';
    };
    const fault = org.fault({ kind: 'daily-limit', when, times: 1 });
    folder.write('export.json', JSON.stringify({ objects, keepObjectOrderWhileExecute: true }));
    expect([(await run()).status, fault.fired]).to.deep.equal([1, 1]);
    expect(pageMeanwhile).to.include('has not finished');
    expect(text()).to.include('stopped part way').and.include('Not in Oslo').and.not.include('Counts');
  });

  it('is refused before any change if the page cannot be written', async () => {
    const { org, folder } = await setUp();
    const { error } = await importInto(org, folder, '--html', folder.path('Account.csv/import.html'));
    expect([error.name, org.count('Account')]).to.deep.equal(['ReportNotWrittenError', 1]);
  });
});

import { expect } from 'chai';
import { spawnSubset, startOrg, subset, workspace } from '../support/index.ts';
import { keyedBy, threeObjects } from './worlds.ts';

const planOf = (query: string, settings = {}) => ({ objects: [{ query, operation: 'Insert' }], ...settings });
const estimate = (org, flags: string[], options = {}) =>
  spawnSubset('estimate', ['--target-org', org.username, ...flags], options).done;

describe('what commands print without a terminal', () => {
  it('gives the tables on stdout and no progress, and under --json only the JSON', async () => {
    const { org, plan } = await threeObjects();
    const { dir } = workspace(plan);
    const [human, json] = await Promise.all([estimate(org, ['--dir', dir]), estimate(org, ['--dir', dir, '--json'])]);

    const [{ objects, joins }] = JSON.parse(json.stdout).result.sets;
    for (const { name, totalRows, uniqueRows } of objects) {
      expect(human.stdout).to.match(new RegExp(` ${name} +${totalRows} +${uniqueRows} `));
    }
    expect(human.stdout).to.match(new RegExp(` 1 +${joins[0].relationship} +↓ down +${joins[0].rows} `));
    expect(human.stdout + human.stderr).not.to.include('Selecting rows');
    expect(json.stderr).to.equal('');
  });

  it("names the org, which may be sf's default", async () => {
    const org = await startOrg({ alias: 'usual' });
    const { dir } = workspace(planOf('SELECT Name FROM Account'));
    const { stderr } = await spawnSubset('export', ['--dir', dir], { env: { SF_TARGET_ORG: 'usual' } }).done;

    expect(stderr).to.include(`Org: usual (${org.username})\n`);
  });

  it('passes on no control character of a record, nor of an error', async () => {
    const { org, plan } = await keyedBy('Red\u001b[31m\u0007\u009b2J\u202eteam');
    const { dir } = workspace(plan);
    const table = await estimate(org, ['--dir', dir]);
    const failure = await estimate(org, ['--dir', dir, '--why', 'Bad\u001b[2J\rvalue']);

    expect(table.stdout).to.include('Red\uFFFD[31m\uFFFD\uFFFD2J\uFFFDteam');
    expect(failure.stderr).to.include('Bad\uFFFD[2J\uFFFDvalue');
  });

  it('does not put a report in place of the plan', async () => {
    const org = await startOrg();
    const { dir, path, read } = workspace(planOf('SELECT Name FROM Account'));
    const { status, error } = await subset('estimate', '-o', org.username, '-d', dir, '--html', path('export.json'));

    expect([status, error.name]).to.deep.equal([2, 'NotAReportError']);
    expect(JSON.parse(read('export.json'))).to.deep.equal(planOf('SELECT Name FROM Account'));
  });

  it('exits 2 for a malformed job id or API version', async () => {
    const { username } = await startOrg();
    for (const flags of [
      ['-i', '750'],
      ['-i', '001000000000001AAA'],
      ['-i', '750000000000001AAA', '--api-version', 'new'],
    ])
      expect((await subset('results', '-o', username, flags)).status, String(flags)).to.equal(2);
  });

  it('names the file that a report cannot be written to', async () => {
    const org = await startOrg();
    const { dir, path } = workspace(planOf('SELECT Name FROM Account'));
    const { error } = await subset(
      'estimate',
      '--target-org',
      org.username,
      '--dir',
      dir,
      '--html',
      path('export.json/a.html'),
    );

    expect(error.name).to.equal('ReportNotWrittenError');
    expect(error.message).to.include(path('export.json/a.html'));
  });
});

describe('the flags that all commands share', () => {
  it('looks for --plan in the current directory, and then in --dir', async () => {
    const org = await startOrg();
    const folder = workspace(undefined, {
      'both.json': planOf('SELECT Name FROM Account'),
      'seed/both.json': planOf('SELECT LastName FROM Contact'),
      'seed/inner.json': planOf('SELECT Subject FROM Case'),
    });
    const objectOf = async (plan: string) => {
      const { stdout } = await estimate(org, ['--dir', 'seed', '--plan', plan, '--json'], { cwd: folder.dir });
      return JSON.parse(stdout).result.sets[0].objects[0].name;
    };

    expect(await Promise.all(['both.json', 'inner.json'].map(objectOf))).to.deep.equal(['Account', 'Case']);
  });

  it("takes the API version from the flag, then the plan, then sf's configuration", async () => {
    const versionsUsed = async (settings: object, ...flags: string[]) => {
      const org = await startOrg();
      const { dir } = workspace(planOf('SELECT Name FROM Account', settings));
      await estimate(org, ['--dir', dir, ...flags], { env: { SF_ORG_API_VERSION: '59.0' } });
      // sf reads the Organization row by itself, before the command starts.
      const ours = org.requests.filter(({ url }) => !url.includes('Organization'));
      return [...new Set(ours.map(({ path }) => /v(\d+)\.0/.exec(path)[1]))];
    };

    expect(await versionsUsed({ apiVersion: '60.0' }, '--api-version', '61.0')).to.deep.equal(['61']);
    expect(await versionsUsed({ apiVersion: '60.0' })).to.deep.equal(['60']);
    expect(await versionsUsed({})).to.deep.equal(['59']);
  });
});

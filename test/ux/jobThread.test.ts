import { expect } from 'chai';
import { entry, importInto, lines, linksOf, succeeded } from '../import/imports.ts';
import { spawnSubset, startOrg, workspace } from '../support/index.ts';

const families = () =>
  workspace(
    { objects: [entry('SELECT Name FROM Account'), entry('SELECT LastName, AccountId FROM Contact')] },
    { 'Account.csv': lines('Id,Name', 'a1,Harbor'), 'Contact.csv': lines('LastName,AccountId', 'Ames,a1') },
  );

describe('a job whose thread ends early', () => {
  async function importUntil(ending) {
    const [target, folder] = [await startOrg(), families()];
    const preload = import.meta.resolve('../support/brokenThread.ts');
    const env = { NODE_OPTIONS: `--max-old-space-size=150 --import ${preload}`, SUBSET_TEST_THREAD_ENDS: ending };
    const args = ['-o', target.username, '-d', folder.dir, '--json'];
    const { status, stdout, stderr } = await spawnSubset('import', args, { env }).done;
    expect(status, stderr).to.equal(1);

    expect(succeeded(await importInto(target, folder)).result.resumed).to.equal(true);
    expect([target.count('Account'), linksOf(target, 'Contact', 'AccountId')]).to.deep.equal([1, ['Ames>Harbor']]);
    return JSON.parse(stdout);
  }

  it('says that it ran out of memory and how to give it more, and is resumed', async () => {
    const { name, actions } = await importUntil('outOfMemory');
    expect(name).to.equal('OutOfMemoryError');
    expect(actions.join()).to.include('--max-old-space-size').and.to.include('sf subset restore');
  });

  it('reports the error of a crash, and is resumed', async () => {
    expect(await importUntil('crash')).to.include({ name: 'RangeError', message: 'A bug outside any promise' });
  });
});

describe('an import whose warnings nobody reads any more, as after `2>&1 | head -1`', () => {
  it('runs to its end', async () => {
    const [target, folder] = [await startOrg(), families()];
    // This column causes a warning in the middle of the job.
    folder.write('Contact.csv', lines('LastName,AccountId,Nickname__c', 'Ames,a1,Al'));
    folder.write('export.json', folder.read('export.json').replace('LastName', 'Nickname__c, LastName'));
    const { child, done } = spawnSubset('import', ['-o', target.username, '-d', folder.dir]);
    child.stderr.destroy();
    expect([(await done).status, linksOf(target, 'Contact', 'AccountId')]).to.deep.equal([0, ['Ames>Harbor']]);
  });
});

// The job that compares a subset from a folder with an export of the whole org that the folder came from.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { plugin } from './contenders.ts';
import { measure } from './measure.ts';
import { startOrg } from './org.ts';

/** Each account brings 20 rows. */
export const FOLDER_JOBS = { folder: { accounts: 50_000 } };

/** Exports the whole org, and then one account in fifty: from that folder, and from the org to check the result. */
export async function* runFolderJob(name: string, { home, dir, accounts = FOLDER_JOBS[name].accounts }) {
  const source = await startOrg(home, accounts);
  const plan = JSON.parse(readFileSync(join(dir, 'export.json'), 'utf8'));
  const exportInto = async (step: string, criterion: object, flags: string[] = []) => {
    const folder = join(dir, step);
    mkdirSync(folder);
    const subset = { ...plan.subset, criteria: [{ object: 'Account', ...criterion }] };
    writeFileSync(join(folder, 'export.json'), JSON.stringify({ ...plan, subset }));
    const callsBefore = (await source.counters()).apiCalls;
    const command = [...plugin, 'export', '--target-org', source.username, ...flags];
    const { status, ...measured } = await measure(command, { home, dir: folder, log: join(dir, `${step}.log`) });
    const calls = (await source.counters()).apiCalls - callsBefore;
    const result = { job: `${name} ${step}`, contender: 'subset', ...measured, calls };
    return { folder, result: status === 0 ? result : { ...result, wrong: `exit ${status}; see ${dir}` } };
  };

  const whole = await exportInto('whole', {});
  yield whole.result;
  const slice = { orderBy: 'Name', limit: Math.ceil(accounts / 50) };
  const fromFolder = await exportInto('slice', slice, ['--source-folder', whole.folder]);
  const fromOrg = await exportInto('check', slice);
  const isSame = (file: string) =>
    readFileSync(join(fromFolder.folder, file)).equals(readFileSync(join(fromOrg.folder, file)));
  const differs =
    !('wrong' in fromFolder.result) &&
    !['Account.csv', 'Contact.csv', 'OpportunityLineItem.csv', 'Task.csv'].every(isSame);
  yield { ...fromFolder.result, ...(differs && { wrong: `the org gives other rows; see ${dir}` }) };
  await source.stop();
}

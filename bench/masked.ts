// The job that measures what the privacy scan adds to a masked export.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { plugin } from './contenders.ts';
import { measure } from './measure.ts';
import { startOrg } from './org.ts';

export const MASKED_JOBS = { masked: { accounts: 5000 } };

/** Exports every account with the plan of `init --mask`: first without its privacy block, then with it, and so with the scan. */
export async function* runMaskedJob(name: string, { home, dir, accounts = MASKED_JOBS[name].accounts }) {
  const source = await startOrg(home, accounts);
  const run = (args: string[], folder: string) =>
    measure([...plugin, ...args, '--target-org', source.username], {
      home,
      dir: folder,
      log: join(folder, `${args[0]}.log`),
    });
  await run(['init', '--from', 'Account', '--mask', '--overwrite'], dir);
  const plan = JSON.parse(readFileSync(join(dir, 'export.json'), 'utf8'));
  const realEmails = new Set((await source.rows('Contact', ['Email'])).map(({ Email }) => Email));

  // A new org's own code is still cold, which would count against the first export alone.
  const variants = { 'warm-up': plan, 'without scan': { ...plan, privacy: undefined }, 'with scan': plan };
  for (const [variant, planOfVariant] of Object.entries(variants)) {
    const folder = join(dir, variant.replace(' ', '-'));
    mkdirSync(folder);
    writeFileSync(join(folder, 'export.json'), JSON.stringify(planOfVariant));
    const callsBefore = (await source.counters()).apiCalls;
    const { status, ...measured } = await run(['export'], folder);
    const calls = (await source.counters()).apiCalls - callsBefore;
    const contacts = status === 0 ? parse(readFileSync(join(folder, 'Contact.csv')), { columns: true, bom: true }) : [];
    const masked = contacts.filter(({ Email }) => Email && !realEmails.has(Email)).length;
    const wrong = masked !== realEmails.size && `exit ${status}, with ${masked} masked contacts; see ${folder}`;
    if (variant !== 'warm-up')
      yield { job: `${name} ${variant}`, contender: 'subset', ...measured, calls, ...(wrong && { wrong }) };
  }
  await source.stop();
}

import { expect } from 'chai';
import { importInto, succeeded } from './imports.ts';

/** Lets a late commit land during the first look for its rows, or else just after they have gone again. */
export function releaseLate(org, fault, afterResend) {
  org.onRequest((request) => {
    const [late] = fault.requests;
    const isResend = request.isWrite && request.body === late?.body;
    return late && request !== late && (isResend || !afterResend) && fault.release();
  }, 'after');
}

/**
 * Imports, and meets `UnknownRowsError` as the manual tells a user to: deletes those of the named records that came
 * from this import, and runs it again, with --resend-unknown if any was someone else's.
 */
export async function finishAsTheManualSays(org, folder, cameFromImport: (id: string) => boolean) {
  let outcome = await importInto(org, folder, '--no-prompt');
  for (let stops = 0; stops < 2 && outcome.error?.name === 'UnknownRowsError'; stops++) {
    const named = outcome.error.data.ids;
    const ours = named.filter(cameFromImport);
    org.delete(ours);
    outcome = await importInto(org, folder, '--no-prompt', ours.length < named.length ? ['--resend-unknown'] : []);
  }
  expect(outcome.result?.failures ?? [], 'failed rows').to.deep.equal([]);
  return succeeded(outcome);
}

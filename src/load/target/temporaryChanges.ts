// A temporary change is written to the journal before it is made, and is taken back however the work ends: on success,
// on failure, on Ctrl-C, and after a kill by the next import or undo.
import { setTimeout as sleep } from 'node:timers/promises';
import { SfError } from '@salesforce/core/sfError';
import { bundle } from '../../core/messages.ts';
import type { OrgClient } from '../../org/client.ts';
import { LONGEST_CALL_MS, quietTime } from '../../org/retryTiming.ts';
import { MAX_REST_ROWS } from '../../org/writer.ts';
import { chunks } from '../../core/chunks.ts';
import type { LoggedChange, TemporaryChange, TemporaryChangeLog } from '../store/journal/temporaryChangeLog.ts';
import { automationChanges } from './automationChanges.ts';
import type { WriteContext } from './context.ts';
import { fieldValueChanges } from './fieldValueChanges.ts';
import type { TargetWriter } from './writer.ts';

const messages = bundle('load.temporary');

const MOST_NAMED = 20;

/** `unknown`: a request got no response, and may yet take effect. */
type ApplyResult = 'accepted' | 'refused' | 'unknown';

/** Writes a change of the batch to the journal again, after its handler has noted how far it has come. */
export type SaveChange = (change: TemporaryChange) => void;

/** `done`: the change is taken back, or needs no restore any more. `unchanged`: the org still has the original. */
export type RestoreOutcome = 'done' | 'unchanged' | { error: string };

/** How one kind of change is made and taken back. `apply` and `restore` get a batch, and give a result for each change. */
export type ChangeHandler<Change> = {
  /** The changes of a batch have the same key. */
  batchKey(change: Change): string;
  apply(writer: TargetWriter, changes: Change[], save: SaveChange): Promise<ApplyResult[]>;
  /** Leaves alone what someone has changed or deleted since. `isLeftOver`: an earlier run made the changes. */
  restore(
    writer: TargetWriter,
    changes: Change[],
    options: { save: SaveChange; isLeftOver: boolean },
  ): Promise<RestoreOutcome[]>;
  /** Tells the user what to put back by hand. */
  describe(change: Change): string;
};

/** In the order of restoring. Automation is last, so that it does not run on the other restores. */
const HANDLERS: Record<TemporaryChange['kind'], ChangeHandler<TemporaryChange>> = {
  fieldValue: fieldValueChanges,
  automation: automationChanges,
};

const batchKeyOf = (change: TemporaryChange): string => `${change.kind} ${HANDLERS[change.kind].batchKey(change)}`;

/** A writer for each org that a job may change, by the org's id. */
type Writers = Map<string, TargetWriter>;

/** Makes the changes, runs `work`, and takes the changes back. A change that the org refuses is passed over. */
export async function temporarily<T>(
  writer: TargetWriter,
  log: TemporaryChangeLog,
  changes: TemporaryChange[],
  work: () => Promise<T>,
): Promise<T> {
  if (changes.length === 0) return work();
  const orgId = (await writer.org.identity()).id;
  const earlier = log.lastNumber;
  try {
    for (const group of Map.groupBy(changes, batchKeyOf).values()) {
      for (const batch of chunks(group, MAX_REST_ROWS)) {
        const numbers = log.add(orgId, batch);
        const save: SaveChange = (change) => log.update(numbers[batch.indexOf(change)]!, change);
        const results = await HANDLERS[batch[0]!.kind].apply(writer, batch, save);
        for (const [index, n] of numbers.entries()) {
          if (results[index] === 'accepted') log.markConfirmed(n);
          if (results[index] === 'refused') log.remove(n);
        }
      }
    }
    return await work();
  } finally {
    await restore(log, new Map([[orgId, writer]]), { after: earlier });
  }
}

/**
 * Runs a job that may change `orgs` temporarily. First takes back what a killed run has left. If a change is still in
 * place when the job ends, the job fails with an error that names it.
 */
export async function withRestores<T>(context: WriteContext, orgs: OrgClient[], job: () => Promise<T>): Promise<T> {
  const log = context.journal.temporaryChanges;
  const writers: Writers = new Map();
  for (const org of orgs) writers.set((await org.identity()).id, context.writer.forOrg(org));
  context.onInterrupt(() => restoreAfterInterrupt(log, orgs, writers));
  await restore(log, writers, { isLeftOver: true });
  const leftBefore = log.count;
  const [outcome] = await Promise.allSettled([job()]);
  // The job may have deleted the records that could not be restored before it.
  if (leftBefore > 0) await restore(log, writers);
  const notRestored = notRestoredError(log, writers);
  if (outcome.status === 'fulfilled') {
    if (notRestored) throw notRestored.setData(outcome.value as NonNullable<SfError['data']>);
    return outcome.value;
  }
  if (!notRestored) throw outcome.reason;
  const error = SfError.wrap(outcome.reason);
  error.message += `\n${notRestored.message}`;
  error.actions = [...(error.actions ?? []), ...(notRestored.actions ?? [])];
  throw error;
}

/** For a run that changes nothing. */
export function noteChangesInPlace({ journal, diagnostics }: WriteContext): void {
  const { count } = journal.temporaryChanges;
  if (count > 0) diagnostics.info(messages.getMessage('note.changesInPlace', [count]));
}

async function restoreAfterInterrupt(log: TemporaryChangeLog, orgs: OrgClient[], writers: Writers): Promise<void> {
  // This stops the job where it is: a closed client sends nothing, and its requests never settle.
  await Promise.all(orgs.map((org) => org.close()));
  if (log.count === 0) return;
  const reopened = new Map([...writers].map(([orgId, writer]) => [orgId, writer.forOrg(writer.org.reopen())]));
  await restore(log, reopened);
  if (log.all().some(({ unconfirmedSince }) => unconfirmedSince !== null)) {
    // A change that was on its way may still take effect.
    await sleep(quietTime());
    await restore(log, reopened);
  }
  const notRestored = notRestoredError(log, writers);
  if (notRestored) throw notRestored;
}

/** Takes back the changes that were logged `after` the one with that number. It never throws: the log gets the errors. */
async function restore(
  log: TemporaryChangeLog,
  writers: Writers,
  { after = 0, isLeftOver = false } = {},
): Promise<void> {
  for (const [orgId, writer] of writers) {
    for (const [kind, handler] of Object.entries(HANDLERS)) {
      const batches = log
        .pagesOf(orgId, kind, after)
        .flatMap((page) => Map.groupBy(page, ({ change }) => batchKeyOf(change)).values());
      for (const logged of batches) {
        const changes = logged.map(({ change }) => change);
        const save: SaveChange = (change) => log.update(logged[changes.indexOf(change)]!.n, change);
        const results = await handler
          .restore(writer, changes, { save, isLeftOver })
          .catch((error: Error) => changes.map((): RestoreOutcome => ({ error: error.message })));
        logged.forEach((entry, index) => noteResult(log, entry, results[index]!));
      }
    }
  }
}

function noteResult(log: TemporaryChangeLog, { n, unconfirmedSince }: LoggedChange, result: RestoreOutcome): void {
  const mayStillTakeEffect = unconfirmedSince !== null && Date.now() - unconfirmedSince < LONGEST_CALL_MS;
  if (typeof result === 'object') log.setError(n, result.error);
  else if (result === 'unchanged' && mayStillTakeEffect) log.setError(n, null);
  else log.remove(n);
}

function notRestoredError(log: TemporaryChangeLog, writers: Writers): SfError | undefined {
  const named: string[] = [];
  let count = 0;
  for (const { orgId, change, error } of log.all()) {
    const org = writers.get(orgId)?.org;
    const cause = org ? error : messages.getMessage('needsSourceOrg');
    if (cause === null) continue;
    count++;
    if (named.length < MOST_NAMED)
      named.push(
        messages.getMessage('notRestored', [HANDLERS[change.kind].describe(change), org?.name ?? orgId, cause]),
      );
  }
  return count > 0 ? messages.createError('error.notRestored', [count, named.join('\n')]) : undefined;
}

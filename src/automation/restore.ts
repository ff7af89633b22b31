// Takes a pause back. It changes only what is still as the pause left it, and reads each switch back.
import { bundle } from '../core/messages.ts';
import { OrgUnavailableError, UnansweredError } from '../org/errors.ts';
import { ignoreRefusal, isRefusal } from '../org/faults.ts';
import { quietTime, retryDelay } from '../org/retryTiming.ts';
import type { SetupApi } from '../org/setup/setupApi.ts';
import { deleteListFile, findListFiles, readListFile, statusOf, type ListFile } from './listFile.ts';
import type { Switcher } from './model.ts';
import type { Pause } from './pause.ts';
import { instructionFor, isAmong, without, type Switch } from './pauseList.ts';
import { bySwitcher } from './switchers.ts';
import {
  causeOfError,
  causeOfRefusal,
  errorsBySwitch,
  isWorthRetrying,
  MAX_TRIES,
  thoseIn,
  type SwitchFailure,
} from './switching.ts';

const messages = bundle('automation');

/** For the File, and for the job's requests that are under way when it stops. */
const SPARE_CALLS = 25;
const CALLS_PER_KIND = 5;
/** Enough to poll a deploy for some minutes. */
const CALLS_PER_DEPLOY = 40;

/** A generous estimate of the API calls that a restore takes. */
export function callsToRestore(switches: Switch[]): number {
  if (switches.length === 0) return 0;
  const deploy = switches.some(({ kind }) => kind === 'trigger') ? CALLS_PER_DEPLOY : 0;
  return SPARE_CALLS + bySwitcher(switches).length * CALLS_PER_KIND + switches.length + deploy;
}

/** A switch that is in neither list needed no restore. */
export type Restoration = { restored: Switch[]; failures: SwitchFailure[] };

/** `unsettled`: those of the switches that a request of `userId` may still switch off. */
type RestoreRequest = { switches: Switch[]; unsettled: Switch[]; userId: string; deployId?: string };

/** Restores what the journal says this folder has paused, and deletes the File if nothing has failed. */
export async function restorePause({ api, record, save }: Pause): Promise<Restoration> {
  const { list, documentId, switched, inFlight, inDoubt, deployId } = record;
  // Without its File, the record is kept only for what is in doubt, and the wait for that has been made.
  const unsettled = documentId ? [...inFlight, ...inDoubt] : [];
  const restoration = await restoreAll(api, { switches: switched, unsettled, userId: list.userId, deployId });
  const { restored, failures } = restoration;
  // A request that was sent once, and has had its effect, cannot take effect again.
  record.inDoubt = documentId
    ? [...inDoubt, ...without(inFlight, [...restored, ...inDoubt])]
    : without(inDoubt, restored);
  record.inFlight = [];
  const failed = failures.map(({ item }) => item);
  record.switched = [...failed, ...without(record.inDoubt, failed)];
  save();
  if (failures.length > 0) return restoration;

  const files = (await findListFiles(api)).filter(({ runId }) => runId === list.runId);
  for (const file of files) await deleteListFile(api, file.documentId);
  record.documentId = undefined;
  save();
  return restoration;
}

/**
 * After a kill, `sf subset restore` may have run elsewhere. What is off since then is off on purpose, so the record
 * must not switch it on. A File that someone has merely deleted is in the recycle bin, and is not marked as restored.
 */
export async function forgetIfRestoredElsewhere({ api, record, save }: Pause): Promise<void> {
  if (!record.documentId) return;
  const status = await statusOf(api, record.documentId).catch((error: unknown) => {
    if (!isRefusal(error)) throw error;
    return { isRestored: false };
  });
  if (status && !status.isRestored) return;
  Object.assign(record, { switched: [], inFlight: [], inDoubt: [] });
  save();
}

/** Restores what a File lists. Nothing says how far its run came, so a request for any of it may still be under way. */
export async function restoreFromFile(api: SetupApi, file: ListFile): Promise<Restoration> {
  const status = await statusOf(api, file.documentId).catch(ignoreRefusal);
  if (status?.isRestored) return { restored: [], failures: [] };
  const { switches, userId } = await readListFile(api, file);
  return restoreAll(api, { switches, unsettled: switches, userId, deployId: status?.deployId });
}

/** A line for each failure, with what to do by hand. */
export const describeFailures = (failures: SwitchFailure[]): string[] =>
  failures.map(({ item, cause }) => messages.getMessage('notRestored', [instructionFor(item), cause]));

async function restoreAll(api: SetupApi, restore: RestoreRequest): Promise<Restoration> {
  if (restore.unsettled.length > 0) await api.org.http.pause(quietTime());
  const all: Restoration = { restored: [], failures: [] };
  let outage: unknown;
  for (const [switcher, switches] of bySwitcher(restore.switches)) {
    try {
      if (outage instanceof OrgUnavailableError) throw outage;
      const { restored, failures } = await switchOn(api, switcher, { ...restore, switches });
      all.restored.push(...restored);
      all.failures.push(...failures);
    } catch (error) {
      outage = error;
      all.failures.push(...switches.map((item) => ({ item, cause: causeOfError(error) })));
    }
  }
  return all;
}

async function switchOn(api: SetupApi, switcher: Switcher, restore: RestoreRequest): Promise<Restoration> {
  const { switches, unsettled, userId, deployId } = restore;
  const stillPaused = (items: Switch[]): Promise<Switch[]> => thoseIn('paused', api, switcher, items);
  let paused = await stillPaused(switches);
  const mayBeQueued = without(switches, paused).filter((item) => isAmong(item, unsettled));
  if (switcher.awaitQueued && mayBeQueued.length > 0) {
    await switcher.awaitQueued(api, mayBeQueued, { userId, deployId });
    paused = await stillPaused(switches);
  }

  const failures: SwitchFailure[] = [];
  let pending = paused;
  for (let tries = 1; pending.length > 0; tries++) {
    const errors = await errorsBySwitch(pending, switcher.restore(api, pending));
    const isUnanswered = errors instanceof UnansweredError;
    if (isUnanswered) await switcher.awaitQueued?.(api, pending, await api.org.identity());
    const left = await stillPaused(pending);
    pending = left.filter((item) => tries < MAX_TRIES && (isUnanswered || isWorthRetrying(errors.get(item))));
    for (const item of without(left, pending))
      failures.push({ item, cause: isUnanswered ? errors.message : causeOfRefusal(errors.get(item)) });
    if (pending.length > 0) await api.org.http.pause(retryDelay(tries));
  }
  const failed = failures.map(({ item }) => item);
  return { restored: without(paused, failed), failures };
}

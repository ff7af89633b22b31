// Switches a list off. Every step is saved in the pause's record before it is taken, so that a kill can come at any moment.
import { randomUUID } from 'node:crypto';
import type { SfError } from '@salesforce/core/sfError';
import { bundle } from '../core/messages.ts';
import { ignoreUnanswered, UnansweredError } from '../org/errors.ts';
import { isRefusal } from '../org/faults.ts';
import { quietTime, retryDelay } from '../org/retryTiming.ts';
import type { SetupApi } from '../org/setup/setupApi.ts';
import type { RowError } from '../org/writer.ts';
import { findListFiles, noteDeploy, shareListFile, titleOf, uploadListFile, type ListFile } from './listFile.ts';
import type { Automation, Switcher } from './model.ts';
import { isAmong, isBypass, nameOf, without, type PauseList, type Switch } from './pauseList.ts';
import { AUTOMATION_TYPES, bySwitcher } from './switchers.ts';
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

/** How far a pause has come, as the journal keeps it. */
export type PauseRecord = {
  list: PauseList;
  /** The runs of this folder whose lists are still in the org, because something on them could not be restored. */
  ownRunIds: string[];
  /** The list's File. It is in the org before anything is switched. */
  documentId?: string;
  /** Whether an upload of the File has had no response, and may yet be saved. */
  isUploadInDoubt: boolean;
  /** Why other admins cannot see the File. */
  notSharedBecause?: string;
  /** What may be off because of this pause. */
  switched: Switch[];
  /** Those of `switched` whose request is under way. */
  inFlight: Switch[];
  /** Those of `switched` for which a request had no response and no effect so far. It may yet take effect. */
  inDoubt: Switch[];
  refused: SwitchFailure[];
  deployId?: string;
};

export type Pause = { api: SetupApi; record: PauseRecord; save: () => void };

/** Reads the items again, since a prompt may have waited for hours. What is off by now must not get on the list. */
export async function preparePause(
  api: SetupApi,
  items: Automation[],
  bypasses: Switch[],
  ownRunIds: string[],
): Promise<PauseRecord> {
  const { id: orgId, userId } = await api.org.identity();
  const refused: SwitchFailure[] = [];
  const ofKinds = [...Map.groupBy(items, ({ kind }) => kind)].map(async ([kind, ofKind]) => {
    const type = AUTOMATION_TYPES[kind];
    const plain = ofKind.map(({ id, name }) => ({ kind, id, name }) as Switch);
    try {
      if (type.switchesFor) return (await type.switchesFor(api, ofKind)).filter((item) => item !== undefined);
      return await thoseIn('original', api, type, plain);
    } catch (error) {
      if (!isRefusal(error)) throw error;
      refused.push(...plain.map((item) => ({ item, cause: causeOfError(error) })));
      return [];
    }
  });
  const ofBypasses = bySwitcher(bypasses).map(([switcher, ofKind]) => thoseIn('original', api, switcher, ofKind));
  const switches = (await Promise.all([...ofBypasses, ...ofKinds])).flat();
  const list: PauseList = { format: 1, runId: randomUUID(), orgId, userId, switches };
  return { list, ownRunIds, isUploadInDoubt: false, switched: [], inFlight: [], inDoubt: [], refused };
}

/** What the org refuses to switch off ends up in the record's `refused`. A refused bypass throws. */
export async function pauseAll(pause: Pause): Promise<void> {
  await publishList(pause);
  await refuseIfOthersPause(pause);
  for (const [switcher, switches] of bySwitcher(pause.record.list.switches)) {
    await switchOff(pause, switcher, switches);
    const bypass = pause.record.refused.find(({ item }) => isBypass(item));
    if (bypass) throw messages.createError('error.bypassRefused', [nameOf(bypass.item), bypass.cause]);
  }
}

/** The Files of this org's other pauses. */
export const filesOfOtherRuns = (files: ListFile[], orgId: string, ownRunIds: string[]): ListFile[] =>
  files.filter((file) => file.orgId === orgId && !ownRunIds.includes(file.runId));

export const alreadyPausedError = ({ org }: SetupApi, file: ListFile): SfError =>
  messages.createError('error.automationPaused', [org.name, titleOf(file), org.name], [org.name]);

async function publishList({ api, record, save }: Pause): Promise<void> {
  const { orgId, runId } = record.list;
  const findOwn = async (): Promise<string | undefined> =>
    (await findListFiles(api)).find((file) => file.runId === runId)?.documentId;
  for (let tries = 1; !record.documentId; tries++) {
    if (tries > MAX_TRIES) throw messages.createError('error.listNotSaved', [messages.getMessage('noResponse')]);
    record.isUploadInDoubt = true;
    save();
    try {
      record.documentId = await uploadListFile(api, record.list);
    } catch (error) {
      if (isRefusal(error)) throw messages.createError('error.listNotSaved', [causeOfError(error)]);
      ignoreUnanswered(error);
      await api.org.http.pause(quietTime());
      record.documentId = await findOwn();
    }
    if (record.documentId && tries === 1) record.isUploadInDoubt = false;
  }
  save();
  record.notSharedBecause = await share(api, { documentId: record.documentId, orgId, runId });
}

/** Returns why the File could not be shared. Its owner can still restore from it, so the pause goes on. */
async function share(api: SetupApi, file: ListFile): Promise<string | undefined> {
  for (let tries = 1; ; tries++) {
    try {
      await shareListFile(api, file);
      return undefined;
    } catch (error) {
      // A repeat is refused if the first request was saved.
      if (isRefusal(error)) return error.errorCode === 'DUPLICATE_VALUE' ? undefined : causeOfError(error);
      ignoreUnanswered(error);
      if (tries === MAX_TRIES) return causeOfError(error);
    }
  }
}

/**
 * Each run looks after its own File is in the org, so of two runs at least one sees the other's. If both do, the run
 * with the lower id gives the other a moment to withdraw.
 */
async function refuseIfOthersPause({ api, record }: Pause): Promise<void> {
  const { orgId, runId } = record.list;
  const findOthers = async (): Promise<ListFile[]> =>
    filesOfOtherRuns(await findListFiles(api), orgId, [runId, ...record.ownRunIds]);
  let others = await findOthers();
  if (others.length > 0 && others.every((other) => runId < other.runId)) {
    await api.org.http.pause(quietTime());
    others = await findOthers();
  }
  if (others[0]) throw alreadyPausedError(api, others[0]);
}

async function switchOff(pause: Pause, switcher: Switcher, switches: Switch[]): Promise<void> {
  const { api, record, save } = pause;
  const stillOn = (items: Switch[]): Promise<Switch[]> => thoseIn('original', api, switcher, items);
  const onDeploy = async (deployId: string): Promise<void> => {
    record.deployId = deployId;
    save();
    await noteDeploy(api, record.documentId!, deployId);
  };
  const refuse = (item: Switch, error?: RowError): void => {
    record.refused.push({ item, cause: causeOfRefusal(error) });
    // A restore must leave it alone, in case someone switches it off meanwhile.
    if (!isAmong(item, record.inDoubt)) record.switched = without(record.switched, [item]);
  };

  let pending = await stillOn(switches);
  record.switched.push(...pending);
  for (let tries = 1; pending.length > 0; tries++) {
    record.inFlight = pending;
    save();
    const errors = await errorsBySwitch(pending, switcher.pause(api, pending, onDeploy));
    if (errors instanceof UnansweredError) {
      await api.org.http.pause(quietTime());
      await switcher.awaitQueued?.(api, pending, { userId: record.list.userId });
      pending = await stillOn(pending);
      record.inDoubt.push(...without(pending, record.inDoubt));
      if (pending.length > 0 && tries === MAX_TRIES) throw errors;
    } else {
      const notPaused = await stillOn(pending);
      pending = notPaused.filter((item) => tries < MAX_TRIES && isWorthRetrying(errors.get(item)));
      for (const item of without(notPaused, pending)) refuse(item, errors.get(item));
      if (pending.length > 0) await api.org.http.pause(retryDelay(tries));
    }
  }
  record.inFlight = [];
  save();
}

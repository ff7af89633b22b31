import { permissionSetSwitches } from '../../automation/bypasses/permissionSets.ts';
import { settingSwitches } from '../../automation/bypasses/settings.ts';
import { explanationOf } from '../../automation/explain.ts';
import { fileOfOtherOrgWarning, findListFiles, type ListFile } from '../../automation/listFile.ts';
import { isNamed, Listing } from '../../automation/listing.ts';
import type { Automation, AutomationState } from '../../automation/model.ts';
import { alreadyPausedError, filesOfOtherRuns, preparePause, type PauseRecord } from '../../automation/pause.ts';
import { switchKeyOf, nameOf, type Switch } from '../../automation/pauseList.ts';
import { callsToRestore } from '../../automation/restore.ts';
import { causeOfError } from '../../automation/switching.ts';
import { bundle } from '../../core/messages.ts';
import { assertAllowance } from '../../org/callCost.ts';
import { SetupApi } from '../../org/setup/setupApi.ts';
import { AUTOMATION_KINDS, type AutomationKind } from '../../plan/plan.ts';
import { namesOf } from '../../schema/describe.ts';
import { nearestNames } from '../../schema/nearest.ts';
import type { CheckContext, WriteContext } from '../target/context.ts';
import type { JobScope } from './jobScope.ts';

const messages = bundle('automation');

const CREATING_KINDS: AutomationKind[] = ['flow', 'workflowRule', 'trigger', 'handler'];

/** A rule, flow, trigger or handler that is active on an object which the job saves records of. */
export type AutomationResult = { kind: AutomationKind; object: string; name: string; state: AutomationState };

/**
 * Lists the target's automation, and pauses it around an import or an undo. Unlike a `Step`, it is checked after the
 * steps, which tell it the job's objects, and it runs around them.
 */
export class PauseAutomation {
  /** Set by `check`. The states are predicted until `run` calls its `work`. */
  items: Automation[] = [];
  /** For reads that the job can do without. */
  readonly api: SetupApi;
  readonly #context: CheckContext;
  readonly #kinds: readonly AutomationKind[];
  readonly #listing: Listing;
  readonly #listFiles: Promise<ListFile[]>;
  #hasWork = false;

  /** Starts to read the org at once, beside the rest of the check. `pauseAll` stands for --pause-automation. */
  constructor(context: CheckContext, pauseAll = false) {
    this.#context = context;
    this.#kinds = pauseAll ? AUTOMATION_KINDS : context.plan.automation.pause;
    this.api = new SetupApi(context.org, { optional: true });
    this.#listing = new Listing(this.api, this.#kinds);
    this.#listFiles = findListFiles(this.api);
    // The check may fail before this is awaited.
    this.#listFiles.catch(() => {});
  }

  get result(): AutomationResult[] {
    return this.items.map(({ kind, object, name, state }) => ({ kind, object, name, state }));
  }

  /** Changes nothing. Problems go to the diagnostics. */
  async check({ objects, hasWork }: JobScope): Promise<void> {
    this.#hasWork = hasWork;
    [this.items] = await Promise.all([
      this.#listing.activeOn(objects),
      this.#checkForOtherPauses(),
      this.#bypasses(new SetupApi(this.#context.org)),
    ]);
    this.#context.stage.mayCreateRecords = (object) => this.#mayCreateRecords(object);
    if (this.#kinds.length === 0) return;
    await this.#checkRequest();
    if (!hasWork) return;

    const { diagnostics, plan } = this.#context;
    for (const warning of this.#listing.warnings) diagnostics.warn(warning);
    const isInTheWay = (item: Automation): boolean =>
      this.#kinds.includes(item.kind) &&
      !(item.onlyAlerts && plan.passDuplicateAlerts) &&
      !plan.automation.except.some((name) => isNamed(item, name));
    for (const item of this.items.filter(isInTheWay)) item.state = item.cannotPause ? 'locked' : 'paused';
    this.#noteLocked(this.items.filter(({ state }) => state === 'locked'));
  }

  /** Pauses, runs `work`, and restores, however `work` ends. */
  async run<Result>(
    { org, plan, writer, diagnostics, progress }: WriteContext,
    work: () => Promise<Result>,
  ): Promise<Result> {
    const isProduction = (await org.identity()).kind === 'production';
    writer.explainError = (object, error) => explanationOf({ items: this.items, plan, isProduction }, object, error);
    if (!this.#hasWork) return work();
    const toPause = this.items.filter(({ state }) => state === 'paused');
    const api = new SetupApi(org);
    const bypasses = await this.#bypasses(api);
    if (toPause.length + bypasses.length === 0) return work();

    progress.detail(messages.getMessage('progress.pausing'));
    const [pause, files] = await Promise.all([
      preparePause(api, toPause, bypasses, this.#ownRunIds()),
      findListFiles(api),
    ]);
    await this.#refuseOtherPauses(files);
    diagnostics.refuseIfAny();
    const { switches } = pause.list;
    const reserve = callsToRestore(switches);
    // The pause takes about as many calls as its restore.
    await assertAllowance(org, 2 * reserve);
    const changes = switches.length > 0 ? [{ kind: 'automation', pause } as const] : [];
    return writer.temporarily(changes, () => {
      this.#noteOutcome(pause);
      return org.http
        .withReserve(reserve, work)
        .finally(() => progress.detail(messages.getMessage('progress.restoring')));
    });
  }

  async #bypasses(api: SetupApi): Promise<Switch[]> {
    const { plan, diagnostics } = this.#context;
    const switches = await Promise.all([
      permissionSetSwitches(api, plan.automation.permissionSets, diagnostics),
      settingSwitches(api, plan.automation.settings, diagnostics),
    ]);
    return switches.flat();
  }

  async #checkRequest(): Promise<void> {
    const { org, plan, diagnostics } = this.#context;
    const { kind, name, id } = await org.identity();
    if (kind === 'production') diagnostics.error(messages.createError('error.pauseInProduction', [name, id]));
    // A name may belong to a kind that could not be listed, and nothing of such a kind is paused.
    const { all, unlistedKinds } = this.#listing;
    if (unlistedKinds.size > 0) return;
    for (const given of plan.automation.except) {
      if (all.some((item) => isNamed(item, given))) continue;
      const nearest = nearestNames(given, namesOf(all)).join(', ') || messages.getMessage('none');
      diagnostics.error(messages.createError('error.unknownException', [given], [nearest]));
    }
  }

  async #checkForOtherPauses(): Promise<void> {
    try {
      await this.#refuseOtherPauses(await this.#listFiles);
    } catch (error) {
      this.#context.diagnostics.info(messages.getMessage('warning.notLookedUp', [causeOfError(error)]));
    }
  }

  async #refuseOtherPauses(files: ListFile[]): Promise<void> {
    const { org, diagnostics } = this.#context;
    const orgId = (await org.identity()).id;
    for (const file of filesOfOtherRuns(files, orgId, this.#ownRunIds()))
      diagnostics.error(alreadyPausedError(this.api, file));
    for (const file of files.filter((candidate) => candidate.orgId !== orgId))
      diagnostics.info(fileOfOtherOrgWarning(file));
  }

  #ownRunIds(): string[] {
    const logged = this.#context.journal.temporaryChanges.all();
    return logged.flatMap(({ change }) => (change.kind === 'automation' ? [change.pause.list.runId] : [])).toArray();
  }

  #noteOutcome({ refused, inDoubt, notSharedBecause }: PauseRecord): void {
    const { org, diagnostics } = this.#context;
    const causes = new Map(refused.map(({ item, cause }) => [switchKeyOf(item), cause]));
    const locked = this.items.filter((item) => causes.has(switchKeyOf(item)));
    for (const item of locked) {
      item.state = 'locked';
      item.cannotPause = causes.get(switchKeyOf(item));
    }
    this.#noteLocked(locked);
    if (notSharedBecause) diagnostics.info(messages.getMessage('note.notShared', [org.username, notSharedBecause]));
    if (inDoubt.length > 0) diagnostics.info(messages.getMessage('note.inDoubt', [inDoubt.map(nameOf).join(', ')]));
  }

  #noteLocked(locked: Automation[]): void {
    if (locked.length === 0) return;
    const lines = locked.map((item) => `- ${nameOf(item)}: ${item.cannotPause}`);
    this.#context.diagnostics.info(messages.getMessage('note.cannotBePaused', [locked.length, lines.join('\n')]));
  }

  #mayCreateRecords(object: string): boolean {
    const isUnlisted = CREATING_KINDS.some((kind) => this.#listing.unlistedKinds.has(kind));
    const staysOn = ({ kind, state }: Automation): boolean => CREATING_KINDS.includes(kind) && state !== 'paused';
    return isUnlisted || this.items.some((item) => item.object === object && staysOn(item));
  }
}

import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { StateAggregator, type Org } from '@salesforce/core';
import { Flags, SfCommand } from '@salesforce/sf-plugins-core';
import { Diagnostics } from '../core/diagnostics.ts';
import type { Context, Progress } from '../org/context.ts';
import { bundle } from '../core/messages.ts';
import { assertFolder } from '../core/state.ts';
import { OrgClient, type OrgRole } from '../org/client.ts';
import { routeSfRequests } from '../org/network.ts';
import { explainSetUp, Session } from '../org/session.ts';
import type { Plan } from '../plan/plan.ts';
import { readFieldMappings } from '../csv/table.ts';
import { planInMemory, readPlan } from '../plan/read.ts';
import { flagHelp, remedyForOrgFlags } from './flags.ts';
import { skipUnwantedLogFile } from './logFile.ts';
import { argument, printable } from './printable.ts';
import { liveDisplay, plainDisplay, silentDisplay, type Display, type Stages } from './progress.ts';
import { layOut, type TableSpec } from './table.ts';

const messages = bundle('command');
const help = flagHelp(messages);

export const orgFlags = {
  'target-org': Flags.requiredOrg(help('target-org')),
  // The flag's own default is sf's configured version, which would override the plan's. The connection still falls back to it.
  'api-version': Flags.orgApiVersion({ default: undefined }),
};

export const planFlags = {
  ...orgFlags,
  dir: Flags.directory({ char: 'd', ...help('dir'), default: '.' }),
  plan: Flags.file({ char: 'p', ...help('plan') }),
};

/** For init, estimate and export. Import and copy call the org that is read --source-org, so people type that here too. */
export const readingFlags = {
  ...planFlags,
  'target-org': Flags.requiredOrg({ ...help('org-to-read'), aliases: ['source-org'], charAliases: ['s'] }),
};

/** The part of a command that prints. */
export type Printer = Pick<PlanCommand<unknown>, 'log' | 'warn' | 'showTable'>;

type OrgFlags = { 'target-org': Org; 'source-org'?: Org; 'api-version'?: string };
type PlanFlags = { dir: string; plan?: string };

/** Most runs have nothing to clean up, and exit before this. */
const CLEAN_UP_NOTICE_MS = 200;
const FAILED = 1;
const BAD_USAGE = 2;
/** sf's own flags throw these with the exit code of a failed run, although they are bad usage. */
const MALFORMED_FLAG_ERRORS = [
  'InvalidIdError',
  'InvalidIdLengthError',
  'InvalidPrefixError',
  'InvalidApiVersionError',
  'RetiredApiVersionError',
];
const INTERRUPTED = 130;
const SQLITE_FULL = 13;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** The absolute path of the plan that the flags name. */
export function planPath({ dir, plan }: PlanFlags): string {
  assertFolder(resolve(dir));
  return plan && existsSync(plan) ? resolve(plan) : resolve(dir, plan ?? 'export.json');
}

/** A plan is shared between orgs on different releases, so its version gives way to an org's newest. */
function plannedVersion(org: Org, plan?: Plan): string | undefined {
  const newest = org.getConnection().getAuthInfoFields().instanceApiVersion;
  return Number(plan?.apiVersion) > Number(newest) ? newest : plan?.apiVersion;
}

function isDiskFull(error: unknown): boolean {
  if (!(error instanceof Error)) return false;
  const { code, errcode, cause } = error as NodeJS.ErrnoException & { errcode?: number };
  return code === 'ENOSPC' || code === 'EDQUOT' || errcode === SQLITE_FULL || isDiskFull(cause);
}

/** What every command does around its job: the plan, the connection, progress, warnings and safe output. */
export abstract class PlanCommand<T> extends SfCommand<T> {
  /** What the org of --target-org is to this command. */
  protected readonly orgRole: OrgRole = 'target';
  /** False for a command that can do its job from `.subset/` alone. */
  protected readonly needsPlan: boolean = true;
  readonly #diagnostics = new Diagnostics();
  readonly #clients: OrgClient[] = [];
  #aliases?: StateAggregator['aliases'];
  #display: Display = silentDisplay;
  #warningsShown = 0;
  /** What must be done before Ctrl-C ends the process. */
  readonly #cleanUps: Array<() => Promise<void>> = [];

  public constructor(...args: ConstructorParameters<typeof SfCommand>) {
    super(...args);
    skipUnwantedLogFile();
  }

  public override async init(): Promise<void> {
    routeSfRequests();
    await super.init();
    this.#aliases = (await StateAggregator.getInstance()).aliases;
  }

  public override log(message = ''): void {
    super.log(printable(message));
  }

  public override warn(input: SfCommand.Warning): SfCommand.Warning {
    return super.warn(typeof input === 'string' ? printable(input) : input);
  }

  /** Prints nothing for a table with no rows. */
  public showTable({ title, ...table }: TableSpec): void {
    if (table.data.length === 0) return;
    // The renderer would fold a title to the table's width.
    if (title) this.log(title);
    // A pipe gets the plain table that sf prints in CI. The one with borders takes a fifth of a second to draw.
    if (!process.stdout.isTTY) process.env.OCLIF_TABLE_LIMIT ??= '0';
    this.table(layOut(table, process.stdout.columns || undefined));
  }

  /** SfCommand calls this on Ctrl-C. Its own version throws from the signal handler, which ends in a stack trace and exit 1. */
  public override exit(code = 0): never {
    this.#display.stop('failed');
    // A second Ctrl-C finds no clean-up left, and exits at once.
    const cleanUps = this.#cleanUps.splice(0);
    if (cleanUps.length === 0) this.#endProcess(code);
    setTimeout(() => this.logToStderr(messages.getMessage('cleaningUp')), CLEAN_UP_NOTICE_MS);
    Promise.all(cleanUps.map((cleanUp) => cleanUp())).then(
      () => this.#endProcess(code),
      ({ message, actions = [] }: Error & { actions?: string[] }) => {
        this.logToStderr(printable([message, ...actions].join('\n')));
        this.#endProcess(FAILED);
      },
    );
    // The signal handler, which is the only caller, may carry on.
    return undefined as never;
  }

  protected get warningsSoFar(): string[] {
    return this.#diagnostics.warnings;
  }

  /** What the output calls the org: its alias, if it has one. */
  protected nameOf(org: Org): string {
    return this.#aliasOf(org) ?? new Session(org.getConnection()).name;
  }

  /** The org as an argument of a command that the user may copy. A login by bare token has no name to give. */
  protected argumentFor(org: Org): string {
    const name = this.#aliasOf(org) ?? new Session(org.getConnection()).username;
    return name ? argument(name) : '<org>';
  }

  protected get canAsk(): boolean {
    return Boolean(process.stdin.isTTY && process.stdout.isTTY) && !this.jsonEnabled();
  }

  protected async runJob<R>(
    flags: OrgFlags & PlanFlags,
    stages: Stages,
    job: (context: Context) => Promise<R>,
  ): Promise<R> {
    const plan = this.#readPlan(flags);
    const version = flags['api-version'] ?? plannedVersion(flags['target-org'], plan);
    return this.runOnOrg({ ...flags, 'api-version': version }, stages, (context) => job({ ...context, plan }));
  }

  /** For a job that has no plan. */
  protected async runOnOrg<R>(
    flags: OrgFlags,
    stages: Stages,
    job: (context: Omit<Context, 'plan'>) => Promise<R>,
  ): Promise<R> {
    const org = this.connect(flags['target-org'], this.orgRole, flags);
    this.#showOrgNames(flags);
    this.#display = await this.#openDisplay(stages);
    const progress: Progress = {
      // A check's warnings are shown before the work that follows the check.
      stage: (name) => {
        if (this.#diagnostics.warnings.length > this.#warningsShown) this.#pauseProgress();
        this.#display.stage(name);
      },
      detail: (text) => this.#display.detail(text),
    };
    try {
      const result = await job({
        org,
        diagnostics: this.#diagnostics,
        progress,
        onInterrupt: (cleanUp) => this.#cleanUps.push(cleanUp),
      });
      this.#display.stop('completed');
      return result;
    } catch (error) {
      this.#display.stop('failed');
      throw isDiskFull(error) ? messages.createError('error.diskFull', [(error as Error).message]) : error;
    } finally {
      this.#cleanUps.length = 0;
      this.#showWarnings();
      await Promise.all(this.#clients.splice(0).map((client) => client.close()));
    }
  }

  /** The client is closed when the job ends. */
  protected connect(org: Org, role: OrgRole, flags: Pick<OrgFlags, 'api-version'>, plan?: Plan): OrgClient {
    const connection = org.getConnection(flags['api-version'] ?? plannedVersion(org, plan));
    const client = new OrgClient(connection, role, this.#aliasOf(org));
    this.#clients.push(client);
    return client;
  }

  /** Waits for the answer, however long it takes. The warnings so far come first, since they may change it. */
  protected async ask(question: string): Promise<boolean> {
    this.#pauseProgress();
    try {
      return await this.confirm({ message: printable(question), ms: LONGEST_TIMER_MS, defaultAnswer: false });
    } catch (error) {
      throw (error as Error).name === 'ExitPromptError'
        ? messages.createError('error.interrupted', [], [], INTERRUPTED)
        : error;
    }
  }

  /** Prints in the middle of a job. */
  protected show(render: () => void): void {
    this.#pauseProgress();
    render();
  }

  protected override catch(error: Error & { actions?: string[] }): Promise<never> {
    this.#showWarnings();
    if (!this.jsonEnabled()) {
      error.message = printable(error.message);
      error.actions &&= error.actions.map(printable);
    }
    if (MALFORMED_FLAG_ERRORS.includes(error.name)) Object.assign(error, { exitCode: BAD_USAGE });
    const remedy = remedyForOrgFlags(error, this.argv);
    if (remedy) error.actions = [remedy];
    return super.catch(explainSetUp(error));
  }

  #readPlan(flags: PlanFlags): Plan {
    const dir = resolve(flags.dir);
    const file = planPath(flags);
    const hasOnlyState = !flags.plan && !existsSync(file) && existsSync(resolve(dir, '.subset'));
    if (hasOnlyState && !this.needsPlan) return planInMemory({}, dir, this.#diagnostics);
    return readPlan({ dir, file }, this.#diagnostics, readFieldMappings);
  }

  /** Without --target-org, sf's default org is used, and that may not be the one that the user has in mind. */
  #showOrgNames({ 'source-org': source, 'target-org': target }: OrgFlags): void {
    const show = (key: string, org: Org): void => {
      const { name } = new Session(org.getConnection());
      const alias = this.#aliasOf(org);
      this.logToStderr(printable(messages.getMessage(key, [alias ? `${alias} (${name})` : name])));
    };
    if (source) show('sourceOrg', source);
    show(source ? 'targetOrg' : 'org', target);
  }

  /** Of several aliases, the one that the user typed. */
  #aliasOf(org: Org): string | undefined {
    const { username } = new Session(org.getConnection());
    const aliases = username ? this.#aliases!.getAll(username) : [];
    const typed = this.argv.map((word) => word.replace(/^-[\w-]+=/, ''));
    return aliases.find((alias) => typed.includes(alias)) ?? aliases[0];
  }

  #endProcess(code: number): never {
    this.logToStderr(messages.getMessage('interrupted'));
    process.exit(code);
  }

  #pauseProgress(): void {
    this.#display.stop('paused');
    this.#showWarnings();
  }

  #showWarnings(): void {
    const { warnings } = this.#diagnostics;
    for (const warning of warnings.slice(this.#warningsShown)) this.warn(warning);
    this.#warningsShown = warnings.length;
  }

  async #openDisplay(stages: Stages): Promise<Display> {
    if (this.jsonEnabled()) return silentDisplay;
    return process.stdout.isTTY ? liveDisplay(stages) : plainDisplay((line) => this.logToStderr(line));
  }
}

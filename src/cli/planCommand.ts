import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { StateAggregator, type Org } from '@salesforce/core';
import { Flags, SfCommand } from '@salesforce/sf-plugins-core';
import { bundle } from '../core/messages.ts';
import { assertFolder } from '../core/state.ts';
import type { JobArguments, JobName, JobResult, PlanSource } from '../job/thread/protocol.ts';
import { nameOfLogin, nameOfOrg, type Login, type LoginNames, type OrgRole } from '../org/login.ts';
import { flagHelp, remedyForOrgFlags } from './flags.ts';
import { RunningJob } from './runningJob.ts';
import { skipUnwantedLogFile } from './logFile.ts';
import { explainSetUp, loginNamesOf, loginOf, routeSfRequests } from './logins.ts';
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
const LONGEST_TIMER_MS = 2 ** 31 - 1;

// A job must not die part way because its reader has gone, as after `2>&1 | head`. sf sees to that for stdout only.
process.stderr.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

/** The absolute path of the plan that the flags name. */
export function planPath({ dir, plan }: PlanFlags): string {
  assertFolder(resolve(dir));
  return plan && existsSync(plan) ? resolve(plan) : resolve(dir, plan ?? 'export.json');
}

/** Where the job finds the plan that the flags name. With `mayBeAbsent`, a folder that has only `.subset/` will do. */
export function planOf(flags: PlanFlags, { mayBeAbsent = false } = {}): PlanSource {
  const dir = resolve(flags.dir);
  const file = planPath(flags);
  const hasOnlyState = !flags.plan && !existsSync(file) && existsSync(resolve(dir, '.subset'));
  return mayBeAbsent && hasOnlyState ? { dir } : { dir, file };
}

/** What every command does around its job: the logins, progress, warnings and safe output. */
export abstract class PlanCommand<T> extends SfCommand<T> {
  /** What the org of --target-org is to this command. */
  protected readonly orgRole: OrgRole = 'target';
  /** The job's warnings so far. */
  protected readonly jobWarnings: string[] = [];
  #aliases?: StateAggregator['aliases'];
  #display: Display = silentDisplay;
  #warningsShown = 0;
  #job?: RunningJob;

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
    if (!this.#job) this.#endProcess(code);
    this.#job.interrupt().then(
      () => this.#endProcess(code),
      ({ message, actions = [] }: Error & { actions?: string[] }) => {
        this.logToStderr(printable([message, ...actions].join('\n')));
        this.#endProcess(FAILED);
      },
    );
    // The signal handler, which is the only caller, may carry on.
    return undefined as never;
  }

  /** What the output calls the org: its alias, if it has one. */
  protected nameOf(org: Org): string {
    return nameOfOrg(this.#namesOf(org));
  }

  /** The org as an argument of a command that the user may copy. A login by bare token has no name to give. */
  protected argumentFor(org: Org): string {
    const { alias, username } = this.#namesOf(org);
    const name = alias ?? username;
    return name ? argument(name) : '<org>';
  }

  protected get canAsk(): boolean {
    return Boolean(process.stdin.isTTY && process.stdout.isTTY) && !this.jsonEnabled();
  }

  /** Runs the job on the org of --target-org, and shows its progress under `title`. */
  protected async runJob<Name extends JobName>(
    name: Name,
    { flags, title, plan }: { flags: OrgFlags; title: string; plan?: PlanSource },
    ...args: JobArguments<Name>
  ): Promise<JobResult<Name>> {
    this.#job = new RunningJob({
      begin: async (stages) => {
        this.#showOrgNames(flags);
        this.#display = await this.#openDisplay({ title, stages });
      },
      stage: (stage) => {
        // A check's warnings are shown before the work that follows the check.
        if (this.jobWarnings.length > this.#warningsShown) this.#pauseProgress();
        this.#display.stage(stage);
      },
      detail: (text) => this.#display.detail(text),
      warn: (text) => this.jobWarnings.push(text),
      cleaningUp: () => this.logToStderr(messages.getMessage('cleaningUp')),
    });
    try {
      const result = await this.#job.run({
        name,
        org: this.login(flags['target-org'], this.orgRole, flags),
        plan,
        args,
      });
      this.#display.stop('completed');
      return result as JobResult<Name>;
    } catch (error) {
      this.#display.stop('failed');
      throw error;
    } finally {
      this.#job = undefined;
      this.#showWarnings();
    }
  }

  /** The org as an argument of a job, which gets a client in its place. */
  protected login(org: Org, role: OrgRole = 'target', flags?: Pick<OrgFlags, 'api-version'>): Login {
    return { ...loginOf(org.getConnection(), role, flags?.['api-version']), alias: this.#namesOf(org).alias };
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

  /** Of several aliases, the org has the one that the user typed. */
  #namesOf(org: Org): LoginNames {
    const names = loginNamesOf(org.getConnection());
    const aliases = names.username ? this.#aliases!.getAll(names.username) : [];
    const typed = this.argv.map((word) => word.replace(/^-[\w-]+=/, ''));
    return { ...names, alias: aliases.find((alias) => typed.includes(alias)) ?? aliases[0] };
  }

  /** Without --target-org, sf's default org is used, and that may not be the one that the user has in mind. */
  #showOrgNames({ 'source-org': source, 'target-org': target }: OrgFlags): void {
    const show = (key: string, org: Org): void => {
      const login = this.#namesOf(org);
      const name = login.alias ? `${login.alias} (${nameOfLogin(login)})` : nameOfLogin(login);
      this.logToStderr(printable(messages.getMessage(key, [name])));
    };
    if (source) show('sourceOrg', source);
    show(source ? 'targetOrg' : 'org', target);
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
    for (const warning of this.jobWarnings.slice(this.#warningsShown)) this.warn(warning);
    this.#warningsShown = this.jobWarnings.length;
  }

  async #openDisplay(stages: Stages): Promise<Display> {
    if (this.jsonEnabled()) return silentDisplay;
    return process.stdout.isTTY ? liveDisplay(stages) : plainDisplay((line) => this.logToStderr(line));
  }
}

/** The flags and the questions of the commands that change an org: import, copy and undo. */
import type { Interfaces } from '@oclif/core';
import { Flags } from '@salesforce/sf-plugins-core';
import { bundle } from '../core/messages.ts';
import type { ImportOptions } from '../job/import.ts';
import { flagHelp } from './flags.ts';
import { PlanCommand, planFlags } from './planCommand.ts';
import { deleteSummary, showDeletes } from './terminal/import.ts';

const messages = bundle('writing');
const emailMessages = bundle('automation.email');
const help = flagHelp(messages);
const importHelp = flagHelp(bundle('subset.import'));

export const writingFlags = {
  ...planFlags,
  'target-org': Flags.requiredOrg(help('target-org')),
  'no-prompt': Flags.boolean({ ...help('no-prompt'), default: false }),
  'pause-automation': Flags.boolean({ ...help('pause-automation'), default: false }),
  'allow-org': Flags.string({ ...help('allow-org'), helpValue: '<org id>', multiple: true }),
};

/** The flags that import and copy share. */
export const importingFlags = {
  ...writingFlags,
  'dry-run': Flags.boolean({ ...importHelp('dry-run'), default: false }),
  strict: Flags.boolean({ ...importHelp('strict'), default: false }),
  restart: Flags.boolean({ ...importHelp('restart'), default: false }),
  'resend-unknown': Flags.boolean({ ...importHelp('resend-unknown'), default: false }),
  'skip-storage-check': Flags.boolean({ ...importHelp('skip-storage-check'), default: false }),
};

/**
 * A command that can destroy data, and so asks first. Give this class no static property: oclif would then leave
 * `--json` and `--flags-dir` out of the help of its commands.
 */
export abstract class WritingCommand<T> extends PlanCommand<T> {
  /** Shows what is about to happen, and throws unless the user agrees or has said not to ask. */
  protected async agree(noPrompt: boolean, summary: string, render: () => void): Promise<void> {
    this.show(render);
    if (!noPrompt) await this.#requireYes(summary, messages);
  }

  protected importOptions(
    flags: Omit<Interfaces.InferredFlags<typeof importingFlags>, 'plan'>,
  ): Omit<ImportOptions, 'source' | 'sourceFolder'> {
    return {
      dryRun: flags['dry-run'],
      strict: flags.strict,
      restart: flags.restart,
      resendUnknown: flags['resend-unknown'],
      skipStorageCheck: flags['skip-storage-check'],
      deleteSource: false,
      pauseAutomation: flags['pause-automation'],
      allowedOrgs: flags['allow-org'] ?? [],
      confirm: (previews) => this.agree(flags['no-prompt'], deleteSummary(previews), () => showDeletes(this, previews)),
      confirmEmail: (risk) => this.#agreeToEmail(flags['no-prompt'], risk),
    };
  }

  async #agreeToEmail(noPrompt: boolean, risk: string): Promise<void> {
    // A person has just read the risk as a warning. A script may read only the error.
    const summary = this.jsonEnabled() ? risk : emailMessages.getMessage('riskInShort');
    if (!noPrompt) await this.#requireYes(summary, emailMessages);
  }

  async #requireYes(summary: string, errors: typeof messages): Promise<void> {
    if (!this.canAsk) throw errors.createError('error.confirmationNeeded', [summary]);
    if (!(await this.ask(messages.getMessage('question', [summary])))) throw errors.createError('error.declined');
  }
}

import { Flags } from '@salesforce/sf-plugins-core';
import { bundle } from '../core/messages.ts';
import { PlanCommand, planFlags } from './planCommand.ts';

const messages = bundle('writing');
const emailMessages = bundle('automation.email');

export const writingFlags = {
  ...planFlags,
  'target-org': Flags.requiredOrg({ summary: messages.getMessage('flags.target-org.summary') }),
  'no-prompt': Flags.boolean({ summary: messages.getMessage('flags.no-prompt.summary'), default: false }),
  'pause-automation': Flags.boolean({
    summary: messages.getMessage('flags.pause-automation.summary'),
    description: messages.getMessage('flags.pause-automation.description'),
    default: false,
  }),
  'allow-org': Flags.string({
    summary: messages.getMessage('flags.allow-org.summary'),
    description: messages.getMessage('flags.allow-org.description'),
    helpValue: '<org id>',
    multiple: true,
  }),
};

export const SOME_ROWS_FAILED = 68;

/** A command that can destroy data, and so asks first. */
export abstract class WritingCommand<T> extends PlanCommand<T> {
  /** Shows what is about to happen, and throws unless the user agrees or has said not to ask. */
  protected async agree(noPrompt: boolean, summary: string, render: () => void): Promise<void> {
    this.show(render);
    if (!noPrompt) await this.#requireYes(summary, messages);
  }

  protected async agreeToEmail(noPrompt: boolean, risk: string): Promise<void> {
    // A person has just read the risk as a warning. A script may read only the error.
    const summary = this.jsonEnabled() ? risk : emailMessages.getMessage('riskInShort');
    if (!noPrompt) await this.#requireYes(summary, emailMessages);
  }

  async #requireYes(summary: string, errors: typeof messages): Promise<void> {
    if (!this.canAsk) throw errors.createError('error.confirmationNeeded', [summary]);
    if (!(await this.ask(messages.getMessage('question', [summary])))) throw errors.createError('error.declined');
  }
}

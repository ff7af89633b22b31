import { Flags } from '@salesforce/sf-plugins-core';
import { bundle } from '../core/messages.ts';
import { PlanCommand, planFlags } from './planCommand.ts';

const messages = bundle('writing');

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
    if (noPrompt) return;
    if (!this.canAsk) throw messages.createError('error.confirmationNeeded', [summary]);
    if (!(await this.ask(messages.getMessage('question', [summary])))) throw messages.createError('error.declined');
  }
}

/** `--var`, which import and verify share. */
import { Flags } from '@salesforce/sf-plugins-core';
import { bundle } from '../core/messages.ts';
import type { Context } from '../org/context.ts';
import { withVariables } from '../plan/variables.ts';

const messages = bundle('overrides');

export const varFlag = Flags.string({
  summary: messages.getMessage('flags.var.summary'),
  helpValue: '<name>=<value>',
  multiple: true,
});

export const withVarFlag = (context: Context, assignments: string[] = []): Context => ({
  ...context,
  plan: withVariables(context.plan, assignments, context.diagnostics),
});

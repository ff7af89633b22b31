import { bundle } from '../../core/messages.ts';
import { codeOfWarning } from '../../core/warningCodes.ts';
import type { CheckContext } from '../target/context.ts';

const messages = bundle('load');

/** `--strict`: refuses the job if its result will differ from what was asked for, in a way that the plan does not accept. */
export function refuseUnacceptedWarnings({ plan, diagnostics }: CheckContext): void {
  const accepted = plan.acceptWarnings;
  const unaccepted = diagnostics.losses.filter((text) => !accepted.some((code) => code === codeOfWarning(text)));
  if (unaccepted.length === 0) return;
  const error = messages.createError('error.strict', [unaccepted.join('\n')]);
  // The plan of `sf subset copy` has no file to paste into.
  if (plan.path !== plan.dir) {
    const codes = new Set([...accepted, ...unaccepted.flatMap((text) => codeOfWarning(text) ?? [])]);
    const list = [...codes].map((code) => `"${code}"`).join(', ');
    error.actions?.push(messages.getMessage('acceptWarnings', [plan.path, list]));
  }
  diagnostics.error(error);
}

import { bundle } from '../core/messages.ts';
import type { AutomationResult } from '../load/steps/pauseAutomation.ts';
import type { Printer } from './planCommand.ts';

const messages = bundle('writing');

/** One line for each object and kind, since an org can have hundreds of rules. */
export function showAutomation(out: Printer, automation: AutomationResult[], { dryRun = false } = {}): void {
  if (automation.length === 0) return;
  const groups = Map.groupBy(automation, ({ object, kind, state }) => `${object} ${kind} ${state}`);
  const data = [...groups.values()].map((items) => {
    const { object, kind, state } = items[0]!;
    const names = items.map(({ name }) => name.replace(`${object}.`, ''));
    const stateKey = dryRun && state === 'paused' ? 'wouldPause' : state;
    return { object, kind, state: messages.getMessage(`automation.${stateKey}`), names: names.join(', ') };
  });
  out.showTable({ title: messages.getMessage('automation.title'), data });
}

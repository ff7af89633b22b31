import { bundle } from '../core/messages.ts';
import type { AutomationResult } from '../load/steps/pauseAutomation.ts';
import type { Printer } from './planCommand.ts';

const messages = bundle('writing');

type AutomationLine = { object: string; kind: string; state: string; names: string };

/** One line for each object and kind, since an org can have hundreds of rules. */
export function automationLines(automation: AutomationResult[], { dryRun = false } = {}): AutomationLine[] {
  const groups = Map.groupBy(automation, ({ object, kind, state }) => `${object} ${kind} ${state}`);
  return [...groups.values()].map((items) => {
    const { object, kind, state } = items[0]!;
    const names = items.map(({ name }) => name.replace(`${object}.`, ''));
    const stateKey = dryRun && state === 'paused' ? 'wouldPause' : state;
    return { object, kind, state: messages.getMessage(`automation.${stateKey}`), names: names.join(', ') };
  });
}

export function showAutomation(out: Printer, automation: AutomationResult[], { dryRun = false } = {}): void {
  if (automation.length === 0) return;
  out.showTable({ title: messages.getMessage('automation.title'), data: automationLines(automation, { dryRun }) });
}

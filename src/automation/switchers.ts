// Lists the kinds of automation and of bypass. A new kind needs a line here.
import type { AutomationKind } from '../plan/plan.ts';
import { permissionSets } from './bypasses/permissionSets.ts';
import { settings } from './bypasses/settings.ts';
import { duplicateRules } from './kinds/duplicateRules.ts';
import { flows } from './kinds/flows.ts';
import { handlers } from './kinds/handlers.ts';
import { triggers } from './kinds/triggers.ts';
import { validationRules } from './kinds/validationRules.ts';
import { workflowRules } from './kinds/workflowRules.ts';
import type { AutomationType, Switcher } from './model.ts';
import type { Switch } from './pauseList.ts';

export const AUTOMATION_TYPES: Record<AutomationKind, AutomationType> = {
  validationRule: validationRules,
  flow: flows,
  workflowRule: workflowRules,
  duplicateRule: duplicateRules,
  handler: handlers,
  trigger: triggers,
};

/** In the order of switching. A refused bypass stops the job, so those come first. A deploy can take minutes, so it is last. */
const SWITCHERS: Record<Switch['kind'], Switcher> = {
  permissionSet: permissionSets,
  setting: settings,
  ...AUTOMATION_TYPES,
};

/** The switches of each kind, with their switcher, in the order of switching. */
export const bySwitcher = (switches: Switch[]): Array<[Switcher, Switch[]]> =>
  Object.entries(SWITCHERS)
    .map(([kind, switcher]): [Switcher, Switch[]] => [switcher, switches.filter((item) => item.kind === kind)])
    .filter(([, ofKind]) => ofKind.length > 0);

// Salesforce's error for a refused record seldom says which automation refused it. The listing often can.
import { bundle } from '../core/messages.ts';
import type { RowError } from '../org/writer.ts';
import type { AutomationKind, Plan } from '../plan/plan.ts';
import { isNamed } from './listing.ts';
import type { Automation } from './model.ts';
import { nameOf } from './pauseList.ts';

const messages = bundle('automation.explain');

/** The packages whose locked triggers have a checkbox in Setup, by namespace. */
const PACKAGES_WITH_SWITCH = new Map<string | undefined, string>([
  ['SBQQ', 'Salesforce CPQ'],
  ['blng', 'Salesforce Billing'],
]);

export type ExplainContext = { items: Automation[]; plan: Plan; isProduction: boolean };

/** `isCertain` is false where the error only narrows it down to these. */
type Suspects = { items: Automation[]; isCertain: boolean };

/** What to add to the error of a record of this object: which automation refused it, and the way past. */
export function explanationOf(context: ExplainContext, object: string, error: RowError): string | undefined {
  const { items, isCertain } = suspectsOf(context, object, error);
  if (items.length === 0) return undefined;
  const cause = messages.getMessage(isCertain ? 'refusedBy' : 'probablyRefusedBy', [items.map(nameOf).join(' or ')]);
  const waysPast = new Set(items.map((item) => wayPast(context, item, items.length > 1)));
  return [cause, ...waysPast].join(' ');
}

function suspectsOf({ items, plan }: ExplainContext, object: string, { code, message }: RowError): Suspects {
  const running = (kind: AutomationKind): Automation[] =>
    items.filter((item) => item.kind === kind && item.state !== 'paused');
  const onObject = (candidates: Automation[]): Automation[] => candidates.filter((item) => item.object === object);
  // A roll-up saves the parent too, so the automation may be on another object.
  const preferringObject = (candidates: Automation[]): Suspects => {
    const own = onObject(candidates);
    return { items: own.length > 0 ? own : candidates, isCertain: true };
  };

  switch (code) {
    case 'FIELD_CUSTOM_VALIDATION_EXCEPTION': {
      const rules = rulesWithMessage(running('validationRule'), message);
      // Apex's addError has the same code, and names no trigger.
      return rules.length > 0 ? preferringObject(rules) : { items: onObject(running('trigger')), isCertain: false };
    }
    case 'CANNOT_INSERT_UPDATE_ACTIVATE_ENTITY':
      return preferringObject(running('trigger').filter(({ label }) => message.startsWith(`${label}:`)));
    case 'CANNOT_EXECUTE_FLOW_TRIGGER': {
      const quotedLabel = /[“"](.+?)[”"] (?:process|flow)/.exec(message)?.[1];
      return preferringObject(running('flow').filter(({ label }) => label && label === quotedLabel));
    }
    case 'DUPLICATES_DETECTED': {
      const rules = running('duplicateRule').filter(({ onlyAlerts }) => !(onlyAlerts && plan.passDuplicateAlerts));
      return { items: onObject(rules), isCertain: true };
    }
    default:
      return { items: [], isCertain: false };
  }
}

/** The error is a rule's own message. If the record breaks several rules, it holds the message of each. */
function rulesWithMessage(rules: Automation[], message: string): Automation[] {
  const quoted = rules.filter(({ errorMessage }) => errorMessage && message.includes(errorMessage.trim()));
  const exact = quoted.filter(({ errorMessage }) => errorMessage!.trim() === message.trim());
  return exact.length > 0 ? exact : quoted;
}

function wayPast({ items, plan, isProduction }: ExplainContext, item: Automation, isOneOfSeveral: boolean): string {
  const packageName = item.kind === 'trigger' && PACKAGES_WITH_SWITCH.get(item.namespace);
  if (packageName) return messages.getMessage('packageSwitch', [packageName]);
  if (isProduction) return messages.getMessage('inProduction');
  const subject = isOneOfSeveral ? item.name : 'It';
  if (plan.automation.except.some((name) => isNamed(item, name))) return messages.getMessage('excepted', [subject]);
  if (!item.cannotPause) return messages.getMessage('pause');
  // NPSP's and EDA's own triggers are locked, but all that they do is run the package's handlers.
  const isItsHandler = ({ kind, object, namespace, state }: Automation): boolean =>
    kind === 'handler' && object === item.object && namespace === item.namespace && state === 'active';
  if (item.kind === 'trigger' && items.some(isItsHandler)) return messages.getMessage('pauseHandlers');
  return messages.getMessage('locked', [subject, item.cannotPause]);
}

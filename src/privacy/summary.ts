/** The `privacy` part of an export's result. It holds names of fields, and never a value. */
import { bundle } from '../core/messages.ts';
import type { Plan } from '../plan/plan.ts';
import { sameName } from '../schema/describe.ts';
import { qualifiedName } from '../transform/mask/masksByField.ts';
import { usesSecret } from '../transform/mask/pattern.ts';
import { describeKind } from './kinds.ts';
import { CATALOGUE_OBJECTS, PEOPLE, personalKindOf } from './personalFields.ts';
import type { ScanSummary } from './scan/scan.ts';
import { isListed, type FieldTreatment, type Reason, type Treatment } from './treatments.ts';
import { personalKindInClear } from './unclassified.ts';

const messages = bundle('privacy');

export type FieldExplanation = {
  reason: Reason;
  /** The reason as a sentence or two. */
  why: string;
  /** Set if the scan searched the field's values, or if `privacy.accept` lets them pass. */
  scan?: 'scanned' | 'accepted';
  /** Set for a clear field whose type or name suggests personal data. */
  looksPersonal?: true;
};

export type PrivacySummary = {
  /** Whether the plan has a privacy block. */
  failsClosed: boolean;
  fields: Array<{ object: string; field: string; treatment: Treatment }>;
  /** By `Object.Field`. */
  explanations: Record<string, FieldExplanation>;
  /** Set for a plan with a privacy block. */
  scan?: ScanSummary;
};

/** A field can be treated differently in two sets, or be excluded and still be exported as a key. The least hidden counts. */
function exposure({ treatment, isScanned }: FieldTreatment): number {
  return ['dropped', 'masked', 'clear'].indexOf(treatment) * 2 + Number(isScanned);
}

export function summarizePrivacy(plan: Plan, treatments: FieldTreatment[]): PrivacySummary {
  const leastHiddenLast = treatments.toSorted((a, b) => exposure(a) - exposure(b));
  const byName = new Map(leastHiddenLast.map((treatment) => [qualifiedName(treatment), treatment]));
  const sorted = [...byName].sort(([a], [b]) => (a < b ? -1 : 1));
  return {
    failsClosed: plan.privacy !== undefined,
    fields: sorted.map(([, { object, field, treatment }]) => ({ object: object.name, field: field.name, treatment })),
    explanations: Object.fromEntries(sorted.map(([name, treatment]) => [name, explain(plan, treatment)])),
  };
}

function explain(plan: Plan, treatment: FieldTreatment): FieldExplanation {
  const { object, field, reason, isScanned } = treatment;
  const suspected = personalKindInClear(treatment);
  const sentences = [...(reason === 'listed' ? groundsForListing(plan, treatment) : []), whyTreated(treatment)];
  if (suspected) sentences.push(messages.getMessage('looksPersonal', [describeKind(suspected)]));
  const scan = isListed(plan.privacy?.accept, object, field) ? 'accepted' : 'scanned';
  return {
    reason,
    why: sentences.join(' '),
    ...(plan.privacy && isScanned && { scan }),
    ...(suspected && { looksPersonal: true }),
  };
}

/** What the plan shows of why a field may be clear. A user can list any field, so there may be nothing to say. */
function groundsForListing({ sets }: Plan, { object, field }: FieldTreatment): string[] {
  const entries = sets.flatMap((set) => set.entries).filter((entry) => sameName(entry.object, object.name));
  const isOnlyAdded = entries.some(({ skipExistingRecords }) => skipExistingRecords) && !PEOPLE.includes(object.name);
  if (isOnlyAdded || CATALOGUE_OBJECTS.has(object.name)) return [messages.getMessage('why.referenceData')];
  const isKey = entries.some(({ externalId }) => externalId?.some((part) => sameName(part, field.name)));
  return isKey ? [messages.getMessage('why.key')] : [];
}

function whyTreated({ object, field, reason, masks }: FieldTreatment): string {
  if (reason === 'copy' || reason === 'computed')
    return messages.getMessage(`reason.${reason}`, [[...new Set(masks.map(qualifiedName))].join(', ')]);
  if (reason === 'notText')
    return messages.getMessage('reason.notText', [field.autoNumber ? 'auto-number' : field.type]);
  const own = masks.find((mask) => mask.field === field);
  if (!own) return messages.getMessage(`reason.${reason}`);
  const kind = personalKindOf(object, field);
  const why = own.why ?? (kind && messages.getMessage('why.kind', [describeKind(kind)]));
  const pattern = usesSecret(own.pattern) ? own.pattern.name : messages.getMessage(`pattern.${own.pattern.type}`);
  const spared = reason === 'partialMask' && messages.getMessage('reason.partialMask');
  return [why, messages.getMessage('reason.mask', [pattern]), spared].filter(Boolean).join(' ');
}

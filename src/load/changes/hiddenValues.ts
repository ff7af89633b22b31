// A full sandbox holds the real values that a plan masks. Lists of changes and differences get passed around, so they hide those.
import { bundle } from '../../core/messages.ts';
import { targetObject } from '../../plan/fieldMapping.ts';
import type { Plan } from '../../plan/plan.ts';
import { holdsTypedText } from '../../privacy/personalFields.ts';
import { isListed, isSetupName } from '../../privacy/treatments.ts';
import { sameName, type FieldDescribe, type ObjectDescribe } from '../../schema/describe.ts';
import { isMaskedBy } from '../../transform/mask/masksByField.ts';

const messages = bundle('changes');

/** The target's value of a field, as a list shows it. */
export function shownTargetValue(
  plan: Plan,
  object: ObjectDescribe,
  field: FieldDescribe,
  value: string | null,
): string | null {
  return value !== null && hidesTargetValue(plan, object, field) ? messages.getMessage('hidden') : value;
}

/** Whether the plan masks the field or, with a privacy block, keeps its text out of the files in any other way. */
export function hidesTargetValue({ sets, privacy }: Plan, object: ObjectDescribe, field: FieldDescribe): boolean {
  const isText = holdsTypedText(field);
  if (privacy && isText && !isListed(privacy.clear, object, field) && !isSetupName(object, field)) return true;
  return sets
    .flatMap(({ entries }) => entries)
    .some((entry) => sameName(targetObject(entry), object.name) && isMaskedBy(entry.masks, object, field));
}

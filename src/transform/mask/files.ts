/** Keeps the custom fields of files, attachments and notes from giving masked values away. */
import { bundle } from '../../core/messages.ts';
import type { Context } from '../../org/context.ts';
import { sameName, type FieldDescribe, type ObjectDescribe } from '../../schema/describe.ts';
import { isListedClear } from './builtIn.ts';
import { hasMasks } from './plan.ts';

const messages = bundle('files');

const TYPES_WITHOUT_TYPED_VALUES = new Set(['picklist', 'multipicklist', 'boolean', 'reference']);

/**
 * Of the custom fields of a file, attachment or note, those that may be copied. No mask reaches these records, and a
 * field such as `Signer_Email__c` may repeat what the plan masks elsewhere. So a plan with masks copies only the fields
 * that nobody types into or that `privacy.clear` lists, and warns of the others.
 */
export function withoutMaskableFields(
  context: Pick<Context, 'plan' | 'diagnostics'>,
  object: ObjectDescribe,
  fields: FieldDescribe[],
): FieldDescribe[] {
  if (!hasMasks(context)) return fields;
  const maskedElsewhere = context.plan.sets.some(({ entries }) =>
    entries.some((entry) => sameName(entry.object, object.name) && entry.masks.length > 0),
  );
  const isHarmless = ({ name, type }: FieldDescribe): boolean =>
    TYPES_WITHOUT_TYPED_VALUES.has(type) || isListedClear(context.plan, object.name, name);
  const copied = maskedElsewhere ? [] : fields.filter(isHarmless);
  const leftOut = fields.filter((field) => !copied.includes(field)).map(({ name }) => name);
  if (leftOut.length > 0) {
    context.diagnostics.warn(messages.getMessage('warning.customFieldsNotMasked', [object.name, leftOut.join(', ')]));
  }
  return copied;
}

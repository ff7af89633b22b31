/** An entry's `set`. */
import { z } from 'zod';
import type { Override } from '../plan.ts';
import { keyed } from './keys.ts';
import { list, name, text } from './values.ts';

/** Elsewhere in a plan a null counts as an absent key. Here it empties the field, as an empty text does. */
function withNullAsEmpty(item: unknown): unknown {
  const override = item as { value?: unknown } | null;
  return override?.value === null ? { ...override, value: '' } : item;
}

const override = keyed(
  {
    field: name('The field to set. It needs no column in the file.'),
    value: z
      .union([z.string(), z.number(), z.boolean(), z.null()], { error: 'text, a number, true, false or null' })
      .describe('The value. ${name} comes from --var name=value, an owner is a username, and null empties the field.'),
    where: text("A record filter on the file's values. Default: every row."),
  },
  { strict: true, prune: withNullAsEmpty },
);

export const overridesSchema = list(override).describe("Values that replace the file's at import.");

export function overridesOf(json: z.output<typeof overridesSchema> = []): Override[] | undefined {
  if (json.length === 0) return undefined;
  return json.map(({ field, value, where }) => ({ field, value: String(value), where: where || undefined }));
}

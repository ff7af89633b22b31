import type { Diagnostics } from '../core/diagnostics.ts';
import { bundle } from '../core/messages.ts';
import { fieldOf, namesOf, type ObjectDescribe } from '../schema/describe.ts';
import { nearestNames } from '../schema/nearest.ts';
import { mayHoldIds } from '../schema/textIds.ts';
import type { OrgSchema } from './namespaces.ts';
import type { Entry } from './plan.ts';

const messages = bundle('textIds');

/** Refuses a `keepIds` or `idFields` that could do nothing in this org. */
export async function checkTextIdKeys(
  { place, keepIds = [], idFields = {} }: Entry,
  describe: ObjectDescribe,
  schema: OrgSchema,
  diagnostics: Diagnostics,
): Promise<void> {
  for (const [key, names] of Object.entries({ keepIds, idFields: Object.keys(idFields) })) {
    for (const name of names) {
      const field = fieldOf(describe, name);
      if (!field || !mayHoldIds(field)) {
        const nearest = nearestNames(name, namesOf(describe.fields.filter(mayHoldIds))).join(', ');
        diagnostics.error(messages.createError('error.notATextField', [place, key, name, nearest]));
      } else if (key === 'idFields' && !field.filterable) {
        diagnostics.error(messages.createError('error.idFieldNotFilterable', [place, name]));
      }
    }
  }
  for (const [name, parent] of Object.entries(idFields)) {
    if (await schema.describe(parent)) continue;
    const nearest = nearestNames(parent, namesOf(await schema.objects())).join(', ');
    diagnostics.error(messages.createError('error.unknownIdFieldObject', [place, name, parent, nearest]));
  }
}

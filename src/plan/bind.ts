/** Lays a plan against the target org's describes, once for a job. `select/plan/bindSet.ts` does so for the source. */
import type { Diagnostics } from '../core/diagnostics.ts';
import { bundle } from '../core/messages.ts';
import { fieldAt, fieldOf, namesOf, sameName, type FieldDescribe, type ObjectDescribe } from '../schema/describe.ts';
import { selectedFields } from '../schema/fields.ts';
import { nearestNames } from '../schema/nearest.ts';
import { ruleOf } from '../schema/rules.ts';
import { judgedByStructure } from '../schema/structure.ts';
import { withTargetNames } from './fieldMapping.ts';
import { withNamespaceMappings, type OrgSchema } from './namespaces.ts';
import type { Entry, Plan } from './plan.ts';

const messages = bundle('plan');

/** Nearly every import needs these, so they are asked for in the same request as the plan's own objects. */
const COMMON_OBJECTS = ['User', 'Group', 'RecordType', 'QueueSobject'];

/** The entry under the target's names. Its record filters keep the source's, since they read the source's rows. */
export const inTarget = (entry: Entry): Entry => entry.underTargetNames ?? entry;

/** The plan with each entry's names in the target worked out, for `inTarget`. Warns of the objects that the target lacks. */
export async function bindToTarget(plan: Plan, schema: OrgSchema, diagnostics: Diagnostics): Promise<Plan> {
  const [mapped] = await Promise.all([
    Promise.all(plan.sets.map((set) => withNamespaceMappings({ plan, schema, diagnostics }, set))),
    ...COMMON_OBJECTS.map((name) => schema.describe(name)),
  ]);
  const sets = mapped.map((set) => ({
    ...set,
    entries: set.entries.map((entry) => ({ ...entry, underTargetNames: withTargetNames(entry, set) })),
  }));
  for (const { place, object, operation } of sets.flatMap(({ entries }) => entries.map(inTarget))) {
    if (operation === 'DeleteSource') continue;
    const describe = await schema.describe(object);
    if (!describe) {
      const nearest = nearestNames(object, namesOf(await schema.objects())).join(', ');
      diagnostics.warn(messages.getMessage('warning.objectLacking', [place, object, nearest]));
    }
    // The files' key columns will need the parents' describes. Asking now saves requests, and a failure shows then.
    for (const { createable, referenceTo } of describe?.fields ?? [])
      if (createable && referenceTo.length === 1) schema.describe(referenceTo[0]!).catch(() => {});
  }
  return { ...plan, sets };
}

/**
 * The target's fields that an entry's query selects. Export judged a keyword such as `readonly_false` by what a field
 * is, so the file also has the fields that the target's user happens not to be allowed to set on insert.
 */
export function selectedInTarget(entry: Entry, describe: ObjectDescribe): FieldDescribe[] {
  const exported = selectedFields(entry, judgedByStructure(describe)).fields;
  return [
    ...new Set([...selectedFields(entry, describe).fields, ...exported.map(({ name }) => fieldOf(describe, name)!)]),
  ];
}

/** The fields that an entry writes: the query's, and those without which a row could not be saved or found again by its key. */
export function fieldsToWrite(entry: Entry, describe: ObjectDescribe, key: string[]): FieldDescribe[] {
  const { requires = [], alwaysWritten = [], neverSent = [] } = ruleOf(describe.name);
  const ownKey = entry.externalId ? key : key.filter((path) => !path.includes('.'));
  const requiredLookups = describe.fields.filter(
    ({ type, nillable, defaultedOnCreate }) => type === 'reference' && !nillable && !defaultedOnCreate,
  );
  const wanted = new Set([
    ...selectedInTarget(entry, describe),
    ...[...ownKey, ...requires, ...alwaysWritten].flatMap((path) => fieldAt(describe, path) ?? []),
    ...requiredLookups,
  ]);
  const excluded = [...entry.excludedFromUpdateFields, ...entry.excludedFields, ...neverSent];
  return [...wanted].filter(
    ({ name, type, createable, updateable }) =>
      (createable || updateable) && type !== 'base64' && !excluded.some((other) => sameName(other, name)),
  );
}

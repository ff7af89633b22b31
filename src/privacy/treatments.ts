/** Works out what an export does to each field: it is masked, dropped or left clear, and for which reason. */
import type { OrgSchema } from '../plan/namespaces.ts';
import type { ObjectSet, Plan } from '../plan/plan.ts';
import {
  fieldOf,
  lookupOf,
  NAME_PARTS,
  sameName,
  type FieldDescribe,
  type ObjectDescribe,
} from '../schema/describe.ts';
import { idFieldsOf } from '../schema/textIds.ts';
import { isPersonName, qualifiedName } from '../transform/mask/masksByField.ts';
import { RAW_VALUE } from '../transform/mask/pattern.ts';
import type { FieldMask } from '../transform/mask/rules.ts';
import type { ExportTransform } from '../transform/rowTransform.ts';
import { holdsTypedText } from './personalFields.ts';

export type Treatment = 'masked' | 'clear' | 'dropped';

/** Each reason has a description under `reason.<reason>` in messages/privacy.md. */
const TREATMENTS = {
  mask: 'masked',
  /** A regex of the mask spares some values, or a part of a person's name is clear. */
  partialMask: 'masked',
  /** The field repeats a masked one, as `Case.ContactEmail` does. */
  copy: 'masked',
  /** A user's field, which import matches by its digest. */
  userDigest: 'masked',
  /** The title, description or content of a file, attachment or note. */
  placeholder: 'masked',
  /** The field is computed from a masked one, so its column is left empty. */
  computed: 'dropped',
  excluded: 'dropped',
  listed: 'clear',
  setupName: 'clear',
  /** The entry's `idFields`, or a package's rule, says that the text holds record ids. */
  recordIds: 'clear',
  notText: 'clear',
  /** Typed text that the plan says nothing about. A plan with a privacy block is refused for it. */
  unclassified: 'clear',
} as const satisfies Record<string, Treatment>;

export type Reason = keyof typeof TREATMENTS;

export type FieldTreatment = {
  object: ObjectDescribe;
  field: FieldDescribe;
  treatment: Treatment;
  reason: Reason;
  /** Whether typed text reaches the files as it is, in some rows or in all. */
  isScanned: boolean;
  /** The masks that reach the field. */
  masks: FieldMask[];
};

export type PrivacyContext = { plan: Plan; catalog: OrgSchema; transform: ExportTransform };

/** Import finds record types and queues by these names, which are the org's configuration. */
const SETUP_NAME = /^(RecordType|Group)\.(Name|DeveloperName|NamespacePrefix)$/;

export const isSetupName = (object: ObjectDescribe, field: FieldDescribe): boolean =>
  SETUP_NAME.test(qualifiedName({ object, field }));

/** Whether `privacy.clear` or `privacy.accept` names the field. */
export const isListed = (names: string[] | undefined, object: ObjectDescribe, field: FieldDescribe): boolean =>
  names?.some((name) => sameName(name, qualifiedName({ object, field }))) ?? false;

export function treated(
  object: ObjectDescribe,
  field: FieldDescribe,
  reason: Reason,
  masks: FieldMask[] = [],
): FieldTreatment {
  const treatment = TREATMENTS[reason];
  const isScanned = holdsTypedText(field) && (treatment === 'clear' || reason === 'partialMask');
  return { object, field, treatment, reason, isScanned, masks };
}

/**
 * The fields whose values a CSV column shows. `Account.Name` in a contact's file shows the account's field, and a
 * person's `Name` also shows its parts. Empty for a column that is no field, such as `What._type`.
 */
export async function treatmentsOf(
  context: PrivacyContext,
  set: ObjectSet,
  object: ObjectDescribe,
  column: string,
): Promise<FieldTreatment[]> {
  const ends = await fieldsAt(context.catalog, object, column);
  const treatments = ends.map(({ object: owner, field }) =>
    isPersonName(owner, field)
      ? treatmentsOfName(context, set, owner, field)
      : treatmentOfField(context, set, owner, field),
  );
  return (await Promise.all(treatments)).flat();
}

/** The field that a path ends at, once for each object that its lookups may point at. */
export async function fieldsAt(
  catalog: OrgSchema,
  object: ObjectDescribe,
  path: string,
): Promise<Array<{ object: ObjectDescribe; field: FieldDescribe }>> {
  const dot = path.indexOf('.');
  if (dot < 0) {
    const field = fieldOf(object, path);
    return field ? [{ object, field }] : [];
  }
  const rest = path.slice(dot + 1);
  if (rest === '_type') return [];
  const ends = (lookupOf(object, path.slice(0, dot))?.referenceTo ?? []).map(async (name) => {
    const parent = await catalog.describe(name);
    return parent ? fieldsAt(catalog, parent, rest) : [];
  });
  return (await Promise.all(ends)).flat();
}

async function treatmentOfField(
  { plan, transform }: PrivacyContext,
  set: ObjectSet,
  object: ObjectDescribe,
  field: FieldDescribe,
): Promise<FieldTreatment> {
  const masker = (await transform.bind(set, object, [field.name])).maskers.get(field.name);
  if (masker?.empties) return treated(object, field, 'computed', masker.masks);
  const own = masker?.masks.find((mask) => mask.field === field);
  if (own?.pattern.type === 'builtIn') return treated(object, field, own.pattern.kind);
  // The `Name` of a business account has no parts, so only a mask of its own hides it.
  const needsOwnMask = isPersonName(object, field) && field.createable;
  const masks = masker?.masks.filter((mask) => hidesValues(mask) && (!needsOwnMask || mask.field === field)) ?? [];
  if (masks.some((mask) => sparesValues(plan, mask))) return treated(object, field, 'partialMask', masks);
  if (masks.length > 0)
    return treated(object, field, masks.some((mask) => mask.field === field) ? 'mask' : 'copy', masks);
  if (isListed(plan.privacy?.clear, object, field)) return treated(object, field, 'listed');
  if (!holdsTypedText(field)) return treated(object, field, 'notText');
  if (holdsRecordIds(set, object, field)) return treated(object, field, 'recordIds');
  return treated(object, field, isSetupName(object, field) ? 'setupName' : 'unclassified');
}

/**
 * False for `c_set_value('RAW_VALUE.invalid')`, which keeps the real value. Also false for the mask that `Account.Phone`
 * gets from `Contact.Phone`, which leaves the phones of business accounts as they are.
 */
function hidesValues({ pattern, personOnly }: FieldMask): boolean {
  const keepsRealValue = pattern.type === 'constant' && pattern.value?.includes(RAW_VALUE);
  return !keepsRealValue && !personOnly;
}

function holdsRecordIds({ entries }: ObjectSet, object: ObjectDescribe, field: FieldDescribe): boolean {
  const ofObject = entries.filter((entry) => sameName(entry.object, object.name));
  return ofObject.some((entry) => idFieldsOf(object, entry).some((idField) => idField.field === field));
}

/** A mask's own regex spares some values, and an `excludedRegex` that ends in `--row` spares a row from all its masks. */
function sparesValues({ sets }: Plan, { object, included, excluded }: FieldMask): boolean {
  if (included || excluded) return true;
  const entries = sets.flatMap((set) => set.entries).filter((entry) => sameName(entry.object, object.name));
  return entries.some(({ masks }) => masks.some(({ excludedRegex }) => excludedRegex?.trimEnd().endsWith('--row')));
}

/** A mask on `LastName` alone leaves the first name readable in `Name`, so each part needs a treatment of its own. */
async function treatmentsOfName(
  context: PrivacyContext,
  set: ObjectSet,
  object: ObjectDescribe,
  field: FieldDescribe,
): Promise<FieldTreatment[]> {
  const name = await treatmentOfField(context, set, object, field);
  if (name.reason === 'listed' || name.reason === 'userDigest') return [name];
  const partFields = NAME_PARTS.flatMap((part) => fieldOf(object, part) ?? []);
  const parts = await Promise.all(partFields.map((part) => treatmentOfField(context, set, object, part)));
  if (name.treatment === 'masked' && parts.some(({ isScanned }) => isScanned))
    return [treated(object, field, 'partialMask', name.masks), ...parts];
  const followsParts = name.treatment === 'clear' && !field.createable;
  if (followsParts && parts.every(({ reason }) => reason === 'listed'))
    return [treated(object, field, 'listed'), ...parts];
  return [name, ...parts];
}

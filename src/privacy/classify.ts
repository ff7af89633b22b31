/** Decides, for `init --mask`, whether a field is masked, dropped or left clear. Text that is in doubt is masked. */
import { bundle } from '../core/messages.ts';
import { fieldOf, type FieldDescribe, type ObjectDescribe } from '../schema/describe.ts';
import { ruleOf } from '../schema/rules.ts';
import { isEnteredByUsers } from '../schema/structure.ts';
import { idFieldsOf } from '../schema/textIds.ts';
import { isPersonName } from '../transform/mask/masksByField.ts';
import { describeKind, traitsOf, type PersonalKind } from './kinds.ts';
import { hasCodeField, patternFor } from './patterns.ts';
import { CATALOGUE_OBJECTS, holdsTypedText, PEOPLE, personalKindOf, wordsOf } from './personalFields.ts';
import type { SampleVerdict } from './sampledValues.ts';

const messages = bundle('privacy');

/** An item of `mockFields`, as `export.json` spells it. */
export type MockField = { name: string; pattern: string; unique?: true; includedRegex?: string; why: string };

/** `unchanged` is for a field that holds no typed text, so that the plan need not mention it. */
export type Decision = MockField | 'clear' | 'dropped' | 'unchanged';

/** A FieldDefinition's `ComplianceGroup` and `SecurityClassification`. */
export type OrgClassification = { complianceGroups: string[]; sensitivity?: string };

/** All that is known of an object's fields. Both maps go by the field's API name. */
export type Evidence = {
  object: ObjectDescribe;
  isReferenceData: boolean;
  /** The kinds that are harmless in other reference data, and not in this table, since customers point at it. */
  alsoMasked: PersonalKind[];
  samples: Map<string, SampleVerdict>;
  classifications: Map<string, OrgClassification>;
};

/** One field. `holds` is `reference` for reference data that is not a list of people. */
type Subject = {
  object: ObjectDescribe;
  field: FieldDescribe;
  holds: 'people' | 'reference' | 'customerData';
  alsoMasked: PersonalKind[];
  sample?: SampleVerdict;
  classification?: OrgClassification;
};

const PERSON_OBJECT =
  /\b(person|people|employee|staff|worker|agent|broker|rep|advis[eo]r|doctor|physician|nurse|patient|student|teacher|driver|technician|candidate|applicant|member|volunteer|donor|guest|customer|client|contact|manager|contractor|consultant)s?$/;
/** Only a person has these. A region's `Manager_Last_Name__c` does not make the region one. */
const PERSON_FIELD = /^(first ?name|last ?name|surname|ssn|dob|date of birth|birth ?date)$|^(social security|passport)/;

const REMARKS = /\b(notes?|comments?|remarks?)$/;
const CODE_NAME = /\b(code|sku|(external|erp|legacy) (id|key))$/;
const LABEL_NAME = /\b(status|stage|type|category|tier|level|segment|currency|locale|language|region|state|country)$/;
/** Every value that has one of the shapes matches this. */
const HAS_SHAPE = String.raw`@|(\d\D{0,2}){6}`;

export function classifyFields(evidence: Evidence): Map<FieldDescribe, Decision> {
  const { object, alsoMasked, samples, classifications } = evidence;
  const holds = whatItHolds(evidence);
  const decisions = object.fields.map((field): [FieldDescribe, Decision] => {
    // The org classifies an address or a person's name as a whole.
    const ofCompound = field.compoundFieldName ? classifications.get(field.compoundFieldName) : undefined;
    const classification = classifications.get(field.name) ?? ofCompound;
    return [field, decide({ object, field, holds, alsoMasked, sample: samples.get(field.name), classification })];
  });
  return new Map(decisions);
}

/** Whether values can change the decision. Those of a field that is masked anyway are not read. */
export function needsSample(object: ObjectDescribe, field: FieldDescribe, isReferenceData: boolean): boolean {
  if (!isEnteredByUsers(field)) return false;
  const kind = personalKindOf(object, field);
  if (!holdsTypedText(field)) return !kind && field.custom && /^(double|int|long|date)$/.test(field.type);
  if (isReferenceData) return !kind || traitsOf(kind).isHarmlessInReferenceData === true;
  return !kind && field.type === 'string';
}

function whatItHolds({ object, isReferenceData, samples }: Evidence): Subject['holds'] {
  if (isListOfPeople(object, samples.get('Name'))) return 'people';
  return isReferenceData ? 'reference' : 'customerData';
}

/** `names` is what a sample of the records' names shows. */
export function isListOfPeople(object: ObjectDescribe, names?: SampleVerdict): boolean {
  if (PEOPLE.includes(object.name)) return true;
  const hasPersonalField = object.fields.some(
    (field) => isEnteredByUsers(field) && PERSON_FIELD.test(wordsOf(field.name)),
  );
  const listsPeople = PERSON_OBJECT.test(wordsOf(object.name)) || names?.arePersonNames === true;
  return object.custom && (hasPersonalField || listsPeople);
}

function decide(subject: Subject): Decision {
  const { object, field, holds, sample, classification } = subject;
  const isExported = !ruleOf(object.name).neverExported?.includes(field.name);
  if (!isExported || field.autoNumber || /^(id|reference|address|location|base64)$/.test(field.type))
    return 'unchanged';
  if (idFieldsOf(object).some((idField) => idField.field === field)) return 'unchanged';
  const kind = kindThatCounts(subject);
  const marks = marksOf(classification);
  if (!isEnteredByUsers(field)) return decideComputed(subject, kind !== undefined || marks.length > 0);
  // A state's code follows the state: it is emptied if the state is masked.
  if (/(State|Country)Code$/.test(field.name) && !field.custom) return 'unchanged';
  if (kind) return mask(subject, kind, 'why.kind', describeKind(kind));
  if (marks.length > 0) return mask(subject, kindOfText(subject), 'why.org', marks.join(', '));
  if (holdsTypedText(field)) return holds === 'reference' ? decideReferenceText(subject) : decideCustomerText(subject);
  if (holds === 'reference' || field.externalId) return 'unchanged';
  if (sample?.areLongNumbers) return mask(subject, 'identifier', 'why.sample', describeKind('identifier'));
  if (sample?.areBirthDates) return mask(subject, 'birthDate', 'why.sample', describeKind('birthDate'));
  return 'unchanged';
}

function kindThatCounts({ object, field, holds, alsoMasked, sample }: Subject): PersonalKind | undefined {
  // A policy with a date of birth is about a person, but its name is a number such as `POL-1042`.
  if (object.custom && field.nameField && holds === 'people' && !sample?.areCodes) return 'fullName';
  const kind = personalKindOf(object, field);
  if (!kind || holds !== 'reference' || REMARKS.test(wordsOf(field.name))) return kind;
  return traitsOf(kind).isHarmlessInReferenceData && !alsoMasked.includes(kind) ? undefined : kind;
}

/** Any compliance group counts, and any sensitivity but these two, since an org can add levels of its own. */
function marksOf(classification: OrgClassification | undefined): string[] {
  const { complianceGroups = [], sensitivity = 'Public' } = classification ?? {};
  return /^(Public|Internal)$/i.test(sensitivity) ? complianceGroups : [...complianceGroups, sensitivity];
}

/** No import writes such a field, so nothing is lost without it, and a formula can repeat anything. */
function decideComputed({ object, field }: Subject, isPersonal: boolean): Decision {
  // Export builds a person's name from the masked parts.
  if (isPersonName(object, field)) return 'unchanged';
  return holdsTypedText(field) || (isPersonal && field.calculated) ? 'dropped' : 'unchanged';
}

function decideReferenceText(subject: Subject): Decision {
  const { object, field, alsoMasked, sample } = subject;
  // A product's code may happen to look like a phone number, and "Amber Ale" like a person. The scan still reads them.
  const identifiesProduct = field.nameField || /^(ProductCode|StockKeepingUnit)$/.test(field.name);
  if (CATALOGUE_OBJECTS.has(object.name) && identifiesProduct) return 'clear';
  if (sample?.arePersonNames) return mask(subject, 'fullName', 'why.sample', describeKind('fullName'));
  if (field.type === 'textarea' && alsoMasked.includes('freeText')) return mask(subject, 'freeText', 'why.freeText');
  if (!sample?.shape) return 'clear';
  const masked = mask(subject, kindOfText(subject), 'why.sample', describeKind(sample.shape.name));
  // One rule of many that names an email address must not make all the other rules unreadable.
  return sample.shape.share < 1 / 3 && !field.unique ? { ...masked, includedRegex: HAS_SHAPE } : masked;
}

function decideCustomerText(subject: Subject): Decision {
  const { object, field, sample } = subject;
  if (hasCodeField(object, field)) return 'clear';
  const kind = kindOfText(subject);
  if (sample?.shape) return mask(subject, kind, 'why.sample', describeKind(sample.shape.name));
  if (sample && !field.nameField && isCode(subject, sample)) return 'clear';
  if (kind === 'fullName') return mask(subject, kind, 'why.sample', describeKind(kind));
  return mask(subject, kind, kind === 'freeText' ? 'why.freeText' : 'why.doubt');
}

/** A customer's field stays clear only if both what it is called and what it holds say that it is a code. */
function isCode({ object, field, classification }: Subject, sample: SampleVerdict): boolean {
  const words = wordsOf(field.name);
  if (sample.areRecordIds) return true;
  if (field.externalId || field.unique) return sample.areCodes;
  if (!field.custom && /(State|Country)$/.test(field.name)) return sample.isEmpty || sample.areLabels;
  if (sample.isEmpty) return /\bid$/.test(words) && (field.length === 15 || field.length === 18);
  if (sample.arePersonNames || sample.areLongNumbers) return false;
  if (classification?.sensitivity === 'Public') return true;
  if (CODE_NAME.test(words) || field === fieldOf(object, 'AccountNumber')) return sample.areCodes;
  return LABEL_NAME.test(words) && sample.areLabels;
}

/** What text is masked as, when neither its type nor its name tells. */
function kindOfText({ field, sample }: Subject): PersonalKind | undefined {
  if (!holdsTypedText(field)) return undefined;
  if (sample?.shape) return sample.shape.fillsValues ? sample.shape.name : 'freeText';
  if (sample?.arePersonNames) return 'fullName';
  return field.type === 'textarea' || field.type === 'combobox' || sample?.arePhrases ? 'freeText' : undefined;
}

function mask(
  { object, field, holds }: Subject,
  kind: PersonalKind | undefined,
  why: string,
  detail?: string,
): MockField {
  // Made-up names repeat by chance, and the target's duplicate rules compare these. An org with person
  // accounts calls `Account.FirstName` a name field too, but it must stay equal to the contact's.
  const isCompared =
    holds === 'people' && (field.name === 'LastName' || (field.nameField && field.name !== 'FirstName'));
  return {
    name: field.name,
    pattern: patternFor(object, field, kind),
    ...(isCompared && kind && { unique: true }),
    why: messages.getMessage(why, detail ? [detail] : []),
  };
}

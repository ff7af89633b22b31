/** Tells from a field's type, name and label what personal data it holds. No value is looked at here. */
import { isNumeric } from '../core/numbers.ts';
import type { FieldDescribe, ObjectDescribe } from '../schema/describe.ts';
import type { PersonalKind } from './kinds.ts';

/** The standard objects that hold people. An account can be a person too. */
export const PEOPLE = ['Account', 'Contact', 'Individual', 'Lead'];

/** These say what a company sells and how, so they are reference data also in a plan that starts from them. */
export const CATALOGUE_OBJECTS = new Set([
  'Product2',
  'Pricebook2',
  'PricebookEntry',
  'Campaign',
  'CampaignMemberStatus',
]);

type NameRule = [PersonalKind, RegExp];

/** Every other type can hold typed text, also one that Salesforce adds later. */
const TYPES_WITHOUT_TEXT = /^(id|reference|boolean|(multi)?picklist|date|datetime|time|address|location|base64)$/;

export const holdsTypedText = ({ type, autoNumber }: FieldDescribe): boolean =>
  !autoNumber && !isNumeric(type) && !TYPES_WITHOUT_TEXT.test(type);

/** The last words say what a field holds: `Billing_Email_2__c` is an email, and `Email_Template__c` is not. */
const endingIn = (words: string): RegExp =>
  new RegExp(`\\b(${words})( ?(number|num|no|nr|id|line|last|four|digits|text|\\d+))*$`);

const IDENTIFIERS: NameRule[] = [
  ['passport', endingIn('passport')],
  ['nationalId', endingIn('ssn|sin|nino|i?tin|bsn|cpf|dni|nif|nir|ahv|aadhaar|nhs|medicare|personnummer')],
  ['nationalId', endingIn('social ?(security|insurance)|national ?(id\\w*|insurance)|(tax|government) ?(id|number)')],
  ['nationalId', endingIn('tax ?payer|tax file|fiscal code|driv\\w+( s)? ?licen[cs]e|id(entity)? card')],
  ['iban', endingIn('iban')],
  ['bankAccount', endingIn('bank ?(account|acct|number|no)|routing (number|no)|sort code|bsb|aba')],
  ['card', endingIn('(credit|debit|payment) ?card|(card|cc) ?(number|num|no)|pan')],
  ['secret', endingIn('pass(word|code|phrase)|secret|token|pin|cv[vc]|(api|private|secret) ?key')],
  ['secret', endingIn('(access|door|gate|alarm|security) code')],
  ['phone', endingIn('\\w*phone|mobile|cell|fax|tel|telefon|whats ?app')],
];

/** The special categories of data protection law. `Account_Health__c` is none of them. */
const SENSITIVE: NameRule = [
  'sensitive',
  /\b(diagnos|medical (cond|hist)|health cond|medication|allerg|blood|disabilit|religio|ethnic|race$|sexual|criminal)/,
];
export const soundsSensitive = (words: string): boolean => SENSITIVE[1].test(words);

const BIRTH_DATE: NameRule = ['birthDate', /birth|\b(dob|bday|born|death)\b|geburt|naissance|nacimiento|nascita/];
const COORDINATES: NameRule[] = [
  ['latitude', /latitude$|\blat$/],
  ['longitude', /longitude$|\b(lng|lon)$/],
];

const PERSON_ROLES =
  'assistant|contact|customer|person|employee|manager|owner|holder|spouse|guardian|beneficiary|patient';

/** The first rule that matches counts. */
const TEXT_RULES: NameRule[] = [
  ['email', endingIn('\\w*e ?mail( ?address)?|(from|to|cc|bcc|relation) address')],
  ['ipAddress', endingIn('ip( ?address)?')],
  ...IDENTIFIERS,
  ['firstName', endingIn('(first|middle|given|nick|preferred) ?name|vorname')],
  ['lastName', endingIn('(last|family|maiden|sur|birth) ?name|nachname')],
  ['fullName', endingIn(`(full|supplied|from|${PERSON_ROLES}) ?name|next of kin|emergency contact|signed by`)],
  ['username', endingIn('user ?name|login')],
  ['company', /^(supplied )?(company|employer)( ?name)?$/],
  ['jobTitle', endingIn('job ?title')],
  ['street', endingIn('street|address')],
  ['city', endingIn('city|town|birth ?place|place of birth')],
  ['postalCode', endingIn('post(al)? ?code|zip( ?code)?')],
  ...COORDINATES,
  BIRTH_DATE,
  SENSITIVE,
  ['freeText', endingIn('subject|description|notes?|comments?|remarks?|body|summary|message|next step')],
];

const NUMBER_RULES: NameRule[] = [
  ...IDENTIFIERS,
  ['bankAccount', endingIn('(account|acct) (number|num|no)')],
  ['postalCode', endingIn('post(al)? ?code|zip( ?code)?')],
  ...COORDINATES,
  ['birthYear', /birth ?year|year of birth/],
  ['birthDay', /birth ?(month|day)|(month|day) of birth/],
  ['age', /^((current|customer|patient|person) )?age$/],
  ['income', endingIn('salary|income|wages?|net worth')],
];

/** Standard fields whose names do not tell. */
const STANDARD_FIELDS: Record<string, PersonalKind> = {
  'Account.Name': 'company',
  'Account.PersonTitle': 'jobTitle',
  'Account.Suffix': 'nameSuffix',
  'Contact.Name': 'fullName',
  'Contact.Suffix': 'nameSuffix',
  'Contact.Title': 'jobTitle',
  'Individual.Name': 'fullName',
  'Lead.Name': 'fullName',
  'Lead.Suffix': 'nameSuffix',
  'Lead.Title': 'jobTitle',
  'Opportunity.Name': 'freeText',
  'Quote.Name': 'freeText',
  'User.FederationIdentifier': 'username',
  'User.Name': 'fullName',
};

/** `ns__SSNLast4__c` gives `ssn last 4`, and `Site__Latitude__s` gives `latitude`. */
export const wordsOf = (name: string): string =>
  name
    .replace(/__(c|pc|s)$/, '')
    .replace(/^\w+?__/, '')
    .replace(/(?<=[a-z])(?=[A-Z\d])|(?<=[A-Z])(?=[A-Z][a-z]|\d)/g, ' ')
    .replace(/[^\p{L}\d]+/gu, ' ')
    .trim()
    .toLowerCase();

function rulesFor(field: FieldDescribe): NameRule[] {
  if (holdsTypedText(field)) return TEXT_RULES;
  if (isNumeric(field.type)) return field.type === 'percent' ? [] : NUMBER_RULES;
  if (field.type === 'date' || field.type === 'datetime') return [BIRTH_DATE];
  return field.type === 'boolean' || field.type.endsWith('picklist') ? [SENSITIVE] : [];
}

/** Undefined if nothing gives the field away, which does not mean that it is harmless. */
export function personalKindOf(object: ObjectDescribe, field: FieldDescribe): PersonalKind | undefined {
  if (field.type === 'email' || field.type === 'phone') return field.type;
  const standard = STANDARD_FIELDS[`${object.name}.${field.name}`];
  if (standard) return standard;
  // A custom field keeps its API name when its label changes, so `Field1__c` may be labelled "Passport number".
  for (const words of [field.name, ...(field.custom ? [field.label] : [])].map(wordsOf)) {
    const rule = rulesFor(field).find(([, regex]) => regex.test(words));
    if (rule) return rule[0];
  }
  return field.type === 'encryptedstring' ? 'secret' : undefined;
}

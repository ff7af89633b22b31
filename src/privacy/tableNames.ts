/** Tells from the name of a table, or of a lookup to it, whether its records are a customer's own or a list for all. */
import { soundsSensitive, wordsOf } from './personalFields.ts';

const PLACES = 'office|branch|store|shop|warehouse|depot|plant|factory|campus|cent(er|re)|venue|airport';
const AREAS = 'country|state|province|county|city|region|zone|territory|district|area|market|zip|postcode';
const ORGANIZATIONS =
  'department|division|team|business unit|entity|subsidiary|supplier|vendor|manufacturer|carrier|bank|school|university|hospital|clinic';
const CLASSES =
  'category|type|class|status|stage|tier|level|segment|industry|sector|reason|source|channel|role|skill|tag|topic|code|language|currency';
const OFFERS = 'product|product family|brand|model|catalog(ue)?|program(me)?|course|option|feature|dimension';
const RULES =
  'price|price (book|list)|cost|rate|discount|tax|terms?|rule|schedule|template|settings?|config(uration)?|sla';

/** The last words count: `Address_Type__c` is a list of types. */
const LOOKUP_TABLE = new RegExp(
  `\\b(${[PLACES, AREAS, ORGANIZATIONS, CLASSES, OFFERS, RULES].join('|')}|(${PLACES}) (address|location|site))(e?s)?$`,
);
const PERSONAL_TABLE =
  /\b(address|household|home|residence|dwelling|premise|prescription|(care|treatment) plan|(medical|health|patient) (record|profile|file)|bank (account|detail))(e?s)?$/;

const singularWordsOf = (name: string): string => wordsOf(name).replace(/ies$/, 'y');

export const namesLookupTable = (name: string): boolean => LOOKUP_TABLE.test(singularWordsOf(name));

/** `Address__c` does, and `Office_Address__c` does not. */
export const namesPersonalTable = (name: string): boolean =>
  PERSONAL_TABLE.test(singularWordsOf(name)) && !namesLookupTable(name);

/** Such as `Diagnosis_Code__c` or `Religion__c`. The list is nobody's, but a person's link to it tells of that person. */
export const namesSensitiveTable = (name: string): boolean => soundsSensitive(wordsOf(name));

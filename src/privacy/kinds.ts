/** The kinds of personal data, each with how it is masked and searched for. */
import { bundle } from '../core/messages.ts';
import type { TermKind } from './scan/terms.ts';

const messages = bundle('privacy');

type Traits = {
  /** The mask of a text field. Without one the value keeps its shape: letters for letters, and digits for digits. */
  pattern?: string;
  /** In a shorter field, such as `Card_Last_4__c`, the value keeps its shape too. */
  lengthNeeded?: number;
  /** The bounds of the masked values in a number field. */
  range?: [number, number];
  /** Set if the scan searches the clear text for the real values. */
  searchedAs?: TermKind;
  /** There it describes a place, a product or a rule: a tax rule's city, or an email template's subject. */
  isHarmlessInReferenceData?: true;
  /** A parent with such a field holds a customer's own data, unless its name or its use shows it to be a lookup table. */
  marksPersonalTable?: true;
};

/** Each kind has a description under `kind.<kind>` in messages/privacy.md. */
const KINDS = {
  firstName: { pattern: 'first_name', searchedAs: 'firstName' },
  lastName: { pattern: 'last_name', searchedAs: 'lastName' },
  fullName: { pattern: 'name', searchedAs: 'fullName' },
  nameSuffix: { pattern: 'name_suffix' },
  username: { pattern: 'username', searchedAs: 'identifier' },
  jobTitle: { pattern: 'job_title', isHarmlessInReferenceData: true },
  company: { pattern: 'company_name', searchedAs: 'company', isHarmlessInReferenceData: true },
  email: { pattern: 'email', lengthNeeded: 31, searchedAs: 'identifier' },
  phone: { pattern: 'phone', lengthNeeded: 14, range: [5_550_000_000, 5_559_999_999], searchedAs: 'identifier' },
  street: { pattern: 'street', searchedAs: 'identifier', isHarmlessInReferenceData: true, marksPersonalTable: true },
  city: { pattern: 'city', isHarmlessInReferenceData: true },
  postalCode: { pattern: 'zip', isHarmlessInReferenceData: true, marksPersonalTable: true },
  latitude: { pattern: 'latitude', isHarmlessInReferenceData: true, marksPersonalTable: true },
  longitude: { pattern: 'longitude', isHarmlessInReferenceData: true, marksPersonalTable: true },
  ipAddress: { pattern: 'ip', searchedAs: 'identifier' },
  birthDate: { pattern: 'date', lengthNeeded: 10, marksPersonalTable: true },
  birthYear: { range: [1940, 2005], marksPersonalTable: true },
  birthDay: { range: [1, 12] },
  age: { range: [18, 90], isHarmlessInReferenceData: true, marksPersonalTable: true },
  income: { range: [20_000, 150_000], isHarmlessInReferenceData: true, marksPersonalTable: true },
  nationalId: { pattern: 'national_id', searchedAs: 'identifier', marksPersonalTable: true },
  passport: { pattern: 'passport', searchedAs: 'identifier', marksPersonalTable: true },
  iban: { pattern: 'iban', lengthNeeded: 15, searchedAs: 'identifier', marksPersonalTable: true },
  bankAccount: { pattern: 'bank_account', searchedAs: 'identifier', marksPersonalTable: true },
  card: { pattern: 'card_number', lengthNeeded: 13, searchedAs: 'identifier', marksPersonalTable: true },
  identifier: {},
  secret: { searchedAs: 'identifier' },
  sensitive: { pattern: 'free_text', isHarmlessInReferenceData: true, marksPersonalTable: true },
  freeText: { pattern: 'free_text', isHarmlessInReferenceData: true },
} satisfies Record<string, Traits>;

export type PersonalKind = keyof typeof KINDS;

export const traitsOf = (kind?: PersonalKind): Traits => (kind ? KINDS[kind] : {});

export const describeKind = (kind: PersonalKind): string => messages.getMessage(`kind.${kind}`);

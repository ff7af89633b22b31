export type FieldDeclaration = {
  type?: string;
  label?: string;
  required?: boolean;
  createable?: boolean;
  updateable?: boolean;
  filterable?: boolean;
  unique?: boolean;
  externalId?: boolean;
  idLookup?: boolean;
  caseSensitive?: boolean;
  length?: number;
  precision?: number;
  scale?: number;
  values?: string[];
  /** Labels that differ from their values. */
  labels?: Record<string, string>;
  restricted?: boolean;
  /** True, or a format such as `B-{0000}`. */
  autoNumber?: boolean | string;
  /** A value, or a function of the row and the org's data. */
  default?: unknown;
  /** Worked out on every save. Shown as a formula in the describe, with `formulaText`. */
  formula?: (row) => unknown;
  formulaText?: string;
  /** Worked out on every save, though the describe shows a plain read-only field. */
  derive?: (row) => unknown;
  /** Hidden from the API's user; direct access still reads and writes it. */
  hidden?: boolean;
  to?: string | string[];
  /** An external object. The field is described as a lookup to it, and holds that system's key as text. */
  externalLookup?: string;
  /** A text field that SOQL can follow like a lookup, as it can an object's durable id. */
  textLookup?: boolean;
  /** Made by `rollUp` in automation/rollUps.ts. */
  rollUp?: { child: string; lookup: string; sum?: string };
  /** Objects that a lookup to ANY leaves out. */
  except?: string[];
  relationshipName?: string | null;
  childRelationship?: string | null;
  /** A required custom lookup that cascades is master-detail. */
  cascade?: boolean;
  restrict?: boolean;
  /** Described as both cascading and restricting, and in fact cascading. */
  cascadeWins?: boolean;
  /** The compound field that this one is a part of. */
  compound?: string;
  recorded?: object;
};

export type RecordTypeDeclaration = {
  developerName: string;
  name?: string;
  namespace?: string;
  active?: boolean;
  available?: boolean;
  default?: boolean;
  person?: boolean;
};

export type ObjectDeclaration = {
  fields?: Record<string, FieldDeclaration | string | null>;
  recordTypes?: Array<string | RecordTypeDeclaration>;
  label?: string;
  keyPrefix?: string;
  createable?: boolean;
  updateable?: boolean;
  deletable?: boolean;
  queryable?: boolean;
  customSetting?: boolean;
  /** Made by `hierarchySetting` in automation/bypasses.ts. */
  hierarchy?: boolean;
  /** A query whose rows need a second page is refused. */
  onePage?: boolean;
  emptyUnlessFilteredBy?: RegExp;
  /** Bytes of data storage for each row. */
  storage?: number;
  /** Setup objects cannot share a transaction with data. */
  setup?: boolean;
  /** Tasks, notes and files can be attached to its rows. */
  activities?: boolean;
  /** Refused by the Bulk APIs. */
  noBulk?: boolean;
  /** For Order and Contract: the category of each Status value, where its name does not tell. */
  statusCodes?: Record<string, string>;
  associate?: [type: string, parent: string];
  recorded?: object;
};

/** Null removes a standard object. */
export type SchemaDeclaration = Record<string, ObjectDeclaration | null>;

export const required = { required: true };
export const readOnly = { createable: false, updateable: false };
export const createOnly = { updateable: false };
export const cascade = { cascade: true };
export const restrict = { restrict: true };

export const typed = (type: string, ...traits: FieldDeclaration[]) => Object.assign({ type }, ...traits);
export const text = (length: number, ...traits) => typed('string', { length }, ...traits);
export const longText = (length = 32_000, ...traits) => typed('textarea', { length }, ...traits);
export const picklist = (values: string, ...traits) => typed('picklist', { values: values.split('|') }, ...traits);
export const strictPicklist = (values: string, ...traits) => picklist(values, { restricted: true }, ...traits);
export const lookup = (to: string | string[], childRelationship: string | null = null, ...traits) =>
  typed('reference', { to, childRelationship }, ...traits);
export const derived = (type: string, derive: (row) => unknown, ...traits) =>
  typed(type, readOnly, { derive }, ...traits);

/** Stands for every object that takes activities, in a polymorphic lookup. */
export const ANY = '*';

const runningUser = { required: true, default: (_row, data) => data.userId };
export const userOwner = { OwnerId: lookup('User', null, runningUser) };
export const queueOwner = { OwnerId: lookup(['Group', 'User'], null, runningUser) };

export function address(prefix: string) {
  const part = { compound: `${prefix}Address` };
  return {
    [`${prefix}Street`]: longText(255, part),
    [`${prefix}City`]: text(40, part),
    [`${prefix}State`]: text(80, part),
    [`${prefix}PostalCode`]: text(20, part),
    [`${prefix}Country`]: text(80, part),
    [`${prefix}Latitude`]: typed('double', { precision: 18, scale: 15 }, part),
    [`${prefix}Longitude`]: typed('double', { precision: 18, scale: 15 }, part),
    [`${prefix}Address`]: typed('address', readOnly),
  };
}

export const fullName = (row) => [row.FirstName, row.LastName].filter(Boolean).join(' ');

export const personName = {
  LastName: text(80, required, { compound: 'Name' }),
  FirstName: text(40, { compound: 'Name' }),
  Salutation: picklist('Mr.|Ms.|Mrs.|Dr.|Prof.', { compound: 'Name' }),
  Name: derived('string', fullName, required, { length: 121 }),
};

const now = { required: true, ...readOnly, default: (_row, data) => data.now() };

export const systemFields = {
  IsDeleted: typed('boolean', readOnly),
  CreatedDate: typed('datetime', now),
  CreatedById: lookup('User', null, runningUser, readOnly),
  LastModifiedDate: typed('datetime', now),
  LastModifiedById: lookup('User', null, runningUser, readOnly),
  SystemModstamp: typed('datetime', now),
};

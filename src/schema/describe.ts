/** The parts of Salesforce's describes that the product reads. */
export type ObjectDescribe = ObjectSummary & {
  fields: FieldDescribe[];
  childRelationships: ChildRelationship[];
  recordTypeInfos: Array<{ recordTypeId: string; available: boolean; master: boolean }>;
};

export type ObjectSummary = {
  name: string;
  label: string;
  keyPrefix: string | null;
  custom: boolean;
  queryable: boolean;
  createable: boolean;
  updateable: boolean;
  deletable: boolean;
  layoutable?: boolean;
  triggerable?: boolean;
};

export type FieldDescribe = {
  name: string;
  label: string;
  type: string;
  length: number;
  precision: number;
  scale: number;
  custom: boolean;
  nillable: boolean;
  createable: boolean;
  updateable: boolean;
  filterable: boolean;
  defaultedOnCreate: boolean;
  defaultValue: unknown;
  defaultValueFormula: string | null;
  calculated: boolean;
  calculatedFormula: string | null;
  autoNumber: boolean;
  nameField: boolean;
  unique: boolean;
  externalId: boolean;
  caseSensitive: boolean;
  cascadeDelete: boolean;
  restrictedDelete?: boolean;
  compoundFieldName: string | null;
  referenceTo: string[];
  relationshipName: string | null;
  /** A number for a master-detail field. */
  relationshipOrder?: number | null;
  /** For classic encrypted text, the character that hides it: `asterisk` or `X`. */
  mask?: string | null;
  /** Never set by Salesforce: marks a text field that selection follows like a lookup. */
  isIdField?: true;
  restrictedPicklist: boolean;
  picklistValues: Array<{ value: string; label: string | null; active: boolean; defaultValue: boolean }>;
};

export type ChildRelationship = {
  childSObject: string;
  field: string;
  relationshipName: string | null;
  cascadeDelete: boolean;
  restrictedDelete: boolean;
};

/** Salesforce's names ignore letter case. */
export const sameName = (a: string, b: string): boolean => a.toLowerCase() === b.toLowerCase();

/** An object can have 800 fields, and some callers look one up for every value of every record. */
const fieldsByName = new WeakMap<FieldDescribe[], Map<string, FieldDescribe>>();

export function fieldOf({ fields }: ObjectDescribe, name: string): FieldDescribe | undefined {
  let byName = fieldsByName.get(fields);
  if (!byName) {
    byName = new Map(fields.map((field) => [field.name.toLowerCase(), field]));
    fieldsByName.set(fields, byName);
  }
  return byName.get(name.toLowerCase());
}

/** The lookup that a path's step goes through: `Account` in `Account.Name`. */
export const lookupOf = (object: ObjectDescribe, relationshipName: string): FieldDescribe | undefined =>
  object.fields.find((field) => field.relationshipName && sameName(field.relationshipName, relationshipName));

/** The field that a column starts at: `Name` for `Name`, and `AccountId` for `Account.Name`. */
export function fieldAt(object: ObjectDescribe, column: string): FieldDescribe | undefined {
  const dot = column.indexOf('.');
  return dot < 0 ? fieldOf(object, column) : lookupOf(object, column.slice(0, dot));
}

const TEXT_TYPES = new Set(['string', 'textarea', 'email', 'phone', 'url', 'combobox']);

/** Whether the field holds plain text, and so not encrypted text. A task's Subject is of the type `combobox`. */
export const holdsText = ({ type }: FieldDescribe): boolean => TEXT_TYPES.has(type);

export const namesOf = (things: Array<{ name: string }>): string[] => things.map(({ name }) => name);

/** The custom fields that can be written. */
export const customFieldsOf = ({ fields }: ObjectDescribe): FieldDescribe[] =>
  fields.filter(({ custom, createable }) => custom && createable);

/** The fields that a person's Name is made of, in order. */
export const NAME_PARTS = ['FirstName', 'MiddleName', 'LastName', 'Suffix'];

import { fieldOf, type FieldDescribe, type ObjectDescribe } from '../../schema/describe.ts';
import type { Catalog } from '../../org/catalog.ts';
import { knownPattern, type FieldMask } from './rules.ts';

/** Describes for code that cannot wait: what it misses is fetched, and then it runs again. */
export class Describes {
  readonly #catalog: Catalog;
  readonly #known = new Map<string, ObjectDescribe | undefined>();
  readonly #missed = new Set<string>();

  constructor(catalog: Catalog) {
    this.#catalog = catalog;
  }

  get(name: string): ObjectDescribe | undefined {
    if (!this.#known.has(name.toLowerCase())) this.#missed.add(name);
    return this.#known.get(name.toLowerCase());
  }

  async complete<T>(work: () => T): Promise<T> {
    for (;;) {
      const result = work();
      const missed = [...this.#missed];
      if (missed.length === 0) return result;
      await Promise.all(
        missed.map(async (name) => this.#known.set(name.toLowerCase(), await this.#catalog.describe(name))),
      );
      for (const name of missed) this.#missed.delete(name);
    }
  }
}

export const NAME_PARTS = ['FirstName', 'MiddleName', 'LastName', 'Suffix'];
const SHARED_NAMES = [...NAME_PARTS, 'Salutation'];
/** A person account shares these with its contact, while a business account has its own. */
const SHARED_IF_PERSON = ['Phone', 'Fax', 'Description'];

export const isPersonName = (object: ObjectDescribe, field: FieldDescribe): boolean =>
  field.name === 'Name' && fieldOf(object, 'LastName') !== undefined;

/** A mask on a person's `Name` would hide nothing while its parts stayed real. */
function partsOf(mask: FieldMask): FieldMask[] {
  if (!isPersonName(mask.object, mask.field)) return [];
  return ['FirstName', 'MiddleName', 'LastName'].flatMap((part) => {
    const field = fieldOf(mask.object, part);
    const pattern = knownPattern(part === 'LastName' ? 'last_name' : 'first_name');
    const { object, faker, origin } = mask;
    return field ? { object, field, pattern, faker, origin, series: `${object.name}.${part}`, fillsEmpty: false } : [];
  });
}

/** A person account and its contact are one record under two sets of names. */
function twinOf(mask: FieldMask, describes: Describes): FieldMask[] {
  const { name } = mask.field;
  const fromAccount = mask.object.name === 'Account';
  if (!(fromAccount || mask.object.name === 'Contact') || !fieldOf(mask.object, 'IsPersonAccount')) return [];
  const object = describes.get(fromAccount ? 'Contact' : 'Account');
  const renamed = fromAccount
    ? name.replace(/__pc$|^Person(?!.*__c$)/, (mark) => (mark === 'Person' ? '' : '__c'))
    : name.replace(/__c$|^(?!.*__c$)/, (mark) => (mark ? '__pc' : 'Person'));
  const shared = SHARED_NAMES.includes(name) || SHARED_IF_PERSON.includes(name);
  const field = object && (shared || renamed !== name) ? fieldOf(object, shared ? name : renamed) : undefined;
  if (!object || !field) return [];
  // The twin's row lacks the fields that a whole row's verdict rests on.
  const included = mask.included?.wholeRow ? undefined : mask.included;
  const excluded = mask.excluded && { ...mask.excluded, wholeRow: false };
  return [{ ...mask, object, field, included, excluded, personOnly: fromAccount || SHARED_IF_PERSON.includes(name) }];
}

/** The mask of each field, by `Object.Field`. */
export type MaskBook = Map<string, FieldMask>;

export const placeOf = ({ object, field }: Pick<FieldMask, 'object' | 'field'>): string =>
  `${object.name}.${field.name}`;

/** Of two masks for one field the first counts, and either beats one that is only implied. */
export function bookOf(asked: FieldMask[], describes: Describes): MaskBook {
  const withParts = [...asked, ...asked.flatMap(partsOf)];
  const book: MaskBook = new Map();
  for (const mask of [...withParts, ...withParts.flatMap((own) => twinOf(own, describes))]) {
    if (!book.has(placeOf(mask))) book.set(placeOf(mask), { ...mask });
  }
  return book;
}

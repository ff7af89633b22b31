/** Finds record ids within text, and the text fields that stand for a relationship. docs/ids-in-text.md has the rules. */
import { fullId } from '../core/ids.ts';
import { fieldOf, sameName, type FieldDescribe, type ObjectDescribe } from './describe.ts';
import { ruleOf } from './rules.ts';

/** The parts of a plan's entry that say how its text is treated. */
type TextIdChoice = { keepIds?: string[]; idFields?: Record<string, string> };

/** A text field that holds the id of a record of one of the `parents`. */
export type IdField = { field: FieldDescribe; parents: string[] };

/** The address of an image that someone pasted into rich text. Its ids name the image, so they are not translated. */
const IMAGE_ADDRESS = String.raw`/servlet/rtaImage\?[^"'\s>]*`;
/** An id is a word of its own. An escape may come right before it: `%2F001…` in a URL, or `\n001…` in JSON. */
const WORD_START = String.raw`(?:(?<![A-Za-z0-9%])|(?<=%[0-9A-Fa-f]{2}|\\[nrt]|\\u[0-9A-Fa-f]{4}))`;
const ID = '[0-9a-z][A-Za-z0-9]{14}(?:[A-Z0-5]{3})?(?![A-Za-z0-9])';
const IMAGE_OR_ID = new RegExp(`${IMAGE_ADDRESS}|${WORD_START}(${ID})`, 'g');
const IMAGE = new RegExp(IMAGE_ADDRESS, 'g');
/** Most text has no word this long. Spelt out, the pattern lets V8 skip ahead, and is five times quicker than `\w{15}`. */
const LONG_WORD = new RegExp(String.raw`\w`.repeat(15));

export const mayHoldIds = ({ type }: FieldDescribe): boolean =>
  type === 'string' || type === 'textarea' || type === 'url';

/** The words of the text that have the form of an id, as they are written: with 15 characters or with 18. */
export function idsInText(text: string): string[] {
  if (!LONG_WORD.test(text)) return [];
  return [...text.matchAll(IMAGE_OR_ID)].flatMap(([, word]) => (word && fullId(word) ? [word] : []));
}

/** `replacementFor` takes and gives 18-character ids. An id keeps its length, and stays if it has no replacement. */
export function replaceIds(text: string, replacementFor: (id: string) => string | undefined): string {
  return text.replace(IMAGE_OR_ID, (match, word?: string) => {
    const id = word && fullId(word);
    const replacement = id ? replacementFor(id) : undefined;
    return replacement?.slice(0, match.length) ?? match;
  });
}

export const countImages = (text: string): number => text.match(IMAGE)?.length ?? 0;

export const keepsIds = ({ keepIds }: TextIdChoice, field: FieldDescribe): boolean =>
  keepIds?.some((name) => sameName(name, field.name)) ?? false;

/** The object's text fields that the entry's `idFields`, or a package's rule, declares to hold ids. */
export function idFieldsOf(object: ObjectDescribe, entry: TextIdChoice = {}): IdField[] {
  const planned = Object.entries(entry.idFields ?? {}).map(([name, parent]): [string, string[]] => [name, [parent]]);
  const parentsByField = new Map<FieldDescribe, string[]>();
  for (const [name, parents] of [...Object.entries(ruleOf(object.name).idFields ?? {}), ...planned]) {
    const field = fieldOf(object, name);
    if (field && mayHoldIds(field) && !keepsIds(entry, field)) parentsByField.set(field, parents);
  }
  return [...parentsByField].map(([field, parents]) => ({ field, parents }));
}

/** The id field, described as a lookup, so that selection can follow it like one. */
export const asLookup = ({ field, parents }: IdField): FieldDescribe => ({
  ...field,
  referenceTo: parents,
  relationshipName: null,
  isIdField: true,
});

/** The object's fields, with each id field of a known package described as a lookup. */
export function fieldsWithIdLookups(object: ObjectDescribe): FieldDescribe[] {
  const lookups = new Map(idFieldsOf(object).map((idField) => [idField.field, asLookup(idField)]));
  return object.fields.map((field) => lookups.get(field) ?? field);
}

/** The parent that an id field's value names. Of several ids, as in `<feature>:<product>`, it is the first. */
export function parentIdIn(text: string | null | undefined): string | null {
  const [first] = text ? idsInText(text) : [];
  return first ? fullId(first)! : null;
}

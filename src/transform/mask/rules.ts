/** Turns an entry's `mockFields` into a mask for each field, checked against the org. */
import { hash } from 'node:crypto';
import type { SfError } from '@salesforce/core/sfError';
import type { Diagnostics } from '../../core/diagnostics.ts';
import { fieldOf, namesOf, sameName, type FieldDescribe, type ObjectDescribe } from '../../schema/describe.ts';
import { nearestNames } from '../../schema/nearest.ts';
import { codeFieldOf } from '../../schema/rules.ts';
import { bundle } from '../../core/messages.ts';
import type { Entry, Mask, Plan } from '../../plan/plan.ts';
import { withTimeLimit } from '../timeLimit.ts';
import { fakerFor, type SeededFaker } from './generators.ts';
import { canFill, kindOf, parsePattern, PATTERN_NAMES, usesSecret, type Pattern } from './pattern.ts';

const messages = bundle('masks');

/** A regex of the plan. With `wholeRow` its result holds for all the row's masks. */
export type MaskCondition = { test: (value: string | null) => boolean; wholeRow: boolean };

/** One field's mask, checked against the org. */
export type FieldMask = {
  object: ObjectDescribe;
  field: FieldDescribe;
  pattern: Pattern;
  faker: SeededFaker;
  /** The plan's item that it comes from, with a hash of its settings: `contact.email:1a2b3c`. */
  fingerprint: string;
  /** Masks of one sequence count together. */
  sequence: string;
  included?: MaskCondition;
  excluded?: MaskCondition;
  fillsEmpty: boolean;
  /** Every row gets a different value, even where the real values are equal. */
  isUniquePerRow?: boolean;
  /** The plan's reason for the mask. */
  why?: string;
  /** The value may depend on the row's Id or name, and not on the real value alone. */
  readsRow?: boolean;
  /** Only for the rows of person accounts. */
  personOnly?: boolean;
  /** Different values must stay different. */
  isDistinct?: boolean;
  /** Rows are matched by it, so another run must give the same values. */
  isKey?: boolean;
};

/** An entry, and how it reads in the org at hand: the source on export, the target on import. */
export type DescribedEntry = { entry: Entry; inOrg: Entry; object: ObjectDescribe };

/** A masked field that the org lacks. */
export type UnknownField = { entry: Entry; name: string; error: SfError };

const ALL = 'all';
const EMPTY = '^*';
const BY_TYPE: Record<string, string> = {
  number: 'integer',
  percent: 'integer(0, 100)',
  date: 'date',
  time: 'time',
  phone: 'phone',
  url: 'url',
};

export const knownPattern = (name: string): Pattern => parsePattern(name) as Pattern;

const isMaskable = ({ type }: FieldDescribe): boolean =>
  !['id', 'reference', 'address', 'location', 'base64'].includes(type);

function conditionOf(expression: string | undefined, place: string): MaskCondition | undefined {
  const [, source = '', row] = /^\s*(.*?)\s*(--row)?\s*$/s.exec(expression ?? '') ?? [];
  if (!source) return undefined;
  const wholeRow = Boolean(row);
  if (source === '*' || source === EMPTY) return { test: (value) => (value === null) === (source === EMPTY), wholeRow };
  const regex = new RegExp(source, 'i');
  // A time limit costs about 0.1 ms, so it is skipped where a match cannot take long: a short value, and a regex with
  // few repeats, none of them on a group.
  const isSimple = !/\)[*+{]/.test(source) && source.split(/[*+?{]/).length <= 4;
  const test = (value: string | null): boolean => {
    if (value === null) return false;
    if (isSimple && value.length <= 255) return regex.test(value);
    return withTimeLimit(`${place}, mask condition ${source}`, () => regex.test(value));
  };
  return { test, wholeRow };
}

/** What `all` does to a field: its own pattern where that fits, else one for the field's type. Choices are kept. */
function patternForAll(pattern: Pattern, object: ObjectDescribe, field: FieldDescribe): Pattern | undefined {
  const isOwnData = (field.createable || field.updateable || field.nameField) && !field.autoNumber;
  const isChoice = /^boolean$|picklist$/.test(field.type) || fieldOf(object, codeFieldOf(field.name) ?? '');
  if (!isOwnData || !isMaskable(field) || isChoice) return undefined;
  // The org refuses a coordinate or a probability beyond its range.
  const [, axis] = /(Latitude|Longitude)(?:__s)?$/.exec(field.name) ?? [];
  if (axis && pattern.type !== 'constant') return knownPattern(axis.toLowerCase());
  const byType = BY_TYPE[field.type] ?? BY_TYPE[kindOf(field) ?? ''];
  // A phone or URL field would take any text, but should still look like one.
  const needsOwnShape = byType && usesSecret(pattern) && !kindOf(field);
  return canFill(pattern, field) && !needsOwnShape ? pattern : knownPattern(byType ?? 'words');
}

/** The masks that an entry asks for, named ones before `all`. Unknown fields are added to the list, and other mistakes go to the diagnostics. */
export function masksOf(
  { entry, inOrg, object }: DescribedEntry,
  { plan, diagnostics }: { plan: Plan; diagnostics: Diagnostics },
  unknownFields: UnknownField[],
): FieldMask[] {
  const masks: FieldMask[] = [];
  const refuse = (key: string, ...tokens: string[]): void =>
    diagnostics.error(messages.createError(key, [entry.place, ...tokens]));
  const find = (name: string): FieldDescribe | undefined => {
    const field = fieldOf(object, name);
    if (field) return field;
    const nearest = nearestNames(name, namesOf(object.fields));
    const error = messages.createError('error.maskUnknownField', [entry.place, name], [nearest.join(', ')]);
    unknownFields.push({ entry, name, error });
    return undefined;
  };
  const isAll = ({ name }: Mask): boolean => sameName(name, ALL);

  const items = inOrg.masks.map((mask, index) => ({
    mask,
    fingerprint: fingerprintOfMask(entry, entry.masks[index] ?? mask),
  }));
  for (const { mask, fingerprint } of items.sort((a, b) => Number(isAll(a.mask)) - Number(isAll(b.mask)))) {
    const named = isAll(mask) ? undefined : find(mask.name);
    const preferFormat = Boolean(plan.privacy ?? mask.unique ?? (named && kindOf(named)));
    const pattern = parsePattern(mask.pattern, { preferFormat });
    const faker = fakerFor(mask.locale);
    if (!pattern)
      refuse('error.maskUnknownPattern', mask.name, mask.pattern, nearestNames(mask.pattern, PATTERN_NAMES).join(', '));
    if (pattern && usesSecret(pattern) && pattern.ignoresArguments)
      diagnostics.info(messages.getMessage('note.maskArgumentsIgnored', [entry.place, mask.name, mask.pattern]));
    if (!faker) refuse('error.maskUnknownLocale', mask.name, mask.locale ?? '');
    let conditions: Pick<FieldMask, 'included' | 'excluded'> = {};
    try {
      conditions = {
        included: conditionOf(mask.includedRegex, entry.place),
        excluded: conditionOf(mask.excludedRegex, entry.place),
      };
    } catch (error) {
      refuse('error.maskBadRegex', mask.name, (error as Error).message);
    }
    if (!pattern || !faker) continue;
    if (mask.unique && (pattern.type === 'constant' || named?.type === 'boolean'))
      refuse('error.maskCannotBeUnique', mask.name, mask.pattern);

    const add = (field: FieldDescribe, fieldPattern: Pattern | undefined): void => {
      if (!fieldPattern || masks.some((other) => other.field === field)) return;
      masks.push({
        object,
        field,
        pattern: fieldPattern,
        faker,
        fingerprint,
        sequence: `${object.name}.${field.name} (${mask.pattern})`,
        ...conditions,
        fillsEmpty: conditions.included?.test(null) ?? false,
        isUniquePerRow: mask.unique,
        why: mask.why,
      });
    };
    if (isAll(mask)) {
      const excluded = mask.excludeNames.map((name) => fieldOf(object, name));
      for (const field of object.fields)
        if (!excluded.includes(field)) add(field, patternForAll(pattern, object, field));
    } else if (named && !isMaskable(named)) refuse('error.maskWrongField', named.name, named.type);
    else if (named && !canFill(pattern, named)) refuse('error.maskDoesNotFit', named.name, named.type, mask.pattern);
    else if (named && masks.some(({ field }) => field === named)) refuse('error.maskTwice', named.name);
    else if (named) add(named, pattern);
  }
  return masks;
}

/** `contact.email:1a2b3c`: the plan's item, and a hash of its settings. */
export function fingerprintOfMask(
  entry: Entry,
  { name, pattern, locale, includedRegex, excludedRegex, excludeNames, unique }: Mask,
): string {
  const excluded = excludeNames.map((field) => field.toLowerCase()).sort();
  const settings = JSON.stringify([
    pattern,
    locale,
    includedRegex,
    excludedRegex,
    excluded,
    ...(unique ? [unique] : []),
  ]);
  return `${entry.object}.${name}:${hash('sha256', settings).slice(0, 6)}`.toLowerCase();
}

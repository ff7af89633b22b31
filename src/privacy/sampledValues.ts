/** What a sample of a field's values shows. Only these verdicts leave this file, and never a value. */
import { fullId } from '../core/ids.ts';
import { shapesIn, type Shape } from './shapes.ts';

/** Each test but `shape` is false for a field with no values. */
export type SampleVerdict = {
  isEmpty: boolean;
  /** The commonest shape, and the share of the values that hold any. `fillsValues` if most hold nothing else. */
  shape?: { name: Shape; share: number; fillsValues: boolean };
  /** Most are a known first name and a last name. */
  arePersonNames: boolean;
  /** Most have several words. */
  arePhrases: boolean;
  /** All are codes such as `ERP-1042`. */
  areCodes: boolean;
  /** All are a few words with no digits, such as `Gold` or `New South Wales`. */
  areLabels: boolean;
  areRecordIds: boolean;
  /** Most are whole numbers of eight digits or more that are not round, as ids are and amounts seldom are. */
  areLongNumbers: boolean;
  /** Most are dates long enough ago for an adult's birth, as the other dates of an org's newest records seldom are. */
  areBirthDates: boolean;
};

/** What the values are compared with: first names in lower case, and the first three characters of the org's ids. */
export type Vocabulary = { firstNames: Set<string>; idPrefixes: Set<string> };

export async function loadFirstNames(): Promise<Set<string>> {
  const locales = await Promise.all([
    import('@faker-js/faker/locale/en'),
    import('@faker-js/faker/locale/de'),
    import('@faker-js/faker/locale/es'),
    import('@faker-js/faker/locale/fr'),
  ]);
  const names = locales.flatMap(({ faker }) => {
    const { generic = [], female = [], male = [] } = faker.rawDefinitions.person?.first_name ?? {};
    return [...generic, ...female, ...male];
  });
  return new Set(names.map((name) => name.toLowerCase()));
}

const PERSON_NAME = /^(\p{Lu}[\p{Ll}-]+)(?: \p{L}[\p{L}'.-]*){1,3}$/u;
const CODE = /^(?=.*\d)[\w./:#|-]+$|^[A-Z_-]+$/;
const LABEL = /^[\p{L}.'&()/_-]{1,25}(?: [\p{L}.'&()/_-]{1,25}){0,3}$/u;
const LONG_NUMBER = /^\d{8,}(?<!000)$/;
const DATE = /^\d{4}-\d\d-\d\d$/;
const ADULT_AGE = 18;
const WORD = /(?<![A-Za-z\d])(?:[A-Za-z][a-z]{3,}|[A-Z]{4,})(?![A-Za-z])/g;
/** Codes may share a few words, as in `ACCT-1` and `LEGACY-2`. */
const MOST_WORDS_IN_CODES = 3;

export function judgeSample(values: string[], { firstNames, idPrefixes }: Vocabulary): SampleVerdict {
  const all = (test: (value: string) => boolean): boolean => values.length > 0 && values.every(test);
  const most = (test: (value: string) => boolean): boolean =>
    values.length > 0 && values.filter(test).length * 2 >= values.length;
  const isPersonName = (value: string): boolean => {
    const firstWord = PERSON_NAME.exec(value)?.[1];
    return firstWord !== undefined && firstNames.has(firstWord.toLowerCase());
  };
  return {
    isEmpty: values.length === 0,
    shape: commonestShape(values),
    arePersonNames: most(isPersonName),
    arePhrases: most((value) => /\p{L}{2}\s+\p{L}/u.test(value)),
    areCodes: all((value) => CODE.test(value)) && !haveWordsOfTheirOwn(values),
    areLabels: all((value) => LABEL.test(value)),
    areRecordIds: all((value) => fullId(value) !== undefined && idPrefixes.has(value.slice(0, 3))),
    areLongNumbers: most((value) => LONG_NUMBER.test(value)),
    areBirthDates: most((value) => DATE.test(value) && parseInt(value, 10) <= new Date().getFullYear() - ADULT_AGE),
  };
}

/** `ames-1`, `birch-2`, `cole-3` and so on are built from names. */
function haveWordsOfTheirOwn(values: string[]): boolean {
  const words = new Set(values.flatMap((value) => value.match(WORD) ?? []));
  return words.size > Math.max(MOST_WORDS_IN_CODES, values.length / 4);
}

function commonestShape(values: string[]): SampleVerdict['shape'] {
  const found = values.flatMap((value) => {
    const [first] = shapesIn(value);
    return first ? [{ name: first.shape, isWholeValue: first.text === value.trim() }] : [];
  });
  const [commonest] = [...Map.groupBy(found, ({ name }) => name)].sort(([, a], [, b]) => b.length - a.length);
  if (!commonest) return undefined;
  const [name, matches] = commonest;
  const wholeValues = matches.filter(({ isWholeValue }) => isWholeValue).length;
  return { name, share: found.length / values.length, fillsValues: wholeValues * 2 >= values.length };
}

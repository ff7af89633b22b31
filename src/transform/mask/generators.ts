/** The patterns whose values come from faker, and follow from a seed alone. */
import { readdirSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename } from 'node:path';
import type { Faker, LocaleDefinition } from '@faker-js/faker';

/** What a generator makes, which decides the fields that it can fill. */
export type Kind = 'text' | 'email' | 'phone' | 'number' | 'date' | 'time' | 'boolean';
export type Generator = { kind: Kind; make: (faker: Faker, ...numbers: number[]) => string | number | boolean };

/** Reserved by RFC 2606: no mail or request can reach it. */
export const DEAD_DOMAIN = 'example.invalid';

const as =
  (kind: Kind) =>
  (make: Generator['make']): Generator => ({ kind, make });
const text = as('text');
const number = as('number');

const login = (faker: Faker): string => faker.internet.username().toLowerCase();
const domain = (faker: Faker): string => `${faker.internet.domainWord()}.${DEAD_DOMAIN}`;
// Fixed bounds, since faker's own follow the clock and a mask must not.
const moment = (faker: Faker, from = Date.UTC(1960, 0, 1), to = Date.UTC(2005, 11, 31)): Date =>
  faker.date.between({ from, to });

/** Most have the names that SFDMU's plans use, which are those of the `casual` library. */
export const GENERATORS: Record<string, Generator> = {
  name: text((f) => `${f.person.firstName()} ${f.person.lastName()}`),
  full_name: text((f) => `${f.person.firstName()} ${f.person.lastName()}`),
  first_name: text((f) => f.person.firstName()),
  last_name: text((f) => f.person.lastName()),
  name_prefix: text((f) => f.person.prefix()),
  name_suffix: text((f) => f.person.suffix()),
  username: text(login),
  password: text((f) => f.internet.password()),
  company_name: text((f) => f.company.name()),
  company_suffix: text((f) => f.helpers.arrayElement(['Inc', 'Ltd', 'LLC', 'Group'])),
  catch_phrase: text((f) => f.company.catchPhrase()),
  job_title: text((f) => f.person.jobTitle()),
  email: as('email')(login),
  // The login is for a row that has no masked name to follow.
  person_email: as('email')(login),
  // No line has the area code 555.
  phone: as('phone')((f) => `(555) ${f.string.numeric(3)}-${f.string.numeric(4)}`),

  country: text((f) => f.location.country()),
  country_code: text((f) => f.location.countryCode()),
  state: text((f) => f.location.state()),
  state_abbr: text((f) => f.location.state({ abbreviated: true })),
  city: text((f) => f.location.city()),
  zip: text((f) => f.location.zipCode()),
  street: text((f) => f.location.street()),
  building_number: text((f) => f.location.buildingNumber()),
  address: text((f) => `${f.location.streetAddress()}\n${f.location.city()} ${f.location.zipCode()}`),
  address1: text((f) => f.location.streetAddress()),
  address2: text((f) => f.location.secondaryAddress()),
  latitude: number((f) => f.location.latitude()),
  longitude: number((f) => f.location.longitude()),

  word: text((f) => f.lorem.word()),
  words: text((f, count = 7) => f.lorem.words(count)),
  letter: text((f) => f.string.alpha({ casing: 'lower' })),
  string: text((f) => f.lorem.words(7)),
  title: text((f) => f.lorem.sentence({ min: 2, max: 3 }).slice(0, -1)),
  sentence: text((f) => f.lorem.sentence()),
  sentences: text((f, count = 3) => f.lorem.sentences(count)),
  short_description: text((f) => f.lorem.sentence()),
  description: text((f) => f.lorem.sentences(3)),
  text: text((f) => f.lorem.paragraph()),

  domain: text(domain),
  url: text((f) => `https://${domain(f)}/`),
  ip: text((f) => f.internet.ipv4({ cidrBlock: '10.0.0.0/8' })),
  user_agent: text((f) => f.internet.userAgent()),
  uuid: text((f) => f.string.uuid()),
  card_type: text((f) => f.finance.creditCardIssuer()),
  card_number: text((f) => f.finance.creditCardNumber().replaceAll('-', '')),
  currency_code: text((f) => f.finance.currencyCode()),
  currency_name: text((f) => f.finance.currencyName()),
  language_code: text((f) => f.location.language().alpha2),
  timezone: text((f) => f.location.timeZone()),
  color_name: text((f) => f.color.human()),
  rgb_hex: text((f) => f.color.rgb()),

  integer: number((f, min = 0, max = min + 1000) => f.number.int({ min, max })),
  double: number((f, min = 0, max = min + 1000) => f.number.float({ min, max, fractionDigits: 2 })),
  random: number((f) => f.number.float({ fractionDigits: 6 })),
  boolean: as('boolean')((f) => f.datatype.boolean()),
  coin_flip: as('boolean')((f) => f.datatype.boolean()),

  date: as('date')((f, from, to) => moment(f, from, to).toISOString().slice(0, 10)),
  time: as('time')((f) => moment(f).toISOString().slice(11, 19)),
  unix_time: number((f) => f.number.int({ max: 1e9 })),
  year: number((f) => moment(f).getUTCFullYear()),
  month_number: number((f) => f.number.int({ min: 1, max: 12 })),
  month_name: text((f) => f.date.month()),
  day_of_month: number((f) => f.number.int({ min: 1, max: 28 })),
};

/** Gives a faker whose next draws follow from the seed alone. */
export type SeededFaker = (seed: Buffer) => Faker;

/** A locale marks what it has no word for, such as a state, with null. Without the mark, English fills in. */
const withoutGaps = (locale: LocaleDefinition): LocaleDefinition =>
  Object.fromEntries(
    Object.entries(locale).map(([topic, entries]) => [
      topic,
      Object.fromEntries(Object.entries(entries ?? {}).filter(([, entry]) => entry !== null)),
    ]),
  );

/** Faker is slow to load, so a locale is loaded only when it is needed. */
export const fakerOf = (locale: string): Faker =>
  (createRequire(import.meta.url)(`@faker-js/faker/locale/${locale}`) as { faker: Faker }).faker;

/** Undefined for a locale that faker lacks. `de_DE` falls back to `de`. Nothing is loaded until a value is made. */
export function fakerFor(locale = 'en'): SeededFaker | undefined {
  // The package's main entry loads all of its locales, which take some 30 MB.
  const files = readdirSync(new URL('.', import.meta.resolve('@faker-js/faker/locale/en')));
  const wanted = locale.replace('-', '_').toLowerCase();
  const file = [wanted, wanted.split('_')[0]]
    .map((name) => files.find((known) => known.toLowerCase() === `${name}.js`))
    .find(Boolean);
  if (!file) return undefined;
  let seeded: SeededFaker | undefined;
  return (seed) => (seeded ??= loadSeededFaker(basename(file, '.js')))(seed);
}

function loadSeededFaker(locale: string): SeededFaker {
  const [local, english] = [fakerOf(locale), fakerOf('en')];
  // Seeding faker's own Mersenne Twister for every cell would take most of an export's time, so this is sfc32,
  // a small generator whose state is four 32-bit numbers.
  let [a, b, c, d] = [0, 0, 0, 0];
  const next = (): number => {
    const sum = (a + b + d) | 0;
    a = b ^ (b >>> 9);
    b = (c + (c << 3)) | 0;
    c = (((c << 21) | (c >>> 11)) + sum) | 0;
    d = (d + 1) | 0;
    return (sum >>> 0) / 2 ** 32;
  };
  const faker = new (english.constructor as typeof Faker)({
    locale: [withoutGaps(local.rawDefinitions), english.rawDefinitions],
    randomizer: { next, seed: () => {} },
  });
  return (seed) => {
    a = seed.readInt32LE(0);
    b = seed.readInt32LE(4);
    c = seed.readInt32LE(8);
    d = seed.readInt32LE(12);
    return faker;
  };
}

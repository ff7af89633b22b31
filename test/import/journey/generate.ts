import { seededRandom, shuffle } from '../../org/random.ts';

const TEXTS = [
  ...['=1+1', "'=1+1", "'tis", '+x', '@home', '#N/A', "'#N/A", 'null', 'TRUE', '007', '1.23E+17', '[object Object]'],
  ...['a,b', 'a;b', 'say "hi"', '"', 'back\\slash', '100%_', 'CafÃ©', 'Zoë 🙂', 'two  spaces', 'tab\tinside', 'Total'],
];
const LINES = ['one\ntwo', 'one\r\ntwo', '"\n"', 'a\n\nb', 'Id,Name\n1,2'];

/** Each kind of field, with the values that are hardest to carry. */
const VALUES = {
  Text__c: [{ type: 'string', default: 'unset' }, TEXTS],
  Notes__c: [{ type: 'textarea' }, [...TEXTS, ...LINES, ...LINES]],
  Done__c: [{ type: 'boolean', default: true }, [true, false]],
  Count__c: [{ type: 'int' }, [0, -1, 999_999_999]],
  Serial__c: [{ type: 'double', precision: 18, scale: 0 }, ['123456789012345678', '123456789012345679', 0, 1000]],
  Price__c: [{ type: 'currency' }, [0, -0.01, 1234.5, '9999999999999999.99']],
  Share__c: [{ type: 'percent', precision: 18, scale: 8 }, [1.234, 0.00000001, 100, -1.5]],
  Day__c: [{ type: 'date' }, ['1700-01-01', '2024-02-29', '2025-01-02', '4000-12-31']],
  Moment__c: [{ type: 'datetime' }, ['1969-12-31T23:59:59Z', '2025-01-02T00:00:00Z', '2025-03-30T01:30:00Z']],
  Hour__c: [{ type: 'time' }, ['00:00:00.000Z', '23:59:59.999Z']],
  Mail__c: [{ type: 'email' }, ["o'neil+x@example.com", '-a@example.com']],
  Phone__c: [{ type: 'phone' }, ['+1 (555) 010-0000', '0049 30 1', '+x']],
  Stage__c: [{ type: 'picklist', values: ['New', '1', '-'], restricted: true, default: 'New' }, ['New', '1', '-']],
  Colours__c: [{ type: 'multipicklist', values: ['Blue', 'Red, dark'] }, ['Blue', 'Blue;Red, dark']],
};

export function dice(seed: number) {
  const below = seededRandom(seed * 7919);
  return {
    below,
    oneIn: (odds: number) => below(odds) === 0,
    pick: (items) => items[below(items.length)],
    shuffled: (items) => shuffle([...items], below),
  };
}

const times = (count: number, make) => Array.from({ length: count }, (_, index) => make(index));

/** Lookups may point anywhere, so there are self lookups, cycles and parallel ones. Only those to an earlier object are required. */
function randomObjects({ below, oneIn, pick }) {
  const names = times(1 + below(4), (index) => `O${index}__c`);
  const lookup = (index: number) => {
    const to = [...new Set(times(oneIn(4) ? 2 : 1, () => pick(names)))];
    const required = to.length === 1 && names.indexOf(to[0]) < index && oneIn(2);
    const cascade = required && oneIn(2);
    return { type: 'reference', to, required, cascade, restrict: required && !cascade };
  };
  return names.map((name, index) => {
    const lookups = Object.fromEntries(times(below(4), (n) => [`L${n}__c`, lookup(index)]));
    const plain = Object.keys(lookups).filter((field) => lookups[field].to.length === 1);
    const through = plain.map((field) => ['Part__c', `${field.replace(/c$/, 'r')}.${pick(['Name', 'Code__c'])}`]);
    const values = Object.keys(VALUES).filter(() => oneIn(4));
    const typed = values.filter((field) => field !== 'Notes__c').map((field) => [field, 'Part__c']);
    return {
      name,
      lookups,
      values,
      code: { unique: !oneIn(3), caseSensitive: oneIn(4) },
      key: pick([['Name'], ['Code__c'], ['Name', 'Part__c'], ...through, ...typed.slice(-1)]),
    };
  });
}

/** Every object is loaded by one set, parents mostly first. A second set may load it again, or list it to link by. */
function randomSets({ below, oneIn, pick, shuffled }, objects) {
  const count = oneIn(3) ? 1 : 2 + below(2);
  const homes = times(objects.length, () => below(count)).sort();
  const operation = () => pick(['Insert', 'Upsert', 'Upsert']);
  const sets = times(count, (set) => {
    const entries = objects.flatMap(({ name }, index) => {
      const entry = { object: name, all: oneIn(4), partial: oneIn(6) };
      if (homes[index] === set || oneIn(4)) return { ...entry, operation: operation(), clears: oneIn(8) };
      return oneIn(3) ? { ...entry, operation: 'Readonly' } : [];
    });
    return { entries: shuffled(entries), startAt: oneIn(4) ? pick(entries)?.object : undefined };
  });
  return sets.filter(({ entries }) => entries.length > 0);
}

/** A step's own seed makes its choices, so that it can be left out without changing the others. */
function randomSteps({ below, pick }) {
  const episodes = [
    ['import'],
    ['changeSource', 'export', 'import'],
    ['changeSource', 'export', 'import'],
    ['changeTarget'],
    ['changeTarget', 'import'],
    ['loseState', 'import'],
    ['reject', 'import', 'lift', 'import'],
    ['changeSource', 'export', 'reject', 'import', 'lift'],
    ['verify'],
    ['undo'],
    ['changeTarget', 'undo'],
  ];
  const first = pick([['import'], ['import'], ['reject', 'import', 'lift']]);
  const kinds = ['export', ...first, ...times(5, () => pick(episodes)).flat(), 'verify', 'undo'];
  return kinds.map((kind) => ({ kind, seed: below(1e5) }));
}

/** A journey as plain data: a schema, the seeds of its first rows, a plan and the steps to take. */
export function randomJourney(seed: number) {
  const roll = dice(seed);
  const { below, oneIn, pick } = roll;
  const objects = randomObjects(roll);
  return {
    objects,
    namesRepeat: oneIn(2),
    rows: objects.flatMap(({ name }) => times(1 + below(6), () => ({ object: name, seed: below(1e5) }))),
    wiped: pick([[], [], [], objects, objects.filter(() => oneIn(2))]).map(({ name }) => name),
    sets: randomSets(roll, objects),
    settings: {
      ...(oneIn(3) && { excludeIdsFromCSVFiles: true }),
      ...(oneIn(2) && { useSeparatedCSVFiles: true }),
      ...(oneIn(2) && { restApiBatchSize: 1 + below(3) }),
      ...(oneIn(4) && { alwaysUseBulkApi: true, bulkApiV1BatchSize: 2 + below(4) }),
    },
    steps: randomSteps(roll),
  };
}

/** `Tag__c` is in no key. It tells the test which source row a row is. */
export const fieldsOf = ({ values, lookups }) => [
  ...['Tag__c', 'Name', 'Code__c', 'Part__c'],
  ...values,
  ...Object.keys(lookups),
];

export const schemaOf = ({ objects }) =>
  Object.fromEntries(
    objects.map(({ name, values, lookups, code }) => {
      const fields = { Tag__c: 'string', Code__c: { externalId: true, ...code }, Part__c: 'string', ...lookups };
      for (const field of values) fields[field] = VALUES[field][0];
      return [name, { fields }];
    }),
  );

export function planOf({ objects, wiped, sets, settings }) {
  const entryOf = ({ object: name, operation, all, partial, clears }) => {
    const object = objects.find((other) => other.name === name);
    const query = `SELECT ${all ? 'all' : fieldsOf(object).join()} FROM ${name}`;
    return {
      query: partial ? `${query} WHERE Part__c != null` : query,
      operation,
      externalId: object.key.join(';'),
      ...(clears && { deleteOldData: true, deleteQuery: `SELECT Id FROM ${name}` }),
    };
  };
  const wipe = wiped.map((name) => ({ query: `SELECT Id FROM ${name}`, operation: 'DeleteHierarchy' }));
  const loads = sets.map(({ entries, startAt }) => ({
    objects: entries.map(entryOf),
    ...(startAt && { subset: { criteria: [{ object: startAt, limit: 2 }] } }),
  }));
  return { ...settings, objectSets: [...(wipe.length > 0 ? [{ objects: wipe }] : []), ...loads] };
}

/** A value for a row's field. `mark` makes a key unlike any other, except that names repeat if `namesRepeat`. */
export function randomValue({ oneIn, pick }, field: string, mark: string, namesRepeat: boolean) {
  const marked = () => pick([`${pick(TEXTS)} ${mark}`, `${mark}${pick(TEXTS)}`]);
  if (field === 'Name')
    return namesRepeat && !oneIn(3) ? pick(['Acme', 'ACME', '=Acme', 'Acme;East', 'Éclair', 'éclair']) : marked();
  if (field === 'Part__c') return namesRepeat ? pick(['East', 'West', marked(), null]) : oneIn(8) ? null : marked();
  if (field === 'Code__c') return oneIn(12) ? null : marked();
  return oneIn(4) ? null : pick(VALUES[field][1]);
}

import { defaultFeatures } from '../org/options.ts';
import { ANY, systemFields } from '../org/schema/declaration.ts';
import { overlay } from '../org/schema/overlay.ts';
import { factsOf, lookupOf, pathsOf, relationshipOf, same } from './corpusFolder.ts';

const TYPES = {
  boolean: /^(true|false)$/i,
  double: /^-?(0|[1-9]\d{0,11})(\.\d+)?$/,
  date: /^\d{4}-\d\d-\d\d$/,
  datetime: /^\d{4}-\d\d-\d\dT/,
};

const EVERY_OBJECT = { Id: {}, ...systemFields };

const nameIn = (names: object, name: string) => Object.keys(names).find((known) => same(known, name)) ?? name;
const stem = (name: string) => name.replace(/^\w+?__(?=.+__)|__[cr]$|2$/g, '').toLowerCase();

/** The fields that a query's clauses name, each with a value that it is compared with. */
function comparisons(clauses: string) {
  const outer = clauses.replace(/\(\s*SELECT.*?\)/gis, '(null)');
  const tests = outer.matchAll(/([\w.]+)\s*(?:[<>!=]+|\s(?:NOT\s+)?(?:LIKE|IN))\s*\(?\s*('[^']*'|[\w.:+-]+)/gi);
  const order = /ORDER BY(.*?)(LIMIT|$)/is.exec(outer)?.[1].split(',') ?? [];
  return [
    ...[...tests].map(([, path, value]) => [path, same(value, 'null') ? '' : value]),
    ...order.map((term) => [term.trim().split(/\s/)[0], '']),
  ];
}

/**
 * The org that a folder implies: the built-in objects, and every other object and field that its plan and files
 * name. A field's type is what all its values look like. Nothing added is required or unique.
 */
export function inferOrg(entries) {
  const named = (object, field) =>
    entries.some((entry) => same(entry.object, object) && [...entry.fields, ...entry.columns].includes(field));
  const features = { personAccounts: named('Account', 'LastName') };
  const builtIn = overlay({}, { ...defaultFeatures, ...features });
  const schema = {};
  const declare = (name) => {
    const object = nameIn({ ...builtIn, ...schema }, name);
    schema[object] ??= { fields: {}, activities: builtIn[object]?.activities ?? true };
    return object;
  };
  for (const entry of entries) entry.object = declare(entry.object);

  /** The listed object whose rows the lookup's cells name, or else whose name the lookup's ends with. */
  function parentOf(object, step, rest?: string) {
    const cells = (of, column) =>
      entries.flatMap((entry) => (entry.object === of ? entry.rows.flatMap((row) => factsOf(row)[column] || []) : []));
    const listed = [...new Set(entries.map((entry) => entry.object)), 'RecordType', 'Product2', 'Pricebook2'];
    const byName = listed.filter((name) => stem(step).endsWith(stem(name))).sort((a, b) => b.length - a.length);
    const holding = (column, ours) => {
      const values = new Set(cells(object, ours));
      const hits = (name) => new Set(cells(name, column)).intersection(values).size;
      return listed.filter(hits).sort((a, b) => hits(b) - hits(a))[0];
    };
    const found = holding('Id', lookupOf(step)) ?? (rest || !step.endsWith('__r') ? byName[0] : undefined);
    return found ?? (rest && (holding(rest, `${step}.${rest}`) ?? lookupOf(step).replace(/Id$/, '')));
  }

  const samples = new Map<object, string[]>();
  function addPath(object, path, values: string[] = []) {
    const [step, ...rest] = path.split('.');
    const own = schema[object].fields;
    const standard = builtIn[object]?.fields ?? EVERY_OBJECT;
    const name = nameIn({ ...standard, ...own }, rest.length > 0 ? lookupOf(step) : step);
    if (standard[name]) {
      const parent = [standard[name].to].flat().at(-1);
      if (rest.length > 0) addPath(declare(parent === ANY ? 'Account' : parent), rest.join('.'), values);
      return;
    }
    const field = (own[name] ??= {});
    if (!field.to && /.(Id|__c)$/.test(name)) {
      const parent = name === 'OwnerId' ? 'User' : parentOf(object, relationshipOf(name), rest.join('.'));
      if (parent) field.to = declare(parent);
    }
    if (rest.length > 0) addPath(field.to, rest.join('.'), values);
    else samples.set(field, [...(samples.get(field) ?? []), ...values.filter(Boolean)]);
  }

  for (const { object, columns, rows } of entries) {
    const facts = rows.map(factsOf);
    for (const path of new Set(columns.flatMap(pathsOf))) {
      const values = facts.map((row) => row[path]);
      addPath(object, path, values);
    }
  }
  for (const { object, fields, key, clauses, json } of entries) {
    const mocked = (json.mockFields ?? []).map(({ name }) => name);
    for (const path of [...fields, ...key, ...mocked]) addPath(object, path.split('$')[0]);
    for (const [path, value] of comparisons(clauses)) addPath(object, path, [value]);
  }
  for (const [field, values] of samples) if (!field.to) Object.assign(field, typeOf(values));
  return { schema, features };
}

function typeOf(values: string[]) {
  const type = values.length > 0 && Object.keys(TYPES).find((name) => values.every((value) => TYPES[name].test(value)));
  if (type) return type === 'double' ? { type, precision: 18, scale: 6 } : { type };
  return { type: values.some(({ length }) => length > 255) ? 'textarea' : 'string' };
}

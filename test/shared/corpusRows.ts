import { factsOf, lookupOf, pathsOf, plain, readCsv, relationshipOf, same } from './corpusFolder.ts';

/** A row that the org must end up with. `facts` are what the files say of it, by path; `id` is set if it is there first. */
type Expected = { facts: Record<string, string>; cells?; entry?; id?: string };

const STANDARD_BOOK = 'Standard Price Book';

const pick = (facts, test) => Object.fromEntries(Object.entries(facts).filter(([path]) => test(path)));
export const isBlank = (facts) => !Object.values(facts).some(Boolean);

const under = (facts, step: string) =>
  Object.fromEntries(
    Object.entries(facts).flatMap(([path, value]) =>
      path.startsWith(`${step}.`) ? [[path.slice(step.length + 1), value]] : [],
    ),
  );

/** The first row that agrees with the wanted values wherever it has one. */
const find = (rows: Expected[], wanted) =>
  rows.find(({ facts }) => {
    const shared = Object.keys(wanted).filter((path) => path in facts);
    return shared.some((path) => wanted[path]) && shared.every((path) => plain(facts[path]) === plain(wanted[path]));
  });

/** The rows that the org must hold after a load. Those that the plan only reads, updates or points at are seeded. */
export class ExpectedRows {
  entries;
  #excluded;
  #org;
  #rows = new Map<string, Expected[]>();

  constructor(org, entries) {
    this.#org = org;
    this.entries = entries.filter(({ json }) => !json.excluded);
    this.#excluded = entries.filter(({ json }) => json.excluded);
    this.of('Pricebook2').push({ facts: { Name: STANDARD_BOOK }, id: org.standardPricebookId });
    const listed = this.entries.flatMap((entry) => this.#add(entry));
    for (const row of listed.filter(({ entry }) => !entry.inserts)) this.#seed(row.entry.object, row);
    for (const entry of this.entries.filter(({ writes }) => writes))
      for (const field of this.writtenFields(entry).filter(({ to }) => to.length > 0))
        for (const row of entry.rows) this.#parent(entry.object, field, this.reference(entry, row, field));
  }

  of(object: string) {
    if (!this.#rows.has(object)) this.#rows.set(object, []);
    return this.#rows.get(object);
  }

  /** The fields that the query selects, the file gives and the org accepts. */
  writtenFields({ object, columns, fields, key, selectsAll, json, set }) {
    const fieldOf = (path) => (path.includes('.') ? lookupOf(path.split('.')[0]) : path.split('$')[0]);
    const selected = [...fields.filter((name) => !name.includes('.')), ...key].map(fieldOf);
    const given = columns.flatMap(pathsOf).map(fieldOf);
    const dropped = (name) => this.#excluded.some((entry) => entry.set === set && entry.object === name);
    return this.#org.data.schema.get(object).fields.filter(({ name, createable, compound, to }) => {
      const isIn = (names) => names.some((other) => same(other, name) || other === compound);
      const excluded = isIn(json.excludedFields ?? []) || (to.length > 0 && to.every(dropped));
      return createable && isIn(given) && (selectsAll || isIn(selected)) && !excluded;
    });
  }

  /** What a row says of its parent: the names of the row that has that id or `$$` cell, else its own reference columns. */
  reference({ dir, columns }, row, { name, relationshipName, to }) {
    for (const object of row[name] ? to : []) {
      const { rows } = readCsv(dir, /^(User|Group)$/.test(object) ? 'UserAndGroup' : object);
      const parent = rows.find(({ Id }) => Id === row[name]);
      const key = this.entries.find((entry) => entry.object === object)?.key ?? [];
      const travels = (path) => path !== 'Id' && !this.#org.data.schema.get(object).field(path)?.autoNumber;
      if (parent)
        return pick(parent, (path) => [...key, 'Name', 'DeveloperName', 'Subject'].includes(path) && travels(path));
    }
    const joined = columns.find((column) => column.startsWith(`${relationshipName}.$$`));
    const ownName = joined?.slice(relationshipName.length + 1);
    const inFile = row[joined] && this.of(to[0]).find(({ cells }) => cells?.[ownName] === row[joined]);
    if (inFile) return pick(inFile.facts, (path) => pathsOf(ownName).includes(path));
    const own = joined ? { [joined]: row[joined] } : pick(row, (column) => column.startsWith(`${relationshipName}.`));
    return pick(under(factsOf(Object.keys(own).length > 0 ? own : row), relationshipName), (path) => path !== 'Id');
  }

  /** Adds the entry's rows, but for those that an earlier entry has, and returns them. */
  #add(entry) {
    const known = this.of(entry.object);
    const earlier = [...known];
    for (const cells of entry.rows) {
      const facts = factsOf(cells);
      const key = pick(facts, (path) => entry.key.includes(path));
      const isStandardBook = entry.object === 'Pricebook2' && facts.Name === STANDARD_BOOK;
      const isKnown = entry.operation !== 'insert' && find(entry.inserts ? earlier : known, key);
      if (!isStandardBook && !isKnown) known.push({ facts, cells, entry });
    }
    return known.slice(earlier.length);
  }

  /** The row that a reference names. One that no file holds is seeded, since the plan's authors must have it. */
  #parent(child: string, { to }, reference) {
    if (isBlank(reference)) return undefined;
    const object = to.includes('User') ? 'User' : (to.find((name) => find(this.of(name), reference)) ?? to[0]);
    let row = find(this.of(object), reference);
    if (!row) {
      row = { facts: { ...(object === 'RecordType' && { SobjectType: child }), ...reference } };
      this.of(object).push(row);
      this.#seed(object, row);
    }
    return { object, row };
  }

  /** A row that the plan writes is seeded with its key alone, so that its values are the load's work. */
  #seed(object: string, row: Expected) {
    if (row.id) return row.id;
    const facts = row.entry?.writes ? pick(row.facts, (path) => row.entry.key.includes(path)) : row.facts;
    const record = { Id: (row.id = this.#org.newId(object)) };
    for (const field of this.#org.data.schema.get(object).stored) {
      const parent = field.to.length > 0 && this.#parent(object, field, under(facts, relationshipOf(field.name)));
      if (parent) record[field.name] = this.#seed(parent.object, parent.row);
      else if (field.kind !== 'id' && facts[field.name]) record[field.name] = facts[field.name];
      else if (field.kind === 'text' && isNeeded(field)) record[field.name] = row.id;
    }
    if (object === 'User') Object.assign(record, { LastName: facts.Name, IsActive: true });
    return this.#org.seed(object, record);
  }
}

const isNeeded = (field) => field.required && field.createable && field.default === undefined;

/** Gives each entry's object one row, which has its key, its required values, and links to the rows before it. */
export function seedSamples(org, entries) {
  const samples = { number: 1, boolean: true, date: '2025-01-31', datetime: '2025-01-31T20:00:00.000+0000' };
  const ids = new Map([['Pricebook2', org.standardPricebookId]]);
  function seed(object: string) {
    if (ids.has(object)) return ids.get(object);
    const record = { Id: ids.set(object, org.newId(object)).get(object) };
    const listed = entries.filter((entry) => entry.object === object);
    for (const field of org.data.schema.get(object).stored.filter(({ createable }) => createable)) {
      const isNamed = listed.some(({ fields, key }) => [...fields, ...key].some((name) => same(name, field.name)));
      const parent = field.to.find((name) => entries.some((entry) => entry.object === name && entry.inserts));
      if (parent && (isNamed || isNeeded(field))) record[field.name] = seed(parent);
      else if (field.kind === 'id' || !(isNamed || isNeeded(field) || field.name === 'Name')) continue;
      else
        record[field.name] =
          field.values?.[0] ?? samples[field.kind] ?? (field.type === 'email' ? 'a@example.com' : 'A');
    }
    return org.seed(object, record);
  }
  for (const { object } of entries) seed(object);
}

import { fieldsOf } from './generate.ts';

/** An org's rows by id, each with the name of its `object`. */
export type Rows = Map<string, Record<string, string>>;

const ofObject = (rows: Rows, name: string) => [...rows.values()].filter(({ object }) => object === name);

export const clearedBy = ({ entries }): string[] => entries.filter(({ clears }) => clears).map(({ object }) => object);

/** What the manual says of import, verify and undo, on plain rows in memory. It shares no code with the plugin. */
export class Model {
  journey;
  /** The source as it was exported, and each set's entries with their rows. */
  exported: { source: Rows; sets };
  idMap = new Map<string, { id: string; deferredFields: string[] }>();
  /** For each row of the last import that changed the org: the row as it left it, and the values that it replaced. */
  changes: Map<string, { after; before? }> | undefined;
  /** If the last import had failed rows: the export that it loaded, and how many rows it did not load. */
  failedRun: { exported; rowsNotLoaded: number } | undefined;

  constructor(journey) {
    this.journey = journey;
  }

  object(name: string) {
    return this.journey.objects.find((object) => object.name === name);
  }

  forget() {
    this.idMap = new Map();
    this.changes = undefined;
    this.failedRun = undefined;
  }

  /** The rows that point at a row, each with the lookup. */
  children(rows: Rows, id: string) {
    return [...rows.values()].flatMap((child) =>
      Object.entries(this.object(child.object).lookups).flatMap(([field, lookup]) =>
        child[field] === id ? { child, field, ...lookup } : [],
      ),
    );
  }

  /** Deletes as the org does, or returns false if a row that stays would block it. */
  remove(rows: Rows, ids: string[]) {
    const toDelete = new Set(ids);
    for (const id of toDelete)
      for (const { child, cascade } of this.children(rows, id)) if (cascade) toDelete.add(child.Id);
    const links = [...toDelete].flatMap((id) => this.children(rows, id)).filter(({ child }) => !toDelete.has(child.Id));
    if (links.some(({ restrict }) => restrict)) return false;
    for (const id of toDelete) rows.delete(id);
    for (const { child, field } of links) child[field] = null;
    return true;
  }

  /** The target rows that have the row's key, in its exact case if any has. */
  #candidates(target: Rows, row, key: string[], taken: Set<string>) {
    const parts = (rows: Rows, of) =>
      key.map((path) => {
        const [step, field] = path.split('.');
        const holder = field ? rows.get(of[step.replace(/r$/, 'c')]) : of;
        const value = holder?.[field ?? step] ?? null;
        const isCased = holder && (field ?? step) === 'Code__c' && this.object(holder.object).code.caseSensitive;
        return { value, folded: isCased ? value : value?.toString().toLowerCase() };
      });
    const wanted = parts(this.exported.source, row);
    if (wanted.every(({ value }) => value === null)) return { exact: [], alike: [] };
    const free = ofObject(target, row.object).filter(({ Id }) => !taken.has(Id));
    const having = (how: string) =>
      free.filter((other) => parts(target, other).every((part, index) => part[how] === wanted[index][how]));
    return { exact: having('value'), alike: having('folded') };
  }

  /** Gives each item its `match` by the id map, then by key, or marks it `ambiguous`. Loaded rows never share one. */
  #match(target: Rows, { idMap, earlier }, items, keys: string[][], { loaded = false, listed = true }) {
    const taken = new Set<string>();
    const isAnothers = ({ row }, id: string) => {
      const holders = earlier.filter(({ match }) => match?.Id === id);
      const hasIds = !this.journey.settings.excludeIdsFromCSVFiles;
      return hasIds && (loaded || !listed) && holders.length > 0 && holders.every((holder) => holder.row !== row);
    };
    const hasFailed = ({ identity }) => {
      const tries = earlier.filter((other) => other.identity === identity);
      return tries.length > 0 && tries.every(({ isOut }) => isOut);
    };
    const isUnique = ({ row }, key: string[]) => key.includes('Code__c') && this.object(row.object).code.unique;
    // An unlisted parent is not the record of its name if that has another external id.
    const hasOtherCode = ({ row }, record) => {
      const { unique, caseSensitive } = this.object(row.object).code;
      const isExported = this.exported.sets.some(({ entries }) => entries.some(({ rows }) => rows.includes(row)));
      const isInFile = unique || (isExported && !this.journey.settings.useSeparatedCSVFiles);
      const [ours, theirs] = [row, record].map(({ Code__c }) => (caseSensitive ? Code__c : Code__c?.toLowerCase()));
      return !listed && isInFile && ours && theirs && ours !== theirs;
    };
    const give = (item, match) => {
      Object.assign(item, { match, ambiguous: false });
      if (loaded) taken.add(match.Id);
    };
    for (const item of items) {
      const { id, deferredFields } = idMap.get(item.identity) ?? {};
      if (target.has(id) && !taken.has(id) && !isAnothers(item, id))
        give(Object.assign(item, { deferredFields }), target.get(id));
    }
    for (const key of keys) {
      for (const fit of ['exact', 'alike']) {
        const open = items.filter((item) => !item.match && !(loaded ? item.ambiguous : hasFailed(item)));
        const offers = open.map((item) =>
          this.#candidates(target, item.row, key, taken)[fit].filter(
            (record) => isUnique(item, key) || !(isAnothers(item, record.Id) || hasOtherCode(item, record)),
          ),
        );
        open.forEach((item, index) => {
          const [first, second] = offers[index];
          const hasRival = loaded && offers.some((other, at) => at !== index && other.includes(first));
          if (second || hasRival) item.ambiguous = true;
          else if (first) give(item, first);
        });
      }
    }
  }

  /** A set's rows, matched, each with the `parents` that its lookups name. */
  matchSet(target: Rows, set, { keysForInsert = false, ...known }) {
    const items = set.entries.flatMap(({ object, operation, rows }) => {
      const own = rows.map((row) => ({ row, operation, identity: set.identityOf(row), parents: {} }));
      const keys = operation === 'Insert' && !keysForInsert ? [] : [this.object(object).key];
      this.#match(target, known, own, keys, { loaded: operation !== 'Readonly' });
      return own;
    });
    const unlistedParent = (row, { to }) => {
      const { key, code } = this.object(row.object);
      const listed = set.entries.some(({ object }) => object === row.object);
      // Beside a polymorphic lookup's id, a file gives no key.
      const isNamed = to.length === 1 || this.journey.settings.excludeIdsFromCSVFiles;
      const inFile = items.filter((item) => isNamed && item.row.object === row.object);
      const others = [...this.exported.source.keys()].filter((id) => !inFile.some((item) => item.row.Id === id));
      const { exact, alike } = this.#candidates(this.exported.source, row, key, new Set(others));
      const sameKey = exact.length > 0 ? exact : alike;
      if (sameKey.length === 1) return inFile.find((item) => item.row === sameKey[0]);
      const item = { row, operation: 'Readonly', identity: set.identityOf(row) };
      const keys = listed ? (isNamed ? [key] : []) : [...(code.unique ? [['Code__c']] : []), ['Name']];
      this.#match(target, known, [item], keys, { listed });
      return item;
    };
    const loaded = items.filter(({ operation }) => operation !== 'Readonly');
    for (const { row, parents } of loaded) {
      for (const field of Object.keys(this.object(row.object).lookups).filter((name) => row[name])) {
        const parent = this.exported.source.get(row[field]);
        parents[field] =
          items.find((item) => item.row === parent) ?? unlistedParent(parent, this.object(row.object).lookups[field]);
      }
    }
    this.#matchByValues(target, loaded, keysForInsert);
    return { items, loaded };
  }

  /** A row with an ambiguous key takes the one free record that it equals, and is new once no record with its key is free. */
  #matchByValues(target: Rows, items, keysForInsert: boolean) {
    const open = items.filter(({ ambiguous, operation }) => ambiguous && !(keysForInsert && operation === 'Insert'));
    const freeFor = ({ row }) => {
      const taken = new Set<string>(items.map(({ match }) => match?.Id));
      return this.#candidates(target, row, this.object(row.object).key, taken).alike;
    };
    // A row's lookup to itself cannot be compared before the row is matched.
    const equals = (item, match) => this.differing({ ...item, match }).every((field) => item.parents[field] === item);
    // Each pass may match a parent, and so let a child equal its record.
    for (const item of open.flatMap(() => open)) {
      const equal = item.match ? [] : freeFor(item).filter((match) => equals(item, match));
      if (equal.length === 1) Object.assign(item, { match: equal[0], ambiguous: false });
    }
    for (const item of open) if (freeFor(item).length === 0) item.ambiguous = false;
  }

  /** The fields in which a matched row is not as its file says. A lookup with no match is left as it is. */
  differing({ row, match, parents }) {
    return fieldsOf(this.object(row.object)).filter((field) => {
      const parent = parents[field];
      if (!parent) return row[field] !== match[field];
      return parent.match ? parent.match.Id !== match[field] : parent.operation !== 'Readonly';
    });
  }

  /** The differences that verify reports, as `kind object id field`. */
  verify(target: Rows) {
    const sets = [];
    for (const set of this.exported.sets)
      sets.push(this.matchSet(target, set, { idMap: this.idMap, earlier: sets.flat(), keysForInsert: true }).loaded);
    const cleared = this.exported.sets.map(clearedBy);
    const found = sets.flatMap((items, set) =>
      items.flatMap((item) => {
        const { row, match, ambiguous } = item;
        const { lookups } = this.object(row.object);
        const related = [row.object, ...Object.values(lookups).flatMap(({ to }) => to)];
        const mayBeDeleted = cleared
          .slice(set + 1)
          .flat()
          .some((name) => related.includes(name));
        if (ambiguous) return `ambiguous ${row.object}`;
        if (!match) return mayBeDeleted ? [] : `missing ${row.object}`;
        const later = sets.slice(set + 1).flat();
        if (later.some((other) => other.match === match && other.operation === 'Upsert')) return [];
        return this.differing(item)
          .filter((field) => !mayBeDeleted || !item.parents[field] || item.parents[field].match)
          .map((field) => `${field in lookups ? 'link' : 'value'} ${row.object} ${match.Id} ${field}`);
      }),
    );
    const extra = cleared.flatMap((names, set) =>
      [...(set === 0 ? this.journey.wiped : []), ...names]
        .flatMap((name) => ofObject(target, name))
        .filter(
          (row) =>
            !sets
              .slice(set)
              .flat()
              .some(({ match }) => match === row),
        ),
    );
    return [...found, ...extra.map(({ object, Id }) => `extra ${object} ${Id}`)].sort();
  }

  /** Whether an import with these predicted outcomes only makes up for the failed rows of the last one. */
  isRetry({ outcomes }) {
    if (this.failedRun?.exported !== this.exported) return false;
    const isNew = ({ outcome, id }) => ['inserted', 'updated'].includes(outcome) && !this.changes.has(id);
    return outcomes.flat().filter(isNew).length <= this.failedRun.rowsNotLoaded;
  }

  /** Notes what an import changed, unless that is nothing. A retry adds to the changes of the run before it. */
  noteChanges(after: Rows, { written, deleted }, isRetry: boolean) {
    if (this.changes && written.size === 0 && !deleted) return;
    if (!isRetry) this.changes = new Map();
    for (const [id, replaced] of written) {
      const known = this.changes.get(id);
      if (known?.before) {
        for (const field in replaced) known.after[field] = after.get(id)[field];
        known.before = { ...replaced, ...known.before };
      } else {
        this.changes.set(id, { after: after.get(id), before: known ? undefined : replaced });
      }
    }
  }

  /** Takes the last import back in `target`, and keeps what could not be for a later undo. */
  undo(target: Rows) {
    this.failedRun = undefined;
    const counts = { deleted: 0, restored: 0 };
    const made = new Set<string>();
    const staying = new Set<string>();
    for (const [id, { after, before }] of this.changes) {
      const now = target.get(id);
      if (!now) this.changes.delete(id);
      else if (!before) {
        made.add(id);
        if (Object.keys(after).some((field) => after[field] !== now[field])) staying.add(id);
      } else {
        const { lookups } = this.object(now.object);
        // The org would have cleared a lookup to a parent that has been deleted since.
        const former = (field) => (field in lookups && !target.has(before[field]) ? null : before[field]);
        const open = Object.keys(before).filter((field) => former(field) !== now[field]);
        const restorable = open.filter(
          (field) => now[field] === after[field] && !(lookups[field]?.required && !former(field)),
        );
        for (const field of restorable) now[field] = former(field);
        if (restorable.length > 0) counts.restored++;
        if (restorable.length === open.length) this.changes.delete(id);
        else staying.add(id);
      }
    }
    for (const id of made)
      if (this.children(target, id).some(({ child, required }) => required && !made.has(child.Id))) staying.add(id);
    for (const id of staying) {
      const row = target.get(id);
      for (const field of Object.keys(this.object(row.object).lookups))
        if (made.has(row[field])) staying.add(row[field]);
    }
    const going = [...made].filter((id) => !staying.has(id));
    this.remove(target, going);
    for (const id of going) this.changes.delete(id);
    return { ...counts, deleted: going.length };
  }
}

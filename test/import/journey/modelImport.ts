import { fieldsOf } from './generate.ts';
import { clearedBy, type Model, type Rows } from './model.ts';

const isNew = ({ match, operation }) => !match && operation !== 'Readonly';

/** The row and all the new rows that it descends from. */
function lineageOf(row) {
  const lineage = new Set([row]);
  for (const { parents } of lineage) for (const parent of Object.values(parents)) if (parent.isNew) lineage.add(parent);
  return lineage;
}

/**
 * One import, on a copy of the target. `rejects(row, operation)` is the validation rule. `arrived` are the new rows that
 * the real import made: they give the ids, and say where a cycle was cut, which the manual leaves open.
 */
export class ModelImport {
  target: Rows;
  idMap;
  /** Why the job is refused. */
  problems = new Set<string>();
  /** For each set, the outcomes of each object's rows. */
  outcomes = [];
  /** The values that were replaced in each row written; undefined for a new row. */
  written = new Map();
  deleted = 0;
  anyFailed = false;
  /** The rows that failed, or were skipped because of a failure. */
  rowsNotLoaded = 0;
  #model: Model;
  #rejects;
  #arrived;
  /** The rows that the sets so far were to load. */
  #earlier = [];

  constructor(model: Model, before: Rows, { rejects = () => false, arrived = undefined } = {}) {
    this.target = structuredClone(before);
    this.idMap = new Map(model.idMap);
    this.#model = model;
    this.#rejects = rejects;
    this.#arrived = arrived && [...arrived];
    this.#delete(model.journey.wiped);
    let hasEnded = false;
    for (const set of model.exported.sets) {
      const cleared = clearedBy(set);
      hasEnded ||= this.anyFailed && cleared.length > 0;
      if (hasEnded) {
        this.rowsNotLoaded += set.entries.flatMap(({ rows }) => rows).length;
        this.outcomes.push(set.entries.flatMap(({ object, rows }) => rows.map(() => ({ object, outcome: 'skipped' }))));
      } else {
        this.#delete(cleared);
        this.#load(set);
      }
    }
  }

  #delete(objects: string[]) {
    const { size } = this.target;
    const ids = [...this.target.values()].filter(({ object }) => objects.includes(object)).map(({ Id }) => Id);
    if (!this.#model.remove(this.target, ids)) this.problems.add('DeleteBlockedError');
    this.deleted += size - this.target.size;
  }

  #lookupOf({ row }, field: string) {
    return this.#model.object(row.object).lookups[field];
  }

  #load(set) {
    const { items, loaded } = this.#model.matchSet(this.target, set, { idMap: this.idMap, earlier: this.#earlier });
    for (const item of loaded) {
      item.isNew = isNew(item);
      item.due = item.isNew ? fieldsOf(this.#model.object(item.row.object)) : this.#fieldsToUpdate(item);
      this.#check(item);
    }
    const fresh = loaded.filter((item) => item.isNew);
    this.#keepOut(fresh);
    const inserted = fresh.filter(({ outcome }) => !outcome);
    for (const item of inserted) {
      item.match = { Id: item.real?.Id ?? `new row ${this.written.size}`, object: item.row.object };
      this.target.set(item.match.Id, item.match);
      this.written.set(item.match.Id, undefined);
    }
    for (const item of inserted) this.#insert(item);
    for (const item of loaded.filter((other) => !other.isNew)) this.#update(item);
    for (const { identity, match, deferredFields = [], error } of loaded) {
      if (match) this.idMap.set(identity, { id: match.Id, deferredFields });
      this.anyFailed ||= Boolean(error);
      if (error) this.rowsNotLoaded++;
    }
    this.#earlier.push(...loaded);
    this.outcomes.push(
      items.map(({ row, match, outcome = match ? 'unchanged' : 'skipped' }) => ({
        object: row.object,
        id: match?.Id,
        outcome,
      })),
    );
  }

  #isOpen(item, field: string) {
    return (
      !this.#lookupOf(item, field)?.cascade && (item.operation === 'Upsert' || item.deferredFields?.includes(field))
    );
  }

  #fieldsToUpdate(item) {
    return this.#model.differing(item).filter((field) => this.#isOpen(item, field));
  }

  #check(item) {
    if (item.ambiguous) this.problems.add('AmbiguousKeyError');
    for (const [field, parent] of Object.entries(item.parents)) {
      if (parent.match || parent.operation !== 'Readonly' || this.#isAbsent(parent)) continue;
      if (!item.isNew && (item.operation === 'Insert' || !this.#isOpen(item, field))) continue;
      if (parent.ambiguous) this.problems.add('AmbiguousParentError');
      else if (item.isNew && this.#lookupOf(item, field).required) this.problems.add('RequiredParentMissingError');
    }
  }

  #isAbsent(parent) {
    if (parent.isNew) return parent.isOut;
    return !parent.match && this.#earlier.some(({ row, isOut }) => isOut && row === parent.row);
  }

  #isOnCycle(item, field: string) {
    const parent = item.parents[field];
    return parent?.isNew && !this.#lookupOf(item, field).required && lineageOf(parent).has(item);
  }

  #isRejected({ row, match }, operation: string) {
    const { unique, caseSensitive } = this.#model.object(row.object).code;
    const folded = (code) => (caseSensitive ? code : code?.toLowerCase());
    const clashes = (other) =>
      other !== match && other.object === row.object && folded(other.Code__c) === folded(row.Code__c);
    return this.#rejects(row, operation) || (unique && row.Code__c && [...this.target.values()].some(clashes));
  }

  /** Marks the new rows that fail, and those that are skipped for want of a parent. */
  #keepOut(fresh) {
    if (!this.#arrived) return;
    for (const item of fresh) {
      const at = this.#arrived.findIndex(({ Tag__c }) => Tag__c === item.row.Tag__c);
      item.isRejected = this.#isRejected(item, 'insert');
      item.real = this.#arrived[at];
    }
    const lacksParent = (item) =>
      Object.entries(item.parents).some(
        ([field, parent]) => this.#isAbsent(parent) && !(item.real && this.#isOnCycle(item, field)),
      );
    for (let passes = fresh.length; passes > 0; passes--)
      for (const item of fresh) item.isOut ||= item.isRejected || lacksParent(item);
    for (const item of fresh) {
      if (!item.isOut) this.#arrived = this.#arrived.filter((row) => row !== item.real);
      else {
        const absent = Object.keys(item.parents).filter((field) => this.#isAbsent(item.parents[field]));
        const mayBeSent = item.isRejected && absent.every((field) => this.#isOnCycle(item, field));
        const outcome = !mayBeSent ? 'skipped' : absent.length > 0 ? 'failed or skipped' : 'failed';
        Object.assign(item, { outcome, error: true });
      }
    }
  }

  #valueOf({ row, parents }, field: string) {
    return parents[field] ? (parents[field].match?.Id ?? null) : row[field];
  }

  #insert(item) {
    const isRefused = this.#rejects(item.row, 'update');
    const waiting = item.due.filter(
      (field) => this.#isOnCycle(item, field) && (item.parents[field].isOut || (isRefused && !item.real?.[field])),
    );
    for (const field of item.due) item.match[field] = waiting.includes(field) ? null : this.#valueOf(item, field);
    item.error = waiting.some((field) => !item.parents[field].isOut);
    Object.assign(item, { deferredFields: waiting, outcome: item.error ? 'failed' : 'inserted' });
  }

  #update(item) {
    const { due, match, parents } = item;
    const lacksParent = Object.values(parents).some(
      (parent) => this.#isAbsent(parent) && (parent.isNew ? due.length > 0 : item.operation === 'Upsert'),
    );
    if (lacksParent) return Object.assign(item, { outcome: 'skipped', error: true });
    if (due.length === 0) return Object.assign(item, { outcome: 'unchanged', deferredFields: [] });
    if (
      this.#arrived &&
      (due.includes('Code__c') ? this.#isRejected(item, 'update') : this.#rejects(item.row, 'update'))
    )
      return Object.assign(item, { outcome: 'failed', error: true });
    if (!this.written.has(match.Id)) this.written.set(match.Id, {});
    const replaced = this.written.get(match.Id);
    for (const field of due) {
      if (replaced && !(field in replaced)) replaced[field] = match[field];
      match[field] = this.#valueOf(item, field);
    }
    Object.assign(item, { outcome: 'updated', deferredFields: [] });
  }
}

import { fieldOf, type ObjectDescribe } from '../../schema/describe.ts';
import { sameValue } from '../compare.ts';
import { isNewInJob } from '../match/rowKeys.ts';
import type { Run } from '../run.ts';
import { positionOf } from '../model/plannedSteps.ts';
import { bundle } from '../../core/messages.ts';
import type { Row } from '../../core/row.ts';
import type { ObjectSet } from '../../plan/plan.ts';
import { customFieldsOf, FILE_KINDS, LINK, VERSION, type FileKind } from '../../plan/files.ts';
import { itemsOf, mayInsert, mayUpdate, openItems, parentsOf, record, type Item } from './items.ts';
import { foundById, foundOn, meetsWhere, type Found } from './survey.ts';

const messages = bundle('files');

const keyOf = ({ kind, entry }: Item, describe: ObjectDescribe): string =>
  (kind === VERSION && fieldOf(describe, entry.files?.externalId ?? '')?.name) || kind.name;

/** The item's plain values: no ids, and no path of its bytes. */
export function valuesOf(item: Item, describe: ObjectDescribe, verb: 'createable' | 'updateable'): Row {
  const standard = [...item.kind.columns, keyOf(item, describe)].flatMap((name) => fieldOf(describe, name) ?? []);
  const fields = [...standard, ...customFieldsOf(describe)];
  const given = fields.filter(
    (f) => f[verb] && f.type !== 'reference' && f.type !== 'base64' && item.data[f.name] !== undefined,
  );
  // An empty cell means the org's default where a field cannot be empty.
  const usable = given.filter(
    ({ name, type, custom }) =>
      item.data[name] !== null || (verb === 'updateable' && (custom || /string|textarea/.test(type))),
  );
  return Object.fromEntries(usable.map(({ name }) => [name, item.data[name] ?? null]));
}

export function changedValues(item: Item, describe: ObjectDescribe, found: Found): Row {
  const values = Object.entries(valuesOf(item, describe, 'updateable'));
  return Object.fromEntries(
    values.filter(([name, value]) => !sameValue(fieldOf(describe, name)!, value, found.data[name])),
  );
}

/**
 * Decides what to do with each open item, by the last survey. While `foreseeing`, rows that are yet to be inserted
 * count as there, and files that are yet to be deleted as gone.
 */
export async function matchItems(run: Run, set: ObjectSet, { foreseeing }: { foreseeing: boolean }): Promise<void> {
  run.stage.db.run(`UPDATE rows SET target = NULL, error = NULL WHERE n IN ${itemsOf(set, 'NOT done')}`);
  for (const kind of FILE_KINDS) {
    const describe = await run.org.catalog.describe(kind.object);
    if (describe) new Matcher(run, set, kind, describe, foreseeing).matchAll();
  }
}

class Matcher {
  readonly #run: Run;
  readonly #set: ObjectSet;
  readonly #kind: FileKind;
  readonly #describe: ObjectDescribe;
  readonly #foreseeing: boolean;

  constructor(run: Run, set: ObjectSet, kind: FileKind, describe: ObjectDescribe, foreseeing: boolean) {
    this.#run = run;
    this.#set = set;
    this.#kind = kind;
    this.#describe = describe;
    this.#foreseeing = foreseeing;
  }

  /** Every item gets its surest match before any gets a weaker one. */
  matchAll(): void {
    const passes = [
      (item: Item) => this.#byMap(item),
      (item: Item) => this.#byContent(item),
      (item: Item) => this.#byKey(item),
    ];
    for (const pass of passes) {
      this.#eachUnmatched((item) => {
        const found = pass(item);
        if (found) this.#take(item, found);
      });
    }
    this.#eachUnmatched((item) => this.#leaveUnmatched(item));
  }

  #eachUnmatched(visit: (item: Item) => void): void {
    for (const page of openItems(this.#run, this.#set, this.#kind, 'r.target IS NULL AND r.error IS NULL')) {
      this.#run.stage.db.transaction(() => page.forEach(visit));
    }
  }

  #byMap(item: Item): Found | undefined {
    const { journal, stage } = this.#run;
    const mapped = item.identity ? journal.idMap.get(this.#kind.whole, item.identity) : undefined;
    const found = foundById(this.#run, mapped?.target);
    if (!found || !this.#isFree(found)) return undefined;
    const isOn = 'SELECT 1 FROM foundOn WHERE parent = ? AND id = ?';
    if (parentsOf(this.#run, item).some(({ target }) => stage.db.get(isOn, target, found.id))) return found;
    // A document outlives the rows that it was linked to. Linking it again keeps each refresh from storing another copy.
    const isReusable = this.#kind === VERSION && mayInsert(item) && this.#hasRow(item);
    return isReusable && (mayUpdate(item) || found.checksum === item.checksum) ? found : undefined;
  }

  #byContent(item: Item): Found | undefined {
    // Two lines for one link are one link.
    const isFree = (found: Found): boolean => this.#kind === LINK || this.#isFree(found);
    return this.#onItsRows(item, item).find(
      (found) => isFree(found) && (this.#isInScope(item, found) || this.#isOurs(found)),
    );
  }

  #byKey(item: Item): Found | undefined {
    if (this.#kind === LINK || !mayUpdate(item)) return undefined;
    const key = keyOf(item, this.#describe);
    const value = item.data[key]?.toLowerCase();
    const candidates = this.#onItsRows(item).filter(
      (found) =>
        value && found.data[key]?.toLowerCase() === value && this.#isFree(found) && this.#isInScope(item, found),
    );
    const ids = [...new Set(candidates.map(({ id }) => id))];
    if (ids.length < 2) return candidates[0];
    const error = messages.createError('error.ambiguousFile', [
      item.entry.place,
      this.#kind.object,
      item.data[key],
      ids.join(', '),
    ]);
    if (this.#foreseeing) this.#run.diagnostics.error(error);
    record(this.#run, item, { action: 'none', outcome: 'failed', error: error.message });
    return undefined;
  }

  #take(item: Item, found: Found): void {
    const differs =
      found.checksum !== item.checksum || Object.keys(changedValues(item, this.#describe, found)).length > 0;
    // What this job put there, as the org's own first link or by a request that was never answered, is this job's insert.
    const sql =
      'SELECT 1 FROM rows r JOIN fileItems f ON f.n = r.n WHERE r.n IN (?1, (SELECT document FROM fileItems WHERE n = ?1)) AND f.watch';
    const isNew = this.#run.stage.db.get(sql, item.n) !== undefined;
    const isOwnLink = this.#kind === LINK && this.#isOurs(found);
    const updates = differs && (mayUpdate(item) || isOwnLink);
    const outcome = isNew ? 'inserted' : updates ? 'updated' : 'unchanged';
    record(this.#run, item, { action: updates ? 'update' : 'keep', outcome, target: found.id });
  }

  #leaveUnmatched(item: Item): void {
    const { document } = item;
    const hasDocument = !document || document.target !== null || document.outcome === 'inserted';
    if (mayInsert(item) && hasDocument && this.#hasRow(item))
      return record(this.#run, item, { action: 'insert', outcome: 'inserted' });
    const cause = [...parentsOf(this.#run, item), document].find((parent) => parent?.error)?.error;
    record(this.#run, item, {
      action: 'none',
      outcome: 'skipped',
      error: cause && messages.getMessage('parentFailed', [cause]),
    });
  }

  #hasRow(item: Item): boolean {
    return parentsOf(this.#run, item).some(
      ({ target, action }) => target ?? (this.#foreseeing && (action === 'insert' || action === 'adopt')),
    );
  }

  #onItsRows(item: Item, like?: Item): Found[] {
    return parentsOf(this.#run, item).flatMap(({ target }) =>
      target ? foundOn(this.#run, this.#kind, target, like) : [],
    );
  }

  #isOurs({ id }: Found): boolean {
    return isNewInJob(this.#run, id);
  }

  #isInScope({ entry }: Item, { id }: Found): boolean {
    return this.#kind !== VERSION || meetsWhere(this.#run, entry, id);
  }

  #isFree({ id }: Found): boolean {
    const { db } = this.#run.stage;
    const isDoomed =
      this.#foreseeing && db.get('SELECT 1 FROM doomed WHERE id = ? AND step <= ?', id, positionOf(this.#set, 'clear'));
    return (
      !isDoomed &&
      !db.get(
        'SELECT 1 FROM rows r JOIN fileItems f ON f.n = r.n WHERE r.target = ? AND f.setNumber = ?',
        id,
        this.#set.number,
      )
    );
  }
}

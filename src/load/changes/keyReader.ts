/** Gives rows and records the key that a person knows them by, since an id means nothing in another org. */
import { cached } from '../../core/cached.ts';
import type { Row } from '../../core/row.ts';
import { ignoreRefusal } from '../../org/faults.ts';
import { fieldsAt } from '../../privacy/treatments.ts';
import { fieldOf, type ObjectDescribe } from '../../schema/describe.ts';
import { defaultKey, referenceKeys } from '../../schema/keys.ts';
import { ruleOf } from '../../schema/rules.ts';
import { isPlaceholder, type RecordId } from '../model/recordId.ts';
import type { StagedRow } from '../model/stagedRow.ts';
import { keyIn } from '../read/keys.ts';
import type { CheckContext } from '../target/context.ts';
import { hidesTargetValue } from './hiddenValues.ts';

/** A record of the target, or a staged row by its placeholder. `objects` are those that it can belong to. */
export type Reference = { id: RecordId; objects: string[] };

/** What stands in for a key that is empty. */
const NAME_FIELDS = ['Name', 'Subject', 'Title'];
/** A key may hold a parent's key, which may hold a grandparent's. */
const MAX_GENERATIONS = 2;
const MAX_REMEMBERED = 20_000;

export class KeyReader {
  readonly #context: CheckContext;
  readonly #known = new Map<RecordId, string>();
  readonly #keysByObject = new Map<ObjectDescribe, string[][]>();

  constructor(context: CheckContext) {
    this.#context = context;
  }

  ofRow(row: StagedRow, generation = 0): string {
    const { stage } = this.#context;
    const { describe } = stage.tableOf(row);
    const keys = this.#keysOf(describe);
    const cells = { ...row.data };
    for (const path of generation < MAX_GENERATIONS ? keys.flat() : []) {
      const link = row.links[path];
      if (link) cells[path] = this.ofRow(stage.staged.get(link.parent), generation + 1);
    }
    return keyAmong(cells, keys) ?? row.sourceId ?? `line ${row.line}`;
  }

  /** Asks the org for those that are not known yet. `of` answers for them until the next call. */
  async read(references: Reference[]): Promise<void> {
    const { org, stage } = this.#context;
    if (this.#known.size > MAX_REMEMBERED) this.#known.clear();
    const idsByObject = new Map<string, Set<string>>();
    for (const { id, objects } of references) {
      if (this.#known.has(id)) continue;
      if (isPlaceholder(id)) {
        this.#known.set(id, this.ofRow(stage.staged.get(id)));
        continue;
      }
      const object = await this.#objectOf(id, objects);
      if (object) idsByObject.set(object, (idsByObject.get(object) ?? new Set<string>()).add(id));
      this.#known.set(id, id);
    }
    await Promise.all(
      [...idsByObject].map(async ([object, ids]) => {
        const describe = await org.catalog.describe(object);
        if (describe) await this.#readRecords(describe, ids);
      }),
    );
  }

  /** The id itself, for a record that has no key or that the user cannot read. */
  of({ id }: Reference): string {
    return this.#known.get(id)!;
  }

  async #objectOf(id: string, objects: string[]): Promise<string | undefined> {
    if (objects.length === 1) return objects[0];
    const all = await this.#context.org.catalog.objects();
    return all.find(({ name, keyPrefix }) => keyPrefix === id.slice(0, 3) && objects.includes(name))?.name;
  }

  async #readRecords(describe: ObjectDescribe, ids: Set<string>): Promise<void> {
    const keys = await Promise.all(this.#keysOf(describe).map((key) => this.#inTermsOfQuery(describe, key)));
    const names = NAME_FIELDS.filter((name) => fieldOf(describe, name));
    const fields = await this.#withoutHidden(describe, [...new Set(['Id', ...keys.flat(), ...names])]);
    await this.#context.org.read
      .byIds({ object: describe.name, fields }, ids, (records) => {
        for (const record of records) this.#known.set(record.Id!, keyAmong(record, keys) ?? record.Id!);
      })
      .catch(ignoreRefusal);
  }

  async #withoutHidden(describe: ObjectDescribe, paths: string[]): Promise<string[]> {
    const { org, plan } = this.#context;
    const ends = await Promise.all(paths.map((path) => fieldsAt(org.catalog, describe, path)));
    return paths.filter((_, index) => !ends[index]!.some(({ object, field }) => hidesTargetValue(plan, object, field)));
  }

  /** Puts the parent's key in place of a lookup, as `Account.Name` for `AccountId`, and leaves out what the org lacks. */
  async #inTermsOfQuery(describe: ObjectDescribe, key: string[], generation = 0): Promise<string[]> {
    const { catalog } = this.#context.org;
    const paths: string[] = [];
    for (const part of key) {
      const lookup = fieldOf(describe, part);
      const isFollowed = lookup?.referenceTo.length === 1 && lookup.relationshipName && generation < MAX_GENERATIONS;
      const parent = isFollowed ? await catalog.describe(lookup.referenceTo[0]!) : undefined;
      if (parent) {
        const inParent = await this.#inTermsOfQuery(parent, this.#keysOf(parent)[0] ?? [], generation + 1);
        paths.push(...inParent.map((path) => `${lookup?.relationshipName}.${path}`));
      } else {
        const end = await catalog.resolvePath(describe, part);
        if (end) paths.push(end.path);
      }
    }
    return paths;
  }

  /** The keys to show, the best first: the plan's, or else those by which a parent is found, and then the name. */
  #keysOf(describe: ObjectDescribe): string[][] {
    return cached(this.#keysByObject, describe, () => {
      const tables = this.#context.stage.tables.filter((table) => table.describe === describe);
      const table = tables.find(({ entry }) => entry) ?? tables[0];
      const candidates = [...(table?.keys ?? referenceKeys(describe)), defaultKey(describe)];
      const keys = candidates.filter((key) => key.join() !== 'Id');
      // A record type is `Premium`, and not `Premium;Account`.
      return ruleOf(describe.name).readonly ? keys.map((key) => key.slice(0, 1)) : keys;
    });
  }
}

function keyAmong(cells: Row, keys: string[][]): string | undefined {
  const key = keys.map((paths) => keyIn(cells, paths)?.joined).find(Boolean);
  // A file need not have a person's Name, which Salesforce puts together.
  const personName = [cells.FirstName, cells.LastName].filter(Boolean).join(' ');
  return [key, ...NAME_FIELDS.map((name) => cells[name]), personName].find(Boolean) ?? undefined;
}

import { allOf, quote } from '../../../org/soql.ts';
import type { FieldDescribe } from '../../../schema/describe.ts';
import { isPlaceholder, type RecordId, type TargetRecord } from '../../model/recordId.ts';
import type { StagedRow } from '../../model/stagedRow.ts';
import { isShifted, type Table } from '../../model/table.ts';
import { cellsSoFar } from '../../model/textIds.ts';
import type { Key } from '../../read/keys.ts';
import type { LinkedRow } from '../../store/rows/rowMatches.ts';
import type { Stage } from '../../store/stage.ts';
import type { CandidateGroup } from '../../store/valueCandidates.ts';
import { findByKey, type KeyLookup } from '../byKey.ts';
import type { Matching } from '../matching.ts';
import { hasKey, keysOf } from '../rowKeys.ts';
import type { Profiler } from './profile.ts';

/** How a row is looked for: by its ambiguous key again, or else by its name, under its closest parent if it has one. */
type Clue = { key: Key } | { name: string; parent?: LinkedRow };

/** So few names are worth adding to a search by parent, as a second filter. */
const FEW_NAMES = 100;
/** A row with no name is searched for by two values, so that it is found although one of them has changed. */
const VALUES_SEARCHED = 2;
const EMPTY_FIELDS_SEARCHED = 5;

/** Reads the records that one table's unmatched rows may match by their values. No search is made twice. */
export class CandidateSearch {
  readonly #matching: Matching;
  readonly #stage: Stage;
  readonly #table: Table;
  readonly #profiler: Profiler;
  readonly #profilers: Map<Table, Profiler>;
  readonly #laterTables: Set<Table>;
  readonly #searchesMade = new Set<string>();

  /** `profilers` has all the tables that are matched by values, parents first. */
  constructor(matching: Matching, profilers: Map<Table, Profiler>) {
    const position = [...profilers.keys()].indexOf(matching.table);
    this.#matching = matching;
    this.#stage = matching.context.stage;
    this.#table = matching.table;
    this.#profiler = profilers.get(matching.table)!;
    this.#profilers = profilers;
    this.#laterTables = new Set(profilers.keys().drop(position + 1));
  }

  /** Whether the parent's table has its turn after this one. Text may name a row of a later set. */
  comesLater(parent: LinkedRow): boolean {
    const table = this.#stage.tableOf(parent);
    return this.#laterTables.has(table) || table.set.number > this.#table.set.number;
  }

  /** For each unmatched row, the records that it competes for. A child of a new parent is new, and is left out. */
  *groups(): Generator<[number, CandidateGroup]> {
    if (!this.#stage.valueCandidates.hasAny(this.#table)) return;
    for (const [{ n }, clue] of this.#clues()) {
      if ('key' in clue) yield [n, { key: textOf(clue.key) }];
      else if (!clue.parent) yield [n, { name: clue.name }];
      else if (clue.parent.id) yield [n, { name: clue.name, parent: { field: clue.parent.field, id: clue.parent.id } }];
    }
  }

  async search(): Promise<void> {
    const { target } = this.#matching;
    const { valueCandidates } = this.#stage;
    const table = this.#table;
    const lookups: KeyLookup[] = [];
    const names = new NameFilter();
    let hasEmptyRow = false;
    for (const [row, clue] of this.#clues()) {
      if ('key' in clue) {
        const { n, identity, sourceId } = row;
        if (this.#isNewSearch(`key ${textOf(clue.key)}`))
          lookups.push({ n, identity, sourceId, key: clue.key, priority: 0 });
      } else if (clue.parent) {
        names.add(this.#profiler.nameFields(row.data)[0], row);
        for (const id of this.#possibleRecordsOf(clue.parent))
          if (!isPlaceholder(id)) valueCandidates.addSearch(table, clue.parent.field, id);
      } else {
        const fields = this.#searchableFields(row);
        for (const { name } of fields) valueCandidates.addSearch(table, name, row.data[name]!.trim());
        hasEmptyRow ||= fields.length === 0;
      }
    }

    const keepAll = (records: TargetRecord[]): void => records.forEach((record) => this.#keep(record));
    const searches = this.#profiler.fields.map((field) => {
      const filter = { path: field.name, field, values: valueCandidates.takeSearches(table, field.name) };
      return target.byField(filter, field.type === 'reference' ? names.condition() : undefined, keepAll);
    });
    if (hasEmptyRow && this.#isNewSearch('empty records'))
      searches.push(target.byCondition(this.#emptyCondition(), keepAll));
    const byKey = findByKey(this.#matching, lookups, ({ key }, record) => {
      this.#keep(record);
      valueCandidates.addWithKey(table, textOf(key), record.Id!);
    });
    await Promise.all([...searches, byKey]);
    if (table.matchesFully && this.#isNewSearch('pending inserts'))
      for (const record of target.pendingInserts()) this.#keep(record);
  }

  /** True only the first time that it is asked about this search. */
  #isNewSearch(search: string): boolean {
    if (this.#searchesMade.has(search)) return false;
    this.#searchesMade.add(search);
    return true;
  }

  *#clues(): Generator<[StagedRow, Clue]> {
    const table = this.#table;
    for (const row of this.#stage.matches.unmatched(table, { onlyAmbiguous: !table.matchesFully })) {
      const { ambiguous } = this.#stage.matches.stateOf(row.n);
      if (ambiguous !== null) {
        const key = keysOf(table, row, true).find((ranked) => ranked.key.joined === ambiguous)?.key;
        if (key) yield [row, { key }];
      } else if (!hasKey(this.#stage, row)) {
        // A parent on a cycle cannot lead the search, since it waits for this table in turn.
        const parent = this.#profiler
          .parentsOf(row)
          .find((link) => link.tableId !== table.id && !this.comesLater(link));
        const data = cellsSoFar(table, row);
        const clue = { name: this.#profiler.nameOf(data), parent };
        yield [{ ...row, data }, clue];
      }
    }
  }

  /** The children of an unmatched parent's candidates are read too, since they may show which candidate is the parent. */
  #possibleRecordsOf(parent: LinkedRow): RecordId[] {
    if (parent.id !== null) return [parent.id];
    const { valueCandidates, staged } = this.#stage;
    const profiler = this.#profilers.get(this.#stage.tableOf(parent));
    if (!profiler || !valueCandidates.hasAny(profiler.table)) return [];
    const name = profiler.nameOf(staged.get(parent.n).data);
    // Thousands of parents may share one name, and so have the same candidates.
    if (!this.#isNewSearch(`under ${parent.field} ${parent.tableId} ${name}`)) return [];
    return valueCandidates.idsIn(profiler.table, { name });
  }

  /** For a row with no parent: its name, or else its most telling values that SOQL can filter on. */
  #searchableFields({ data }: StagedRow): FieldDescribe[] {
    const [nameField] = this.#profiler.nameFields(data);
    if (nameField?.filterable) return [nameField];
    const filled = this.#profiler.fields.filter(
      (field) => isPlainFilter(this.#table, field) && data[field.name]?.trim(),
    );
    const telling = filled.filter(({ type }) => type !== 'picklist');
    return (telling.length > 0 ? telling : filled).slice(0, VALUES_SEARCHED);
  }

  /** Narrows the search for rows that have no value to search by. */
  #emptyCondition(): string | undefined {
    const optional = this.#profiler.fields.filter(
      (field) => isPlainFilter(this.#table, field) && field.nillable && !field.defaultedOnCreate,
    );
    return allOf(...optional.slice(0, EMPTY_FIELDS_SEARCHED).map(({ name }) => `${name} = null`));
  }

  #keep(record: TargetRecord): void {
    this.#stage.found.save(this.#table, record);
    this.#stage.valueCandidates.add(this.#table, record, this.#profiler.nameOf(record));
  }
}

const textOf = ({ paths, joined }: Key): string => `${paths.join()} ${joined.toLowerCase()}`;

const isPlainFilter = (table: Table, field: FieldDescribe): boolean =>
  field.filterable && !['reference', 'boolean', 'multipicklist'].includes(field.type) && !isShifted(table, field);

/** Collects the rows' names, for as long as they make a short condition that every one of the rows meets. */
class NameFilter {
  #field?: FieldDescribe;
  #names?: Set<string> = new Set();

  add(field: FieldDescribe | undefined, { data }: StagedRow): void {
    this.#field ??= field;
    if (!field?.filterable || field !== this.#field || this.#names?.size === FEW_NAMES) this.#names = undefined;
    else this.#names?.add(data[field.name]!.trim());
  }

  condition(): string | undefined {
    return this.#names && this.#field && `${this.#field.name} IN (${[...this.#names].map(quote).join()})`;
  }
}

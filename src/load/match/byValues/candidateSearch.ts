import type { Row } from '../../../core/row.ts';
import { allOf, quote } from '../../../org/soql.ts';
import type { FieldDescribe } from '../../../schema/describe.ts';
import type { StagedRow } from '../../model/stagedRow.ts';
import type { Table } from '../../model/table.ts';
import type { Key } from '../../read/keys.ts';
import type { Run } from '../../run.ts';
import type { LinkedRow } from '../../store/rows/rowMatches.ts';
import type { CandidateGroup } from '../../store/valueCandidates.ts';
import type { Foresight } from '../foresight.ts';
import { fieldsToRead } from '../found.ts';
import type { Wish } from '../offers.ts';
import { isPromised } from '../promised.ts';
import { ambiguousKeyIn, hasKey } from '../rowKeys.ts';
import { searchByKey } from '../search.ts';
import type { Profiler } from './profile.ts';

/** A row whose key is ambiguous is looked for by that key again. Any other: under its closest parent, or by its name. */
type Lead = { key: Key } | { name: string; parent?: LinkedRow };

/** So few names are worth adding to a search by parent, as a second filter. */
const FEW_NAMES = 100;
/** A row with no name is searched for by two values, so that it is found although one of them has changed. */
const VALUES_SEARCHED = 2;
const EMPTY_FIELDS_SEARCHED = 5;

/** Reads the target records that one table's unmatched rows may match by their values. No search is made twice. */
export class CandidateSearch {
  readonly #run: Run;
  readonly #table: Table;
  readonly #profiler: Profiler;
  readonly #foresight: Foresight;
  readonly #earlierProfilers: Map<Table, Profiler>;
  readonly #laterTables: Set<Table>;
  #hasPendingRecords = false;

  /** `profilers` has all the tables that are matched by values, parents first. */
  constructor(run: Run, table: Table, foresight: Foresight, profilers: Map<Table, Profiler>) {
    this.#run = run;
    this.#table = table;
    this.#profiler = profilers.get(table)!;
    this.#foresight = foresight;
    const position = [...profilers.keys()].indexOf(table);
    this.#earlierProfilers = new Map([...profilers].slice(0, position));
    this.#laterTables = new Set(profilers.keys().drop(position + 1));
  }

  /** Whether the parent's table has its turn after this one. */
  comesLater(parent: LinkedRow): boolean {
    return this.#laterTables.has(this.#run.stage.tableOf(parent));
  }

  /** The unmatched rows, each with the records that it competes for. A child of a new parent is new, and is left out. */
  *groups(): Generator<{ row: StagedRow; group: CandidateGroup }> {
    for (const { row, lead } of this.#leads()) {
      if ('key' in lead) yield { row, group: { key: textOf(lead.key) } };
      else if (!lead.parent) yield { row, group: { name: lead.name } };
      else if (lead.parent.target)
        yield { row, group: { name: lead.name, parent: { field: lead.parent.field, id: lead.parent.target } } };
    }
  }

  async search(): Promise<void> {
    const { stage, org } = this.#run;
    const table = this.#table;
    const wishes = new Map<string, Wish>();
    const unmatchedParents = new Set<number>();
    const names = new NameFilter();
    let hasEmptyRow = false;
    for (const { row, lead } of this.#leads()) {
      if ('key' in lead) {
        const key = textOf(lead.key);
        if (stage.valueCandidates.addSearch(table, '$key', key))
          wishes.set(key, { n: row.n, sourceId: row.sourceId, identity: row.identity, key: lead.key });
        continue;
      }
      const { parent } = lead;
      names.add(this.#profiler.nameFields(row.data)[0], row.data);
      if (parent?.target) stage.valueCandidates.addSearch(table, parent.field, parent.target);
      else if (parent && !unmatchedParents.has(parent.n)) {
        unmatchedParents.add(parent.n);
        this.#searchUnderCandidates(parent);
      } else if (!parent) {
        const fields = this.#searchableFields(row);
        for (const { name } of fields) stage.valueCandidates.addSearch(table, name, row.data[name]!.trim());
        hasEmptyRow ||= fields.length === 0 && stage.valueCandidates.addSearch(table, '$empty', '');
      }
    }

    const read = { object: table.describe.name, fields: fieldsToRead(table) };
    const keep = (records: Row[]): void => records.forEach((record) => this.#keep(this.#foresight.applied(record)));
    const byField = this.#profiler.fields.map((field) => {
      const isLookup = field.type === 'reference';
      const values = stage.valueCandidates.takeSearches(table, field.name).filter((id) => !isLookup || !isPromised(id));
      const where = isLookup ? names.condition() : undefined;
      return this.#foresight.search.find(org, { ...read, where }, { path: field.name, field, values }, keep);
    });
    const empty = hasEmptyRow ? [org.read.each({ ...read, where: this.#emptyCondition() }, keep)] : [];
    await Promise.all([...byField, ...empty, this.#searchKeys([...wishes.values()])]);
    if (!this.#hasPendingRecords && names.hasRows) {
      this.#hasPendingRecords = true;
      for (const record of this.#foresight.pendingRecords()) this.#keep(record);
    }
  }

  *#leads(): Generator<{ row: StagedRow; lead: Lead }> {
    const { matches } = this.#run.stage;
    const table = this.#table;
    for (const row of matches.unmatched(table, { onlyAmbiguous: !table.matchesFully }).flatMap((page) => page)) {
      const ambiguous = matches.ambiguousKeyOf(row.n);
      const key = ambiguous === null ? undefined : ambiguousKeyIn(table, row, ambiguous);
      if (key) yield { row, lead: { key } };
      else if (ambiguous === null && !hasKey(this.#run.stage, row)) {
        // A parent on a cycle cannot lead the search, since it waits for this table in turn.
        const parent = this.#profiler
          .parentsOf(row)
          .find((link) => link.tableId !== table.id && !this.comesLater(link));
        yield { row, lead: { name: this.#profiler.nameOf(row.data), parent } };
      }
    }
  }

  /** The children of a parent's candidates may show which of them is the parent, so they are read beforehand. */
  #searchUnderCandidates(parent: LinkedRow): void {
    const { stage } = this.#run;
    const profiler = this.#earlierProfilers.get(stage.tableOf(parent));
    if (!profiler || !stage.valueCandidates.hasAny(profiler.table)) return;
    const name = profiler.nameOf(stage.staged.get(parent.n).data);
    stage.valueCandidates.addSearchUnder(this.#table, parent.field, profiler.table, name);
  }

  /** For a row with no parent: its name, or else its most telling values that SOQL can filter on. */
  #searchableFields({ data }: StagedRow): FieldDescribe[] {
    const [name] = this.#profiler.nameFields(data);
    if (name?.filterable) return [name];
    const filled = this.#profiler.fields.filter(
      ({ filterable, type, name }) =>
        filterable && !['reference', 'boolean', 'multipicklist'].includes(type) && data[name]?.trim(),
    );
    const telling = filled.filter(({ type }) => type !== 'picklist');
    return (telling.length > 0 ? telling : filled).slice(0, VALUES_SEARCHED);
  }

  /** Narrows the search for rows that have no value to search by. */
  #emptyCondition(): string | undefined {
    const optional = this.#profiler.fields.filter(
      ({ filterable, nillable, defaultedOnCreate, type }) =>
        filterable && nillable && !defaultedOnCreate && !['reference', 'boolean', 'multipicklist'].includes(type),
    );
    return allOf(...optional.slice(0, EMPTY_FIELDS_SEARCHED).map(({ name }) => `${name} = null`));
  }

  async #searchKeys(wishes: Wish[]): Promise<void> {
    const keys = new Map(wishes.map(({ n, key }) => [n, textOf(key)]));
    const candidates = {
      foresight: this.#foresight,
      offer: (n: number, record: Row): void => {
        if (this.#keep(record)) this.#run.stage.valueCandidates.addWithKey(this.#table, keys.get(n)!, record.Id!);
      },
    };
    const byPaths = Map.groupBy(wishes, ({ key }) => key.paths.join()).values();
    await Promise.all(
      byPaths.map((same) => searchByKey(this.#run, this.#table, same, candidates, { priority: 0, isOrgEmpty: false })),
    );
  }

  /** Returns false for a record that an earlier step deletes. */
  #keep(record: Row): boolean {
    const { stage } = this.#run;
    if (this.#foresight.isDeleted(record.Id!)) return false;
    stage.found.save(this.#table, record);
    stage.valueCandidates.add(this.#table, record, this.#profiler.nameOf(record));
    return true;
  }
}

const textOf = ({ paths, joined }: Key): string => `${paths.join()} ${joined.toLowerCase()}`;

/** Collects the rows' names, for as long as they make a short condition that every one of the rows meets. */
class NameFilter {
  hasRows = false;
  #field?: FieldDescribe;
  #names?: Set<string> = new Set();

  add(field: FieldDescribe | undefined, cells: Row): void {
    this.hasRows = true;
    this.#field ??= field;
    if (!field?.filterable || field !== this.#field || this.#names?.size === FEW_NAMES) this.#names = undefined;
    this.#names?.add(cells[field!.name]!.trim());
  }

  condition(): string | undefined {
    return this.#names && this.#field && `${this.#field.name} IN (${[...this.#names].map(quote).join()})`;
  }
}

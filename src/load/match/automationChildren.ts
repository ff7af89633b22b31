/** Matches new rows to the records that triggers and flows have created under the rows' new parents. */
import type { Row } from '../../core/row.ts';
import { fieldAt, type FieldDescribe } from '../../schema/describe.ts';
import { isRequired } from '../../schema/fields.ts';
import type { RecordId } from '../model/recordId.ts';
import { valueToWrite } from '../model/rowChanges.ts';
import type { StagedRow } from '../model/stagedRow.ts';
import { asStored } from '../model/storedValues.ts';
import { inserts, type Table } from '../model/table.ts';
import { isNewRecord, parentLookupsOf } from '../target/automationChildren.ts';
import type { CheckContext } from '../target/context.ts';
import { defaultValueOf, isSetupLookup, Profiler } from './byValues/profile.ts';
import { identifierFields } from './identifiers.ts';
import type { Matching } from './matching.ts';
import { LiveTarget } from './targetView/liveTarget.ts';
import { cellsOf } from './targetView/targetView.ts';

/** Among more records than this with one parent and name, the closest is not worth the search. */
const MOST_COMPARED = 50;

/** Gives the text that a row and its record share, or nothing if this way of matching does not apply to them. */
type Identifier = (cells: Row) => string | undefined;

/**
 * Whether the record is kept from a search by key, because it is automation's child of one of the job's new records.
 * Say a trigger gives each account a task "Welcome". By its name, each such row would find all of them. The row is left
 * unmatched, and gets the task of its own account when it is written.
 */
export function isMatchedByParent({ context, table }: Matching, id: RecordId, n: number): boolean {
  const { journal, stage } = context;
  const isJobUnderWay = journal.job?.ended === false && !journal.idMap.isIgnored;
  if (!inserts(table) || !isJobUnderWay || !journal.undoLog.automationChildren.isUnmatched(String(id))) return false;
  const { autoCreated, links } = stage.staged.get(n);
  return !autoCreated && parentLookupsOf(table).some(({ name }) => links[name]);
}

/** Reads the records with the fields that the table writes. */
export async function readAutomationChildren(context: CheckContext, table: Table, ids: string[]): Promise<Row[]> {
  const byId = new Map<string, Row>();
  await new LiveTarget(context, table).byIds(ids, (records) => {
    for (const record of records.map(cellsOf)) byId.set(record.Id!, record);
  });
  // Oldest first, so that the same files give the same pairs.
  return [...byId.keys()].sort().map((id) => byId.get(id)!);
}

/** Pairs rows with records of the same parent, one to one: by key, else by name. Returns each paired row's record. */
export function pairWithAutomationChildren(
  context: CheckContext,
  table: Table,
  rows: StagedRow[],
  records: Row[],
): Map<StagedRow, Row> {
  const { journal, stage } = context;
  // Another batch, or another entry's key, may have taken a record meanwhile.
  const isFree = ({ Id }: Row): boolean =>
    journal.undoLog.automationChildren.isUnmatched(Id!) && stage.matches.rowsOf(Id!).length === 0;
  return new ChildPairing(context, table, rows, records.filter(isFree)).pairAll();
}

class ChildPairing {
  readonly #context: CheckContext;
  readonly #table: Table;
  readonly #profiler: Profiler;
  readonly #lookups: FieldDescribe[];
  /** The unpaired rows, each with the values that it would write. */
  readonly #rows: Map<StagedRow, Row>;
  readonly #records: Set<Row>;
  readonly #pairs = new Map<StagedRow, Row>();

  constructor(context: CheckContext, table: Table, rows: StagedRow[], records: Row[]) {
    this.#context = context;
    this.#table = table;
    this.#profiler = new Profiler(context.stage, table);
    this.#lookups = parentLookupsOf(table).filter((field) => !isSetupLookup(field));
    this.#rows = new Map(rows.map((row) => [row, this.#valuesOf(row)]));
    this.#records = new Set(records);
  }

  pairAll(): Map<StagedRow, Row> {
    const byName: Identifier = (cells) => this.#nameOf(cells) || undefined;
    for (const identifier of [...this.#keys().map(byKey), byName]) {
      this.#pairBy(identifier, (row, record) => this.#differences(row, record).length === 0);
      this.#pairBy(identifier, () => true);
    }
    const byHavingNoName: Identifier = (cells) => (this.#nameOf(cells) ? undefined : 'no name');
    this.#pairBy(byHavingNoName, (row, record) => this.#differences(row, record).length === 0);
    this.#pairBy(byHavingNoName, (row, record) => this.#isSameWithoutName(row, record));
    return this.#pairs;
  }

  /** Gives each row the closest acceptable record that has the same identifier, under one of the row's parents. */
  #pairBy(identifier: Identifier, accepts: (row: Row, record: Row) => boolean): void {
    const groupsOf = (cells: Row): string[] => {
      const text = identifier(cells);
      const parents = text === undefined ? [] : this.#lookups.filter(({ name }) => this.#isNewRecord(cells[name]));
      return parents.map(({ name }) => `${name} ${cells[name]} ${text}`);
    };
    const groups = new Map<string, Set<Row>>();
    for (const record of this.#records) {
      for (const group of groupsOf(record)) groups.set(group, (groups.get(group) ?? new Set()).add(record));
    }
    for (const [row, values] of groups.size > 0 ? this.#rows : []) {
      const [closest] = groupsOf(values)
        .flatMap((group) => groups.get(group)?.values().take(MOST_COMPARED).toArray() ?? [])
        .filter((record) => !this.#hasOtherParent(values, record) && accepts(values, record))
        .sort((a, b) => this.#differences(values, a).length - this.#differences(values, b).length);
      if (!closest) continue;
      this.#pairs.set(row, closest);
      this.#rows.delete(row);
      this.#records.delete(closest);
      for (const group of groupsOf(closest)) groups.get(group)!.delete(closest);
    }
  }

  /** The keys that the file has all parts of. A part such as `Account.Name` stands for its lookup. */
  #keys(): FieldDescribe[][] {
    const { describe, fields, keys, rule } = this.#table;
    const ownFields = identifierFields(describe).map(({ name }) => [name]);
    const ofRules = [rule.unique ?? [], rule.automationKey ?? []];
    return [...ownFields, ...keys, ...ofRules]
      .map((paths) => paths.flatMap((path) => fieldAt(describe, path) ?? []))
      .filter((key) => key.length > 0 && key.every((field) => fields.includes(field)));
  }

  /** An auto-number is no name, and neither is the id that Salesforce gives a record in place of one. */
  #nameOf(cells: Row): string {
    const name = this.#profiler.nameOf(cells);
    return name === cells.Id?.slice(0, 15).toLowerCase() ? '' : name;
  }

  /** Without a name, it takes a second shared parent, as a junction has, or a record that says nothing but what the row says. */
  #isSameWithoutName(row: Row, record: Row): boolean {
    const sharedParents = this.#lookups.filter(({ name }) => row[name] && row[name] === record[name]);
    const isUnset = (field: FieldDescribe): boolean =>
      [asStored(field, null), defaultValueOf(field)].includes(asStored(field, record[field.name]));
    return sharedParents.length > 1 || this.#differences(row, record).every(isUnset);
  }

  /** Whether the record belongs to another of the job's new records than the row, or to a parent that defines it. */
  #hasOtherParent(row: Row, record: Row): boolean {
    return this.#lookups.some((field) => {
      const { name, updateable } = field;
      if (!row[name] || !record[name] || row[name] === record[name]) return false;
      return this.#isNewRecord(record[name]) || !updateable || isRequired(this.#table.describe, field);
    });
  }

  /** Owners, record types and a name that is an id differ between orgs, and say nothing. */
  #differences(row: Row, record: Row): FieldDescribe[] {
    const isCompared = (field: FieldDescribe): boolean =>
      field.name in row && field.updateable && !isSetupLookup(field) && !this.#profiler.isNamePart(field);
    return this.#profiler.fields.filter(
      (field) => isCompared(field) && asStored(field, row[field.name]) !== asStored(field, record[field.name]),
    );
  }

  #isNewRecord(id: string | null | undefined): boolean {
    return Boolean(id) && isNewRecord(this.#context, id!);
  }

  /** A lookup whose parent has no record yet is left out. */
  #valuesOf(row: StagedRow): Row {
    const values: Row = { Id: row.sourceId };
    for (const field of this.#table.fields) {
      const value = valueToWrite(this.#table, row, field);
      if (typeof value === 'string' || value === null) values[field.name] = value;
    }
    return values;
  }
}

function byKey(key: FieldDescribe[]): Identifier {
  return (cells) => {
    const parts = key.map((field) => {
      const value = asStored(field, cells[field.name]);
      return field.caseSensitive || field.type === 'reference' ? value : value?.toLowerCase();
    });
    // Of the key `Account__c;Code__c`, the account alone does not say which record this is.
    const isOnlyLookups = key.every(({ type }) => type === 'reference');
    const isTelling = key.some(({ type }, index) => parts[index] && (isOnlyLookups || type !== 'reference'));
    return isTelling ? JSON.stringify(parts) : undefined;
  };
}

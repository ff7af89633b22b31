/** Matches new rows to the records that triggers and flows have created under the rows' new parents. */
import type { Row } from '../../core/row.ts';
import { fieldAt, type FieldDescribe } from '../../schema/describe.ts';
import { isRequired } from '../../schema/fields.ts';
import type { RecordId } from '../model/recordId.ts';
import { valueToWrite } from '../model/rowChanges.ts';
import type { StagedRow } from '../model/stagedRow.ts';
import { asKeyPart, asStored, sameValue } from '../model/storedValues.ts';
import { inserts, type Table } from '../model/table.ts';
import { isNewRecord, parentLookupsOf } from '../target/automationChildren.ts';
import type { CheckContext } from '../target/context.ts';
import { defaultValueOf, isSetupLookup, Profiler } from './byValues/profile.ts';
import { identifierFields } from './identifiers.ts';
import type { Matching } from './matching.ts';
import { LiveTarget } from './targetView/liveTarget.ts';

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
  await new LiveTarget(context, table).byIds(ids, (records) => records.forEach((one) => byId.set(one.Id!, one)));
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
  const profiler = new Profiler(stage, table);
  const lookups = parentLookupsOf(table).filter((field) => !isSetupLookup(field));
  const unpairedRows = new Map(rows.map((row) => [row, valuesToWrite(table, row)]));
  const freeRecords = new Set(records.filter(isFree));
  const pairs = new Map<StagedRow, Row>();
  const isNew = (id: string | null | undefined): boolean => Boolean(id) && isNewRecord(context, id!);
  const distance = (row: Row, record: Row): number => differences(profiler, row, record).length;
  const isEqual = (row: Row, record: Row): boolean => distance(row, record) === 0;

  /** Whether the record belongs to another of the job's new records than the row, or to a parent that defines it. */
  const hasOtherParent = (row: Row, record: Row): boolean =>
    lookups.some((field) => {
      const { name, updateable } = field;
      if (!row[name] || !record[name] || row[name] === record[name]) return false;
      return isNew(record[name]) || !updateable || isRequired(table.describe, field);
    });

  /** Without a name, it takes a second shared parent, as a junction has, or a record that says nothing but what the row says. */
  function isSameWithoutName(row: Row, record: Row): boolean {
    const sharedParents = lookups.filter(({ name }) => row[name] && row[name] === record[name]);
    const isUnset = (field: FieldDescribe): boolean =>
      [asStored(field, null), defaultValueOf(field)].includes(asStored(field, record[field.name]));
    return sharedParents.length > 1 || differences(profiler, row, record).every(isUnset);
  }

  /** Gives each row the closest acceptable record that has the same identifier, under one of the row's parents. */
  function pairBy(identifier: Identifier, accepts: (row: Row, record: Row) => boolean): void {
    const groupsOf = (cells: Row): string[] => {
      const text = identifier(cells);
      const parents = text === undefined ? [] : lookups.filter(({ name }) => isNew(cells[name]));
      return parents.map(({ name }) => `${name} ${cells[name]} ${text}`);
    };
    const groups = new Map<string, Set<Row>>();
    for (const record of freeRecords) {
      for (const group of groupsOf(record)) groups.set(group, (groups.get(group) ?? new Set()).add(record));
    }
    for (const [row, values] of groups.size > 0 ? unpairedRows : []) {
      const [closest] = groupsOf(values)
        .flatMap((group) => groups.get(group)?.values().take(MOST_COMPARED).toArray() ?? [])
        .filter((record) => !hasOtherParent(values, record) && accepts(values, record))
        .sort((a, b) => distance(values, a) - distance(values, b));
      if (!closest) continue;
      pairs.set(row, closest);
      unpairedRows.delete(row);
      freeRecords.delete(closest);
      for (const group of groupsOf(closest)) groups.get(group)!.delete(closest);
    }
  }

  const byName: Identifier = (cells) => nameOf(profiler, cells) || undefined;
  for (const identifier of [...keysInFile(table).map(byKey), byName]) {
    pairBy(identifier, isEqual);
    pairBy(identifier, () => true);
  }
  const byHavingNoName: Identifier = (cells) => (nameOf(profiler, cells) ? undefined : 'no name');
  pairBy(byHavingNoName, isEqual);
  pairBy(byHavingNoName, isSameWithoutName);
  return pairs;
}

/** The keys that the file has all parts of. A part such as `Account.Name` stands for its lookup. */
function keysInFile({ describe, fields, keys, rule }: Table): FieldDescribe[][] {
  const ownFields = identifierFields(describe).map(({ name }) => [name]);
  const ofRules = [rule.unique ?? [], rule.automationKey ?? []];
  return [...ownFields, ...keys, ...ofRules]
    .map((paths) => paths.flatMap((path) => fieldAt(describe, path) ?? []))
    .filter((key) => key.length > 0 && key.every((field) => fields.includes(field)));
}

/** An auto-number is no name, and neither is the id that Salesforce gives a record in place of one. */
function nameOf(profiler: Profiler, cells: Row): string {
  const name = profiler.nameOf(cells);
  return name === cells.Id?.slice(0, 15).toLowerCase() ? '' : name;
}

/** Owners, record types and a name that is an id differ between orgs, and say nothing. */
function differences(profiler: Profiler, row: Row, record: Row): FieldDescribe[] {
  const isCompared = (field: FieldDescribe): boolean =>
    field.name in row && field.updateable && !isSetupLookup(field) && !profiler.isNamePart(field);
  return profiler.fields.filter((field) => isCompared(field) && !sameValue(field, row[field.name], record[field.name]));
}

/** A lookup whose parent has no record yet is left out. */
function valuesToWrite(table: Table, row: StagedRow): Row {
  const values: Row = { Id: row.sourceId };
  for (const field of table.fields) {
    const value = valueToWrite(table, row, field);
    if (typeof value === 'string' || value === null) values[field.name] = value;
  }
  return values;
}

function byKey(key: FieldDescribe[]): Identifier {
  return (cells) => {
    const parts = key.map((field) => asKeyPart(field, cells[field.name]));
    // Of the key `Account__c;Code__c`, the account alone does not say which record this is.
    const isOnlyLookups = key.every(({ type }) => type === 'reference');
    const isTelling = key.some(({ type }, index) => parts[index] && (isOnlyLookups || type !== 'reference'));
    return isTelling ? JSON.stringify(parts) : undefined;
  };
}

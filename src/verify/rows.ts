import { shortened } from '../core/format.ts';
import { bundle } from '../core/messages.ts';
import { shownTargetValue } from '../load/changes/hiddenValues.ts';
import { sameValue } from '../load/model/storedValues.ts';
import { deletesAfter } from '../load/model/plannedSteps.ts';
import { isPlaceholder } from '../load/model/recordId.ts';
import type { StagedRow } from '../load/model/stagedRow.ts';
import { inserts, isWritten, placeOf, type Table } from '../load/model/table.ts';
import { keepsEarlierShift } from '../load/read/dateShift.ts';
import { keyIn } from '../load/read/keys.ts';
import { valueToWrite } from '../load/model/rowChanges.ts';
import type { CheckContext } from '../load/target/context.ts';
import { isChangedByOrg } from '../load/target/orgChanges.ts';
import { sameName, type FieldDescribe } from '../schema/describe.ts';
import { looksMasked } from '../schema/encryptedText.ts';
import { isRestamped } from '../schema/rules.ts';
import { MISSING_PARENT, type Difference, type Report } from './differences.ts';

const messages = bundle('subset.verify');

const CHARACTERS_SHOWN = 40;

type Finding = Omit<Difference, 'set' | 'object' | 'row' | 'line'>;

/**
 * Compares a matched table with the org. A value that a later set overwrites, or a record that it deletes, is no
 * difference. Nor is a value of reference data, which import never overwrites. Returns how many such rows differ.
 */
export function compareRows(context: CheckContext, table: Table, report: Report): number {
  const { stage } = context;
  const laterTables = stage.tables.filter(
    (other) => other.id > table.id && other.describe === table.describe && isWritten(other),
  );
  const mayBeDeletedLater = isDeletedLater(context, table);
  const laterTablesLoading = (id: string): Table[] =>
    stage.matches
      .rowsOf(id)
      .filter(({ filtered }) => !filtered)
      .map((row) => stage.tableOf(row))
      .filter((other) => laterTables.includes(other));

  function* differentFields(row: StagedRow, targetId: string): Generator<Finding> {
    for (const field of comparedFields(table, row)) {
      const expected = valueToWrite(table, row, field);
      const actual = row.current?.[field.name]?.toString() ?? null;
      if (expected === undefined || sameValue(field, expected, actual)) continue;
      if (field.name === 'OwnerId' && context.journal.refusedOwners.has(table.describe.name, String(expected)))
        continue;
      if (keepsEarlierShift(context, table, row, field)) continue;
      // Without View Encrypted Data, the org shows only a mask of the value.
      if (expected !== null && looksMasked(field, actual)) continue;
      const isOverwritten = laterTablesLoading(targetId).some(
        ({ operation, fields }) => operation !== 'Insert' && fields.includes(field),
      );
      if (isOverwritten || (isPlaceholder(expected) && mayBeDeletedLater)) continue;
      const kind = field.type === 'reference' ? 'link' : 'value';
      yield {
        kind: isChangedByOrg(context, row, field, expected) ? 'changedByOrg' : kind,
        targetId,
        field: field.name,
        expected: isPlaceholder(expected) ? MISSING_PARENT : expected,
        actual: shownTargetValue(context.plan, table.describe, field, actual),
      };
    }
  }

  function findingsOf(row: StagedRow): Iterable<Finding> {
    const { n, target } = row;
    if (table.operation === 'DeleteHierarchy') {
      return target && laterTablesLoading(target).length === 0 ? [{ kind: 'extra', targetId: target }] : [];
    }
    if (target) return differentFields(row, target);
    if (stage.matches.stateOf(n).ambiguous !== null) return [{ kind: 'ambiguous' }];
    return inserts(table) && !mayBeDeletedLater && !stage.actions.isLeftOut(n) ? [{ kind: 'missing' }] : [];
  }

  const differenceOf = (row: StagedRow, finding: Finding): Difference => ({
    set: table.set.number,
    object: table.describe.name,
    ...labelsOf(table, row),
    line: row.line,
    ...finding,
  });
  let referenceRows = 0;
  let example: Difference | undefined;
  for (const row of stage.actions.rowsWith(table, ['insert', 'matchAfterParent', 'update', 'keep', 'none'])) {
    if (row.target && isWritten(table) && table.entry?.skipExistingRecords) {
      const finding = differentFields(row, row.target).find(({ kind }) => kind !== 'changedByOrg');
      if (!finding) continue;
      referenceRows++;
      example ??= differenceOf(row, finding);
    } else {
      for (const finding of findingsOf(row)) report(differenceOf(row, finding));
    }
  }
  if (example) noteReferenceRows(context, table, referenceRows, example);
  return referenceRows;
}

function noteReferenceRows({ diagnostics }: CheckContext, table: Table, count: number, example: Difference): void {
  const { row, name, field, expected, actual } = example;
  const values = [expected, actual].map((value) => shortened(value ?? '', CHARACTERS_SHOWN));
  const tokens = [placeOf(table), count, name ?? row, field, ...values];
  diagnostics.info(messages.getMessage('note.referenceDataDiffers', tokens));
}

/** An id means nothing to a reader, so a row that has no other key gets its name too. */
function labelsOf({ keys }: Table, { data, sourceId }: StagedRow): Pick<Difference, 'row' | 'name'> {
  const key = keys.map((paths) => keyIn(data, paths)?.joined).findLast(Boolean);
  if (key && key !== sourceId) return { row: key };
  const personName = [data.FirstName, data.LastName].filter(Boolean).join(' ');
  // A line item has no name of its own in the file, but has its product's and its opportunity's.
  const parentNames = Object.keys(data).flatMap((column) => (isParentName(column) && data[column]) || []);
  const name = [data.Name, personName, data.Subject, data.Title, parentNames.join(', ')].find(Boolean);
  return { row: sourceId ?? '', ...(name && { name }) };
}

const isParentName = (column: string): boolean => /^\w+\.Name$/.test(column) && !column.startsWith('Owner.');

/** Whether a later step deletes records of the table's object, or of one of its parents. */
function isDeletedLater({ plan }: CheckContext, { set, describe, lookups }: Table): boolean {
  const objects = [describe.name, ...lookups.flatMap(({ parents }) => parents)];
  return deletesAfter(plan, set).some(({ entries }) =>
    entries.some(({ entry }) => objects.some((name) => sameName(name, entry.object))),
  );
}

/** The fields that import writes to the row's record. A record that the org creates gets them only if its rule says so. */
function comparedFields(table: Table, { autoCreated }: StagedRow): FieldDescribe[] {
  const { update } = table.rule.autoCreation ?? {};
  const updatesAutoCreated = update === 'asPlanned' ? table.operation !== 'Insert' : update === true;
  if (autoCreated && !updatesAutoCreated) return [];
  // Reference data that the org already had has an owner and audit fields of its own.
  if (table.entry?.skipExistingRecords)
    return table.fields.filter(({ name, updateable }) => updateable && name !== 'OwnerId' && !isRestamped(name));
  const isInserted = inserts(table) && !autoCreated;
  return table.fields.filter(({ name, updateable }) => !isRestamped(name) && (updateable || isInserted));
}

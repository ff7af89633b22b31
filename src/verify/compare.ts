import { sameName, type FieldDescribe } from '../schema/describe.ts';
import { looksMasked } from '../schema/encryptedText.ts';
import { isRestamped } from '../schema/rules.ts';
import { sameValue } from '../load/compare.ts';
import { keyIn } from '../load/read/keys.ts';
import { isPlaceholder } from '../load/model/recordId.ts';
import { wanted } from '../load/records.ts';
import type { Run } from '../load/run.ts';
import { idsOf, type StagedRow } from '../load/store/stage.ts';
import { deletesAfter } from '../load/model/plannedSteps.ts';
import { inserts, isWritten, type Table } from '../load/model/table.ts';
import { MISSING_PARENT, type Difference, type Report } from '../load/model/difference.ts';

type Finding = Omit<Difference, 'set' | 'object' | 'row' | 'line'>;

/** Compares a matched table with the org. What a later set overwrites or deletes is that set's to answer for. */
export function compareTable(run: Run, table: Table, report: Report): void {
  const { stage } = run;
  const later = stage.tables.filter(
    (other) => other.id > table.id && other.describe === table.describe && isWritten(other),
  );
  const deletedLater = isDeletedLater(run, table);
  const isLoadedBy = (tables: Table[], { target }: StagedRow): boolean =>
    stage.db.get(`SELECT 1 FROM rows WHERE target = ? AND +tableId IN ${idsOf(tables)} AND NOT filtered`, target) !==
    undefined;

  function* findingsOf(row: StagedRow): Generator<Finding> {
    if (table.operation === 'DeleteHierarchy') {
      if (row.target && !isLoadedBy(later, row)) yield { kind: 'extra', targetId: row.target };
    } else if (row.target) {
      for (const field of comparedFields(table, row)) {
        const expected = wanted(table, row, field);
        const actual = row.current?.[field.name]?.toString() ?? null;
        if (expected === undefined || sameValue(field, expected, actual)) continue;
        // Without View Encrypted Data, the org shows only a mask of the value.
        if (expected !== null && looksMasked(field, actual)) continue;
        const overwriting = later.filter(({ operation, fields }) => operation !== 'Insert' && fields.includes(field));
        if (isLoadedBy(overwriting, row) || (isPlaceholder(expected) && deletedLater)) continue;
        const kind = field.type === 'reference' ? 'link' : 'value';
        yield { kind, targetId: row.target, field: field.name, expected: isPlaceholder(expected) ? MISSING_PARENT : expected, actual };
      }
    } else if (stage.db.get('SELECT 1 FROM rows WHERE n = ? AND ambiguous IS NOT NULL', row.n)) {
      yield { kind: 'ambiguous' };
    } else if (inserts(table) && !deletedLater && !stage.actions.isLeftOut(row.n)) yield { kind: 'missing' };
  }

  stage.each(table, 'NOT r.filtered', (row) => {
    for (const finding of findingsOf(row)) {
      const label = table.keys.map((paths) => keyIn(row.data, paths)?.joined).findLast(Boolean) ?? row.sourceId ?? '';
      report({ set: table.set.number, object: table.describe.name, row: label, line: row.line, ...finding });
    }
  });
}

/** Whether a later step deletes rows of the table's object, or of one of its parents. */
function isDeletedLater({ plan }: Run, { set, describe, lookups }: Table): boolean {
  const objects = [describe.name, ...lookups.flatMap(({ parents }) => parents)];
  return deletesAfter(plan, set).some(({ entries }) =>
    entries.some(({ entry }) => objects.some((name) => sameName(name, entry.object))),
  );
}

/** The fields that import writes to the row. */
function comparedFields(table: Table, { made }: StagedRow): FieldDescribe[] {
  const { update } = table.rule.madeByOrg ?? {};
  const getsValues = !made || (update === 'asPlanned' ? table.operation !== 'Insert' : update === true);
  if (!getsValues || table.entry?.skipExistingRecords) return [];
  return table.fields.filter(({ name, updateable }) => !isRestamped(name) && (updateable || (inserts(table) && !made)));
}

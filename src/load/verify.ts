import { sameName, type FieldDescribe } from '../graph/describe.ts';
import { isRestamped, ruleOf } from '../graph/rules.ts';
import { sameValue } from './compare.ts';
import { keyIn } from './input/keys.ts';
import { NOT_YET, wanted } from './records.ts';
import type { Run } from './run.ts';
import { idsOf, type StagedRow } from './stage.ts';
import type { DeleteStep } from './steps.ts';
import { inserts, isWritten, type Table } from './table.ts';

export type Difference = {
  set: number;
  object: string;
  /** `missing`: a row of the file is not in the org. `extra`: the org has a row that the plan deletes. */
  kind: 'missing' | 'extra' | 'ambiguous' | 'value' | 'link';
  /** The row's key, or else its id in the file. */
  row: string;
  line?: number;
  targetId?: string;
  field?: string;
  expected?: string | null;
  actual?: string | null;
};

type Report = (difference: Difference) => void;

const givesMadeRowsValues = ({ rule, operation }: Table): boolean =>
  rule.madeByOrg?.update === 'asPlanned' ? operation !== 'Insert' : rule.madeByOrg?.update === true;

/** Compares a matched table with the org. What a later set overwrites or deletes is that set's to answer for. */
export function compareTable({ stage }: Run, table: Table, deletes: DeleteStep[], report: Report): void {
  const later = stage.tables.filter(
    (other) => other.id > table.id && other.describe === table.describe && isWritten(other),
  );
  const deletedLater = deletes.some(
    ({ number, entries }) =>
      number > table.set.number * 3 + 1 &&
      entries.some(
        ({ entry }) =>
          sameName(entry.object, table.describe.name) ||
          table.lookups.some(({ parents }) => parents.some((name) => sameName(name, entry.object))),
      ),
  );
  const overwritten = (row: StagedRow, field: FieldDescribe): boolean =>
    later.some(
      (other) =>
        other.operation !== 'Insert' &&
        other.fields.includes(field) &&
        stage.db.get('SELECT 1 FROM rows WHERE target = ? AND tableId = ? AND NOT filtered', row.target, other.id),
    );
  stage.each(table, 'NOT r.filtered', (row) => {
    const label = table.keys.map((paths) => keyIn(row.data, paths)?.joined).findLast(Boolean) ?? row.sourceId ?? '';
    const about = { set: table.set.number, object: table.describe.name, row: label, line: row.line };
    const isAmbiguous = (): boolean => stage.count(table, `r.n = ${row.n} AND r.ambiguous IS NOT NULL`) > 0;
    if (table.operation === 'DeleteHierarchy') {
      const refilled = `SELECT 1 FROM rows WHERE target = ? AND tableId IN ${idsOf(later)}`;
      if (row.target && !stage.db.get(refilled, row.target)) report({ ...about, kind: 'extra', targetId: row.target });
    } else if (!row.target) {
      if (isAmbiguous()) report({ ...about, kind: 'ambiguous' });
      else if (inserts(table) && !deletedLater) report({ ...about, kind: 'missing' });
    } else if (!table.entry?.skipExistingRecords && (!row.made || givesMadeRowsValues(table))) {
      for (const field of table.fields.filter(({ updateable }) => updateable || (inserts(table) && !row.made))) {
        if (isRestamped(field.name)) continue;
        const expected = wanted(table, row, field);
        const actual = row.current?.[field.name] ?? null;
        if (expected === undefined || sameValue(field, expected, actual) || overwritten(row, field)) continue;
        if (expected === NOT_YET && deletedLater) continue;
        const kind = field.type === 'reference' ? 'link' : 'value';
        report({ ...about, kind, targetId: row.target, field: field.name, expected, actual });
      }
    }
  });
}

/** The rows that a delete's query selects and that no later load accounts for. */
export async function findExtraRows(
  { stage, org }: Run,
  { set, number, entries }: DeleteStep,
  report: Report,
): Promise<void> {
  for (const { entry } of entries) {
    const { where, limit } = entry.deleteQuery ?? entry.query;
    const describe = await org.catalog.describe(entry.object);
    const keyed = stage.tables.some(
      (table) => table.entry?.place === entry.place && table.operation === 'DeleteHierarchy',
    );
    if (!describe || keyed || limit !== undefined || entry.master === false) continue;
    const refills = stage.tables.filter((table) => table.describe === describe && table.set.number * 3 + 1 > number);
    const { undeletableIf = '', madeByOrg } = ruleOf(describe.name);
    const fields = [
      'Id',
      ...describe.fields.filter(({ name }) => ruleOf(describe.name).carry?.includes(name)).map(({ name }) => name),
    ];
    await org.read.each({ object: describe.name, fields, where }, (rows) => {
      for (const row of rows) {
        if (row[undeletableIf] === 'true' || madeByOrg?.when({ row, parent: () => undefined })) continue;
        if (stage.db.get(`SELECT 1 FROM rows WHERE target = ? AND tableId IN ${idsOf(refills)}`, row.Id!)) continue;
        report({ set: set.number, object: describe.name, kind: 'extra', row: row.Id!, targetId: row.Id! });
      }
    });
  }
}

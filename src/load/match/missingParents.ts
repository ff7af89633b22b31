/** Leaves out the rows that cannot exist without a parent which nobody could supply, and their descendants. */
import { bundle } from '../../core/messages.ts';
import { fieldOf, type FieldDescribe } from '../../schema/describe.ts';
import { isRequired } from '../../schema/fields.ts';
import { cascades } from '../../schema/rank.ts';
import type { StagedRow } from '../model/stagedRow.ts';
import { inserts, isWritten, type Lookup, type Table } from '../model/table.ts';
import { keyIn } from '../read/keys.ts';
import type { CheckContext } from '../run.ts';
import type { Stage } from '../store/stage.ts';
import { hasRealId } from './matching.ts';

const messages = bundle('load.match');

const LINES_NAMED = 10;

/** A custom setting's user or profile. A row inserted without it would apply to the whole org. */
const SETTING_OWNER = 'SetupOwnerId';

type Reason = 'parentNotInSource' | 'parentNotWritable' | 'parentLeftOut' | 'settingOwnerMissing';

export function leaveOutRowsWithoutParents({ stage, diagnostics }: CheckContext, tables: Table[]): void {
  const written = tables.filter(isWritten);
  const leftOut: number[] = [];
  for (const table of written) {
    for (const lookup of table.lookups.filter(({ field }) => isNeeded(table, field))) {
      const parents = stage.actions.absentParents(table, lookup.field.name);
      const byReason = Map.groupBy(parents, (n) => reasonFor(stage, lookup, stage.staged.get(n)));
      for (const [reason, absent] of byReason) {
        if (!reason) continue;
        const children = absent
          .flatMap((n) => stage.matches.childrenOf(n))
          .filter(
            ({ n, tableId, field }) => tableId === table.id && field === lookup.field.name && stage.actions.leaveOut(n),
          )
          .map(({ n }) => n);
        if (children.length === 0) continue;
        for (const n of children) leftOut.push(n);
        const parent = stage.staged.get(absent[0]!);
        const tokens = [...describeRows(stage, children), lookup.field.name, labelOf(stage, parent)];
        diagnostics.warn(messages.getMessage(`warning.${reason}`, tokens));
      }
    }
  }
  const descendants = leaveOutDescendants(stage, leftOut);
  for (const rows of Map.groupBy(descendants, ({ tableId }) => tableId).values())
    diagnostics.warn(
      messages.getMessage(
        'warning.descendantsLeftOut',
        describeRows(
          stage,
          rows.map(({ n }) => n),
        ),
      ),
    );
}

const isNeeded = ({ describe }: Table, field: FieldDescribe): boolean =>
  field.name === SETTING_OWNER || (field.name !== 'OwnerId' && isRequired(describe, field));

/** Undefined where the user can supply the parent, as by fixing a mistyped key. The check refuses such a job. */
function reasonFor(stage: Stage, lookup: Lookup, parent: StagedRow): Reason | undefined {
  if (lookup.field.name === SETTING_OWNER) return 'settingOwnerMissing';
  const table = stage.tableOf(parent);
  if (table.rule.readonly || table.rule.copiedAsFile) return undefined;
  if (hasRealId(parent) && stage.actions.isSourceIdLeftOut(parent.sourceId!)) return 'parentLeftOut';
  const sameObject = stage.tables.filter(
    (other) => other.describe === table.describe && other.set.number <= table.set.number,
  );
  const isMeantToInsert = ({ entry }: Table): boolean => entry?.operation === 'Insert' || entry?.operation === 'Upsert';
  if (sameObject.some((other) => isMeantToInsert(other) && !inserts(other))) return 'parentNotWritable';
  // An export writes a parent's key, or its row, whenever it can read the parent.
  const isBareId =
    parent.line === 0 &&
    hasRealId(parent) &&
    !table.keys.some((paths) => paths.join() !== 'Id' && keyIn(parent.data, paths));
  const wouldBeNamed = lookup.paths.length > 0 || sameObject.some(({ path }) => path);
  return isBareId && wouldBeNamed ? 'parentNotInSource' : undefined;
}

/** A row that merely mentions a left-out row is still loaded, without that lookup. */
function leaveOutDescendants(stage: Stage, leftOut: number[]): Array<{ n: number; tableId: number }> {
  const descendants: Array<{ n: number; tableId: number }> = [];
  const parents = [...leftOut];
  while (parents.length > 0) {
    const parent = stage.staged.get(parents.pop()!);
    for (const child of stage.matches.childrenOf(parent.n)) {
      const { describe } = stage.tableOf(child);
      const field = fieldOf(describe, child.field);
      const belongsToParent = field
        ? isRequired(describe, field) || cascades({ child: describe, field, parent: stage.tableOf(parent).describe })
        : child.field === 'createdBy' || child.field === 'sameRecord';
      if (!belongsToParent || !stage.actions.leaveOut(child.n)) continue;
      descendants.push(child);
      parents.push(child.n);
    }
  }
  return descendants;
}

/** The object, the count, the file and the first lines of some rows of one table. */
function describeRows(stage: Stage, numbers: number[]): Array<string | number | undefined> {
  const first = stage.staged.getAll(numbers.toSorted((a, b) => a - b).slice(0, LINES_NAMED));
  const table = stage.tableOf(first[0]!);
  const lines = first.map(({ line }) => line).join(', ') + (numbers.length > LINES_NAMED ? ', …' : '');
  return [table.describe.name, numbers.length, table.path, lines];
}

/** How messages name a parent: by its object, and its key or else its source id. */
export function labelOf(stage: Stage, row: StagedRow): string {
  const table = stage.tableOf(row);
  const key = table.keys.map((paths) => keyIn(row.data, paths)).find(Boolean);
  return `${table.describe.name} "${key?.joined ?? row.sourceId}"`;
}

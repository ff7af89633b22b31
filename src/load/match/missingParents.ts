/** Leaves out the rows that cannot exist without a parent which nobody could supply, and their descendants. */
import { bundle } from '../../core/messages.ts';
import { fieldOf, type FieldDescribe } from '../../schema/describe.ts';
import { isRequired } from '../../schema/fields.ts';
import { cascades } from '../../schema/rank.ts';
import type { StagedRow } from '../model/stagedRow.ts';
import { inserts, isWritten, type Lookup, type Table } from '../model/table.ts';
import { keyIn } from '../read/keys.ts';
import type { CheckContext } from '../target/context.ts';
import type { Stage } from '../store/stage.ts';
import { hasRealId } from './matching.ts';
import { whereRows } from './whereRows.ts';

const messages = bundle('load.match');

const LINES_NAMED = 10;

/** A custom setting's user or profile. A row inserted without it would apply to the whole org. */
const SETTING_OWNER = 'SetupOwnerId';

type Reason = 'parentNotInSource' | 'parentNotWritable' | 'parentLeftOut' | 'settingOwnerMissing';

export function leaveOutRowsWithoutParents(context: CheckContext, tables: Table[]): void {
  const { stage, diagnostics } = context;
  const leftOut = tables.filter(isWritten).flatMap((table) => {
    const needed = table.lookups.filter(({ field }) => isNeeded(table, field));
    return needed.flatMap((lookup) => leaveOutChildren(context, table, lookup));
  });
  for (const rows of Map.groupBy(leaveOutDescendants(stage, leftOut), ({ tableId }) => tableId).values()) {
    const numbers = rows.map(({ n }) => n);
    diagnostics.warn(messages.getMessage('warning.descendantsLeftOut', describeRows(context, numbers)));
  }
}

/** Leaves out the table's new rows whose parent in this lookup cannot be supplied, and returns their numbers. */
function leaveOutChildren(context: CheckContext, table: Table, lookup: Lookup): number[] {
  const { stage, diagnostics } = context;
  const { name } = lookup.field;
  const byReason = Map.groupBy(stage.actions.absentParents(table, name), (n) =>
    reasonFor(stage, lookup, stage.staged.get(n)),
  );
  return [...byReason].flatMap(([reason, parents]) => {
    if (!reason) return [];
    const children = parents.flatMap((parent) => stage.links.childrenOf(parent, table, name));
    const leftOut = children.filter((n) => stage.actions.leaveOut(n));
    const tokens = [...describeRows(context, leftOut), name, labelOf(stage, stage.staged.get(parents[0]!))];
    diagnostics.warn(messages.getMessage(`warning.${reason}`, tokens));
    return leftOut;
  });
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

/** The object, the count and the place of some rows of one table. */
function describeRows(context: CheckContext, numbers: number[]): Array<string | number> {
  const { stage } = context;
  const first = stage.staged.getAll(numbers.toSorted((a, b) => a - b).slice(0, LINES_NAMED));
  const table = stage.tableOf(first[0]!);
  const where = whereRows(context, table, ...first.map(({ line }) => line));
  return [table.describe.name, numbers.length, where + (numbers.length > LINES_NAMED ? ', …' : '')];
}

/** How messages name a parent: by its object, and its key or else its source id. */
export function labelOf(stage: Stage, row: StagedRow): string {
  const table = stage.tableOf(row);
  const key = table.keys.map((paths) => keyIn(row.data, paths)).find(Boolean);
  return `${table.describe.name} "${key?.joined ?? row.sourceId}"`;
}

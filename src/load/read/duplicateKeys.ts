import { ruleOf } from '../../schema/rules.ts';
import { bundle } from '../../core/messages.ts';
import type { CheckContext } from '../target/context.ts';
import type { StagedRow } from '../model/stagedRow.ts';
import { isWritten, type Lookup, type Table } from '../model/table.ts';
import { keyIn } from './keys.ts';
import type { ParentReference } from './parentReference.ts';

const messages = bundle('load.read');

/** The one of the files' rows that a reference means. Undefined if there is none, or if the target must tell. */
export function chooseAmong(
  { stage, diagnostics }: CheckContext,
  found: StagedRow[],
  lookup: Lookup,
  { child, id, keys }: ParentReference,
): StagedRow | undefined {
  if (found.length < 2) return found[0];
  const loaded = found.filter(({ n }) => !stage.staged.isFiltered(n));
  // A row that is repeated, or whose object is listed twice, counts once.
  const copies = Map.groupBy(
    loaded.length > 0 ? loaded : found,
    (row) => stage.tableOf(row).describe.name + JSON.stringify(row.data),
  );
  const candidates = [...copies.values()].map(([first]) => first!);
  if (candidates.length === 1) return candidates[0];

  const table = stage.tableOf(child);
  const [sibling, other] = candidates.filter((row) => haveSameParents(table, child, stage.tableOf(row), row));
  if (sibling && !other) {
    diagnostics.info(messages.getMessage('note.siblingChosen', [table.path, lookup.field.name]));
    return sibling;
  }
  const tables = [...new Set(candidates.map((row) => stage.tableOf(row)))];
  if (tables.length === 1 && !isWritten(tables[0]!)) return undefined;
  const paths = tables.map(({ path }) => path).join(', ');
  const lines = candidates.map(({ line }) => line).join(', ');
  const tokens = [table.path, lookup.field.name, keys[0]?.joined ?? id, paths, lines];
  diagnostics.error(messages.createError('error.ambiguousParentInFile', tokens));
  return candidates[0];
}

/**
 * Whether two rows have a parent in common and differ in none. If two processes each have a state "Done", a step
 * means the state of its own process. Owners and record types do not count.
 */
function haveSameParents(table: Table, row: StagedRow, otherTable: Table, other: StagedRow): boolean {
  const shared = table.lookups.filter(
    ({ field, parents }) =>
      otherTable.lookups.some((theirs) => theirs.field.name === field.name) &&
      !parents.some((name) => name === otherTable.describe.name || ruleOf(name).readonly),
  );
  const parentsOf = ({ data }: StagedRow): Array<string | undefined> =>
    shared.map(({ field, paths }) => data[field.name] ?? keyIn(data, paths, `${field.relationshipName}.`)?.joined);
  const ours = parentsOf(row);
  const theirs = parentsOf(other);
  return ours.some(Boolean) && ours.every((parent, index) => parent === theirs[index]);
}

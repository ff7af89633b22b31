import { ruleOf } from '../../schema/rules.ts';
import { bundle } from '../../core/messages.ts';
import type { Run } from '../run.ts';
import type { StagedRow } from '../store/stage.ts';
import { isWritten, type Lookup, type Table } from '../model/table.ts';
import { keyIn } from './keys.ts';
import type { Reference } from './reference.ts';

const messages = bundle('load.read');

/** The one of the files' rows that a reference means. Undefined if there is none, or if the target must tell. */
export function chooseAmong(
  { stage, diagnostics }: Run,
  found: StagedRow[],
  lookup: Lookup,
  { child, id, keys }: Reference,
): StagedRow | undefined {
  if (found.length < 2) return found[0];
  const loaded = found.filter(({ n }) => !stage.db.number('SELECT filtered FROM rows WHERE n = ?', n));
  // A row that is repeated, or whose object is listed twice, is no rival of its own.
  const copies = Map.groupBy(
    loaded.length > 0 ? loaded : found,
    (row) => stage.tableOf(row).describe.name + JSON.stringify(row.data),
  );
  const rivals = [...copies.values()].map(([first]) => first!);
  if (rivals.length === 1) return rivals[0];

  const table = stage.tableOf(child);
  const [sibling, other] = rivals.filter((row) => haveSameParents(table, child, stage.tableOf(row), row));
  if (sibling && !other) {
    diagnostics.info(messages.getMessage('note.siblingChosen', [table.path, lookup.field.name]));
    return sibling;
  }
  const tables = [...new Set(rivals.map((row) => stage.tableOf(row)))];
  if (tables.length === 1 && !isWritten(tables[0]!)) return undefined;
  const paths = tables.map(({ path }) => path).join(', ');
  const tokens = [
    table.path,
    lookup.field.name,
    keys[0]?.joined ?? id,
    paths,
    rivals.map(({ line }) => line).join(', '),
  ];
  diagnostics.error(messages.createError('error.ambiguousParentInFile', tokens));
  return rivals[0];
}

/**
 * Whether two rows agree in every lookup that both have, and have one: a step and the state that it leads to are
 * of one process. Owners and record types tie no rows together.
 */
function haveSameParents(table: Table, row: StagedRow, otherTable: Table, other: StagedRow): boolean {
  const shared = table.lookups.filter(
    ({ field, parents }) =>
      otherTable.lookups.some((theirs) => theirs.field.name === field.name) &&
      !parents.some((name) => name === otherTable.describe.name || ruleOf(name).readonly),
  );
  const parentsOf = ({ data }: StagedRow): Array<string | undefined> =>
    shared.map(({ field, paths }) => data[field.name] ?? keyIn(data, paths, `${field.relationshipName}.`)?.joined);
  const [ours, theirs] = [parentsOf(row), parentsOf(other)];
  return ours.some(Boolean) && ours.every((parent, index) => parent === theirs[index]);
}

import type { ObjectSet } from '../../plan/plan.ts';
import type { Stage } from '../store/stage.ts';

/**
 * For `sf subset copy`, marks every row but the named records and their children, so that a parent which the target
 * has is not updated. This goes by row and not by entry: a named account and its parent account share one file.
 */
export function markParentOnlyRows(stage: Stage, set: ObjectSet): void {
  const { namedRecords, children = [] } = set.subset ?? {};
  if (!namedRecords) return;
  const tables = stage.tablesOf(set);
  const lookups = children.flatMap(({ relationship }) => {
    const [object, field] = relationship.split(/[.$]/) as [string, string];
    const entry = set.entries.find((candidate) => candidate.object === object)!;
    const table = stage.tableOfEntry(entry);
    return table ? { table, field: entry.fieldMapping.fields[field] ?? field } : [];
  });
  // Selection brings parts, such as the lines of a CPQ quote, although `children` does not list them.
  for (const table of tables) for (const field of Object.keys(table.rule.partOf ?? {})) lookups.push({ table, field });
  // The values of a person account's contact are written through the account.
  const otherHalves = namedRecords
    .flatMap((id) => stage.staged.withSourceId(tables, id))
    .flatMap((row) => {
      const { otherHalf } = stage.tableOf(row).rule;
      return otherHalf && row.data[otherHalf.flag] === 'true' ? (row.data[otherHalf.lookup] ?? []) : [];
    });
  stage.staged.markParentOnlyExcept([...namedRecords, ...otherHalves], lookups);
}

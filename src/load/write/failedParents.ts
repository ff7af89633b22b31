// A row whose parent could not be inserted is skipped, and so are its own children, with the parent's error as the cause.
import { bundle } from '../../core/messages.ts';
import { failedCounterparts } from '../match/failedCounterparts.ts';
import { isWritten, type Table } from '../model/table.ts';
import type { Stage } from '../store/stage.ts';

const messages = bundle('load.write');

export const parentFailed = ({ describe }: Table, error: string): string =>
  messages.getMessage('parentFailed', [describe.name, error]);

/** Calls `skipChildrenOf` for the row, and then for each skipped row that has no record in the target either. */
export function skipDescendants(
  n: number,
  skipChildrenOf: (parent: number) => Iterable<{ n: number; target: string | null }>,
): void {
  const withoutRecord = [n];
  while (withoutRecord.length > 0) {
    for (const child of skipChildrenOf(withoutRecord.pop()!)) if (!child.target) withoutRecord.push(child.n);
  }
}

/** A parent that an earlier set failed to insert is not in the target, even if its key has found a record of that name. */
export function unmatchFailedParents(stage: Stage, tables: Table[]): void {
  const failing = earlierTablesWithFailures(stage, tables);
  for (const table of tables.filter(({ operation }) => operation === 'Readonly')) {
    const sameObject = failing.filter(({ describe }) => describe === table.describe);
    if (sameObject.length > 0) stage.matches.unmatchFailedIn(table, sameObject, stage.earlierLoadsOf(table));
  }
}

/** Before a set is written, skips its rows whose parent an earlier set failed to insert. */
export function skipChildrenOfFailedParents(stage: Stage, tables: Table[]): void {
  const failing = earlierTablesWithFailures(stage, tables);
  const written = tables.filter(isWritten);
  const updated = written.filter(({ operation }) => operation !== 'Insert');
  for (const table of tables) {
    for (const [row, failedRow] of failedCounterparts(stage, table, failing)) {
      if (row.action !== 'none') continue;
      const { error, failedParent } = stage.totals.failureOf(failedRow.n);
      // The error of a row that was itself skipped already names the parent at fault.
      const cause =
        failedParent === null
          ? { error: parentFailed(table, error), failedParent: failedRow.n }
          : { error, failedParent };
      skipDescendants(row.n, (parent) => stage.outcomes.skipPlannedChildren(parent, cause, { written, updated }));
    }
  }
}

const earlierTablesWithFailures = (stage: Stage, [first]: Table[]): Table[] =>
  stage.tables.filter((table) => first && table.set.number < first.set.number && stage.outcomes.hasRowKeptOut(table));

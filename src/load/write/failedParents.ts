// A row whose parent could not be inserted is skipped, and so are its own children, with the parent's error as the cause.
import { bundle } from '../../core/messages.ts';
import { closure } from '../../schema/relationships.ts';
import { hasRealId } from '../match/matching.ts';
import type { StagedRow } from '../model/stagedRow.ts';
import { inserts, isWritten, type Table } from '../model/table.ts';
import { FileKeys } from '../read/fileKeys.ts';
import { keyIn } from '../read/keys.ts';
import type { Stage } from '../store/stage.ts';

const messages = bundle('load.write');

export const parentFailed = ({ describe }: Table, error: string): string =>
  messages.getMessage('parentFailed', [describe.name, error]);

type SkippedRow = { n: number; target: string | null };

/** Calls `skipChildrenOf` for the row, and for each skipped row that has no record in the target either. Returns those. */
export const skipDescendants = (n: number, skipChildrenOf: (parent: number) => SkippedRow[]): Set<number> =>
  closure([n], (parent) => skipChildrenOf(parent).flatMap((child) => (child.target ? [] : child.n)));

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
      skipDescendants(row.n, (parent) => [...stage.outcomes.skipPlannedChildren(parent, cause, { written, updated })]);
    }
  }
}

const earlierTablesWithFailures = (stage: Stage, [first]: Table[]): Table[] =>
  stage.tables.filter((table) => first && table.set.number < first.set.number && stage.outcomes.hasRowKeptOut(table));

/** Each unmatched row of the table that one of the `earlier` tables failed to insert, with the row that failed there. */
function* failedCounterparts(stage: Stage, table: Table, earlier: Table[]): Generator<[StagedRow, StagedRow]> {
  const fileKeys = new FileKeys(stage);
  const hasFailed = ({ n }: { n: number }): boolean => {
    const { id, error } = stage.matches.stateOf(n);
    return id === null && error !== null;
  };
  for (const source of earlier.filter((other) => other.describe === table.describe && inserts(other))) {
    for (const row of stage.matches.unmatched(table)) {
      if (stage.matches.stateOf(row.n).ambiguous !== null) continue;
      const withIdentity = row.identity ? stage.earlierRows.withIdentity(source, row.identity).map(({ n }) => n) : [];
      const keys = table.operation === 'Insert' ? [] : table.keys.flatMap((paths) => keyIn(row.data, paths) ?? []);
      // Unless the plan names the key, two Salesforce ids are two records, whatever they are called.
      const needsSameId = !table.entry?.externalId && hasRealId(row);
      const withKey = stage.staged
        .getAll(keys.flatMap((key) => fileKeys.find(source, key)))
        .filter((other) => !(needsSameId && hasRealId(other)));
      const failed = [...stage.staged.getAll(withIdentity), ...withKey].find(hasFailed);
      if (failed) yield [row, failed];
    }
  }
}

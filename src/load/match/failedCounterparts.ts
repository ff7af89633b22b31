import type { StagedRow } from '../model/stagedRow.ts';
import { inserts, type Table } from '../model/table.ts';
import { FileKeys } from '../read/fileKeys.ts';
import { keyIn } from '../read/keys.ts';
import type { Stage } from '../store/stage.ts';
import { hasRealId } from './matching.ts';

/** Each unmatched row of the table that one of the `earlier` tables failed to insert, with the row that failed there. */
export function* failedCounterparts(stage: Stage, table: Table, earlier: Table[]): Generator<[StagedRow, StagedRow]> {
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

import { chunks } from '../../core/chunks.ts';
import type { Row } from '../../core/row.ts';
import { MAX_REST_ROWS } from '../../org/writer.ts';
import type { StagedRow } from '../model/stagedRow.ts';
import type { RowChange } from '../model/rowChanges.ts';
import type { Stage } from '../store/stage.ts';
import type { Insert, Update } from '../target/writer.ts';

/** A staged row on its way to the org. It holds no more than it must, since Bulk has tens of thousands in flight. */
export type RowWrite = Insert & Update;

export function writeOf(
  { n, line, identity, target, current = {} }: StagedRow,
  { record, deferredFields }: RowChange,
): RowWrite {
  // While rows are written, `current` is a real record and holds no placeholder id.
  return { n, line, identity: identity!, id: target!, current: current as Row, record, deferredFields };
}

/** Reads a batch's rows a few at a time, so that only their writes stay in memory. */
export const readWrites = (stage: Stage, numbers: number[], draftOf: (row: StagedRow) => RowChange): RowWrite[] =>
  chunks(numbers, MAX_REST_ROWS)
    .flatMap((some) => stage.staged.getAll(some).map((row) => writeOf(row, draftOf(row))))
    .toArray();

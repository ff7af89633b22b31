/**
 * `shiftDates` and `set` give a row other values from one import to the next. A row with no real id is known by its
 * cells, so it keeps the file's own in one more cell.
 */
import type { Row } from '../../core/row.ts';
import type { FileRow } from '../../transform/cellReader.ts';

const REPLACED_CELLS = '_replaced';

export function keepReplacedCells({ row, replaced }: FileRow): void {
  if (replaced) row[REPLACED_CELLS] = JSON.stringify(replaced);
}

/** The cells as they were before a transform such as `shiftDates` or `set` replaced them. */
export function cellsInFile(row: Row): Row {
  const replaced = row[REPLACED_CELLS];
  return replaced ? { ...row, ...(JSON.parse(replaced) as Row) } : row;
}

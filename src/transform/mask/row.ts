import type { Row } from '../../core/row.ts';
import type { ColumnMasker } from './columns.ts';

/** Another cell of the row that owns the value. Undefined if it was not read. */
export type Cells = (path: string) => string | null | undefined;

/** Every masker sees the real row, since one column's mask may depend on another's real value. */
export function maskRow(row: Row, maskers: Iterable<[column: string, ColumnMasker]>, done: Set<string>): Row {
  const masked = { ...row };
  for (const [column, masker] of maskers) {
    if (row[column] !== undefined) masked[column] = masker.apply(row[column], (path) => row[path], done);
  }
  return masked;
}

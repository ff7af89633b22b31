import type { Row } from '../core/row.ts';
import { MASKED_COLUMN, SETS_COLUMN } from '../csv/cells.ts';
import { maskedCells } from '../transform/mask/maskedColumn.ts';
import type { CsvPart } from './csvParts.ts';

/** One row of a file, and the parts that agree on it. */
type MergedRow = { row: Row; parts: CsvPart[] };

/** The content of a file that these parts share: the union of their columns and of their rows. */
export function mergeParts(parts: CsvPart[]): { columns: string[]; rows: Iterable<Row> } {
  const columns = orderedColumns(parts);
  if (parts.length > 1 && needsSetsColumn(parts)) columns.push(SETS_COLUMN);
  const masks = maskedCells(parts.flatMap((part) => part.masks));
  if (masks) columns.push(MASKED_COLUMN);

  function* rowsOfSeveralParts(): Generator<Row> {
    for (const { row, parts: holders } of mergedRows(parts)) {
      row[SETS_COLUMN] = holders.map(({ set }) => set.number).join(';');
      yield row;
    }
  }
  const rows = Iterator.from(parts.length === 1 ? parts[0]!.rows() : rowsOfSeveralParts());
  if (!masks) return { columns, rows };
  const withMasks = (row: Row, index: number): Row => {
    row[MASKED_COLUMN] = index === 0 ? masks.first : masks.others;
    return row;
  };
  return { columns, rows: rows.map(withMasks) };
}

/** The parts' rows in Id order. One record makes one row, unless the sets hold different values for it. */
function* mergedRows(parts: CsvPart[]): Generator<MergedRow> {
  const cursors = parts.map((part) => {
    const rows = Iterator.from(part.rows());
    return { part, rows, current: rows.next().value };
  });
  for (;;) {
    const [lowestId] = cursors.flatMap(({ current }) => current?.Id ?? []).sort();
    if (lowestId === undefined) return;
    const versions: MergedRow[] = [];
    for (const cursor of cursors) {
      const { part, current } = cursor;
      if (current?.Id !== lowestId) continue;
      const cells = Object.fromEntries(part.columns.map((column) => [column, current[column] ?? null]));
      const agrees = ({ row }: MergedRow): boolean =>
        part.columns.every((column) => !(column in row) || row[column] === cells[column]);
      const same = versions.find(agrees);
      if (same) {
        Object.assign(same.row, cells);
        same.parts.push(part);
      } else {
        versions.push({ row: cells, parts: [part] });
      }
      cursor.current = cursor.rows.next().value;
    }
    yield* versions;
  }
}

/** `Id`, the fields that the plan names, the other fields by name, then the parents' keys by name. */
function orderedColumns(parts: CsvPart[]): string[] {
  const named = ['Id', ...parts.flatMap((part) => part.namedColumns)];
  const rank = (column: string): number =>
    named.includes(column) ? named.indexOf(column) : named.length + Number(/[.$]/.test(column));
  const columns = [...new Set(parts.flatMap((part) => part.columns))];
  return columns.sort((a, b) => rank(a) - rank(b) || (a.toLowerCase() < b.toLowerCase() ? -1 : 1));
}

/** Whether some set would load a wrong row if it read them all. Extra rows do no harm to a set that only points at them. */
function needsSetsColumn(parts: CsvPart[]): boolean {
  const loaded = parts.filter(({ isLoaded }) => isLoaded);
  let differs = false;
  let previousId: string | null | undefined;
  // This reads to the end, since a query that is left half-way keeps the database busy.
  for (const { row, parts: holders } of mergedRows(parts)) {
    const isSecondVersion = previousId !== undefined && row.Id === previousId;
    if (isSecondVersion || loaded.some((part) => !holders.includes(part))) differs = true;
    previousId = row.Id;
  }
  return differs;
}

import type { Row } from '../core/row.ts';
import { SETS_COLUMN } from '../transform/columns.ts';
import { MASKED_COLUMN } from '../transform/mask/row.ts';
import type { Sheet } from './sheets.ts';

/** One line of a file, and the sheets that agree on it. */
type Line = { row: Row; sheets: Sheet[] };

/** The sheets' rows in Id order. Those of one record are one line, unless the sets hold different values for it. */
function* merged(sheets: Sheet[]): Generator<Line> {
  const cursors = sheets.map((sheet) => {
    const rows = Iterator.from(sheet.rows());
    return { sheet, rows, row: rows.next().value };
  });
  for (;;) {
    const [id] = cursors.flatMap(({ row }) => row?.Id ?? []).sort();
    if (id === undefined) return;
    const lines: Line[] = [];
    for (const cursor of cursors) {
      const { sheet, row } = cursor;
      if (row?.Id !== id) continue;
      const cells = Object.fromEntries(sheet.columns.map((column) => [column, row[column] ?? null]));
      const agrees = (line: Line): boolean => sheet.columns.every((c) => !(c in line.row) || line.row[c] === cells[c]);
      const line = lines.find(agrees);
      if (line) {
        Object.assign(line.row, cells);
        line.sheets.push(sheet);
      } else lines.push({ row: cells, sheets: [sheet] });
      cursor.row = cursor.rows.next().value;
    }
    yield* lines;
  }
}

/** `Id`, the fields that the plan names, then the rest by name: the describe's order plays no part. */
function ordered(sheets: Sheet[]): string[] {
  const named = ['Id', ...sheets.flatMap((sheet) => sheet.named)];
  const rank = (column: string): number =>
    named.includes(column) ? named.indexOf(column) : named.length + Number(/[.$]/.test(column));
  const columns = [...new Set(sheets.flatMap((sheet) => sheet.columns))];
  return columns.sort((a, b) => rank(a) - rank(b) || (a.toLowerCase() < b.toLowerCase() ? -1 : 1));
}

/** Whether some set would be misled by reading every line. Extra parents mislead no set that only points at them. */
function needsSets(sheets: Sheet[]): boolean {
  const loaded = sheets.filter(({ isLoaded }) => isLoaded);
  let differs = false;
  let lastId: string | null | undefined;
  // Read to the end, since a query that is left half-way keeps the database busy.
  for (const line of merged(sheets)) {
    differs ||=
      loaded.some((sheet) => !line.sheets.includes(sheet)) || (lastId !== undefined && line.row.Id === lastId);
    lastId = line.row.Id;
  }
  return differs;
}

/** The content of the file that the sheets share. */
export function unionOf(sheets: Sheet[]): { columns: string[]; rows: Iterable<Row> } {
  const [only] = sheets.length === 1 ? sheets : [];
  const hasSets = !only && needsSets(sheets);
  const hasMasks = sheets.some(({ masks }) => masks.length > 0);
  const masksOf = (holders: Sheet[]): string => [...new Set(holders.flatMap(({ masks }) => masks))].sort().join(' ');
  function* rowsOfOne(sheet: Sheet): Generator<Row> {
    const masks = masksOf(sheets);
    for (const row of sheet.rows()) {
      if (hasMasks) row[MASKED_COLUMN] = masks;
      yield row;
    }
  }
  const labelled = ({ row, sheets: holders }: Line): Row =>
    Object.assign(row, {
      [SETS_COLUMN]: holders.map(({ set }) => set.number).join(';'),
      [MASKED_COLUMN]: masksOf(holders),
    });
  return {
    columns: [...ordered(sheets), ...(hasSets ? [SETS_COLUMN] : []), ...(hasMasks ? [MASKED_COLUMN] : [])],
    rows: only ? rowsOfOne(only) : merged(sheets).map(labelled),
  };
}

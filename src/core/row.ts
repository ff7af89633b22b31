/**
 * A record as it travels through the product: field name (or path) to text, null for no value.
 * Numbers are plain decimals, booleans `true` or `false`, datetimes `2025-01-31T20:00:00.000+0000`,
 * times `20:00:00.000Z` and ids 18 characters, so equal values are equal text.
 */
export type Row = Record<string, string | null>;

/** Makes rows of the same columns. A copy of one template takes far less memory than a row built key by key. */
export function rowMaker(columns: string[]): (cellAt: (index: number) => string | null | undefined) => Row {
  const template: Row = Object.fromEntries(columns.map((column) => [column, null]));
  return (cellAt) => {
    const row = { ...template };
    columns.forEach((column, index) => {
      const cell = cellAt(index);
      if (cell !== null && cell !== undefined) row[column] = cell;
    });
    return row;
  };
}

/** The ids in a field of some records, without the empty ones. */
export const idsIn = (records: Row[], field = 'Id'): string[] => records.flatMap((record) => record[field] ?? []);

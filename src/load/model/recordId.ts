/**
 * Stands for the id of a record that does not exist yet. It is the number of the staged row that will insert the
 * record, so it cannot be mistaken for an id or reach a query.
 */
export type PlaceholderId = number & { readonly brand: 'PlaceholderId' };

export type RecordId = string | PlaceholderId;

/** A record of the target. Where it is only predicted, its id and its lookups may be placeholders. */
export type TargetRecord = Record<string, RecordId | null>;

export const placeholderFor = (rowNumber: number): PlaceholderId => rowNumber as PlaceholderId;

export const isPlaceholder = (value: unknown): value is PlaceholderId => typeof value === 'number';

/** The record that a row, or the parent of a link, has matched. */
export const matchedId = (row: { target: string | null; placeholder: PlaceholderId | null }): RecordId | null =>
  row.target ?? row.placeholder;

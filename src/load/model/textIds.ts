/** Gives a row's text the target's ids in place of the source's. read/textIds.ts finds the ids and links them. */
import { idsInText, replaceIds } from '../../schema/textIds.ts';
import { fullId } from '../../core/ids.ts';
import type { Row } from '../../core/row.ts';
import { placeholderFor, type PlaceholderId } from './recordId.ts';
import type { Link, StagedRow } from './stagedRow.ts';
import type { Table } from './table.ts';

type TextRow = Pick<StagedRow, 'data' | 'links'>;

const linkOf = ({ links }: TextRow, field: string, id: string): Link | undefined => links[`${field} ${id}`];

/** A row with no action belongs to a set that is matched later. */
const lacksRecordYet = ({ target, action }: Link): boolean => target === null && action !== 'none';

/** Whether the text in this field names a staged row, in any row of the table. */
export const hasTextLinks = ({ textLinks }: Table, field: string): boolean => textLinks?.fields.has(field) ?? false;

/** Whether the table's text names rows of a set after this one. */
export const namesSetAfter = ({ textLinks }: Table, set: number): boolean =>
  textLinks !== undefined && textLinks.lastSet > set;

/** The text with the ids of those records that exist. Any other id stays. */
export const textSoFar = (row: TextRow, field: string): string =>
  replaceIds(row.data[field]!, (id) => linkOf(row, field, id)?.target ?? undefined);

/** The translated text, or a placeholder for as long as it names a record that is yet to be inserted. */
export function translatedText(row: TextRow, field: string): string | PlaceholderId {
  const awaited = idsInText(row.data[field]!)
    .flatMap((word) => linkOf(row, field, fullId(word)!) ?? [])
    .find(lacksRecordYet);
  return awaited ? placeholderFor(awaited.parent) : textSoFar(row, field);
}

/** The row's cells as its record would have them, for searching the target. */
export function cellsSoFar({ textLinks }: Table, row: TextRow): Row {
  if (!textLinks) return row.data;
  const cells = { ...row.data };
  for (const field of textLinks.fields) if (cells[field]) cells[field] = textSoFar(row, field);
  return cells;
}

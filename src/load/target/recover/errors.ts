// The errors that ask the user to look at records which may or may not be the import's.
import type { SfError } from '@salesforce/core/sfError';
import { bundle } from '../../../core/messages.ts';
import type { SentRow } from '../../store/journal/pendingWrites.ts';

const messages = bundle('load.recover');

const MOST_NAMED = 20;

/** A record that a request with no response may have created after its row had been sent again. */
export type LateDuplicate = {
  object: string;
  id: string;
  /** The record that the row has in the org, if it has one. */
  duplicateOf?: string;
  line: number;
  name: string;
};

export const nameOfSentRow = ({ record, identity }: SentRow): string =>
  record.Name ?? record.LastName ?? record.Subject ?? record.Title ?? identity;

function firstOf(items: string[], separator: string): string {
  const more = items.length > MOST_NAMED ? [messages.getMessage('more', [items.length - MOST_NAMED])] : [];
  return [...items.slice(0, MOST_NAMED), ...more].join(separator);
}

/** For sent rows that cannot be told from the records `ids` of the org. */
export function unknownOutcomeError(object: string, sent: SentRow[], ids: string[]): SfError {
  const rows = sent
    .map((row) => ({ line: row.line, identity: row.identity, name: nameOfSentRow(row) }))
    .sort((a, b) => a.line - b.line);
  const labels = rows.map(({ line, name }) => messages.getMessage('row', [line, name]));
  return messages
    .createError('error.unknownRows', [rows.length, object, firstOf(labels, ', '), firstOf(ids, ', ')])
    .setData({ object, rows, ids });
}

/** Has the same name as the error above, since the way on is the same: delete the records, or `--resend-unknown`. */
export function lateDuplicatesError(duplicates: LateDuplicate[]): SfError {
  const lines = duplicates.map(({ object, id, duplicateOf, line, name }) => {
    const row = messages.getMessage('row', [line, name]);
    return duplicateOf
      ? messages.getMessage('duplicate', [object, id, duplicateOf, row])
      : messages.getMessage('duplicateOfRow', [object, id, row]);
  });
  const error = messages.createError('error.lateDuplicates', [duplicates.length, firstOf(lines, '\n')]);
  const rows = duplicates.map(({ line, name }) => ({ line, name }));
  const data = { object: duplicates[0]?.object, rows, ids: duplicates.map(({ id }) => id), duplicates };
  return Object.assign(error, { name: 'UnknownRowsError' }).setData(data);
}

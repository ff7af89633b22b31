import { parse } from 'csv-parse/sync';
import { bundle } from '../messages.ts';

const messages = bundle('csv');

const DELIMITERS = [',', ';', '\t', '|'];
const MAX_TITLE_LINES = 20;
const MAX_COLUMNS = 2000;

export type Header = {
  /** Trimmed. A column may have no name. */
  names: string[];
  delimiter: string;
  line: number;
  /** Where the rows begin in the text. */
  end: number;
  crlf: boolean;
};

/**
 * The first line that names a known column, split by the delimiter that shows most of them. Undefined for a blank file.
 * Only what can be a title is passed over: a line as full as the header may be a row.
 */
export function findHeader(
  path: string,
  start: string,
  isKnown: (name: string) => boolean,
  preferred?: string,
): Header | undefined {
  if (/^[\s,;"]*$/.test(start)) return undefined;
  const delimiters = preferred ? [preferred, ...DELIMITERS] : DELIMITERS;
  const above: string[] = [];
  for (const { 0: whole, 1: text = '', index } of start
    .matchAll(/([^\r\n]*)(?:\r\n?|\n|$)/g)
    .take(MAX_TITLE_LINES + 1)) {
    const [best] = delimiters
      .map((delimiter) => ({ delimiter, names: split(text, delimiter) }))
      .map((candidate) => ({ ...candidate, known: candidate.names.filter((name) => name && isKnown(name)).length }))
      .sort((a, b) => b.known - a.known);
    if (best?.known) {
      const { names, delimiter } = best;
      const filled = (cells: string[]): number => cells.filter(Boolean).length;
      if (above.some((title) => filled(split(title, delimiter)) >= Math.max(2, filled(names)))) break;
      if (names.length > MAX_COLUMNS) throw messages.createError('error.tooManyColumns', [path, MAX_COLUMNS]);
      return { names, delimiter, line: above.length + 1, end: index + whole.length, crlf: whole.endsWith('\r\n') };
    }
    above.push(text);
  }
  throw messages.createError('error.noHeader', [path]);
}

function split(line: string, delimiter: string): string[] {
  const [cells = []] = parse(line, { delimiter, relax_quotes: true, trim: true, skip_records_with_error: true });
  return cells.map((cell) => cell.trim());
}

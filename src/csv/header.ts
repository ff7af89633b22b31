import { parse } from 'csv-parse/sync';
import { bundle } from '../core/messages.ts';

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
 * The line, and the delimiter, that show the most known columns. Undefined for a blank file.
 * Only what can be a title is passed over: a line as full as the header may be a row.
 */
export function findHeader(
  path: string,
  start: string,
  isKnown: (name: string) => boolean,
  preferred: string[],
): Header | undefined {
  if (/^[\s,;"]*$/.test(start)) return undefined;
  const delimiters = [...new Set([...preferred, ...DELIMITERS])];
  const lines = [...start.matchAll(/([^\r\n]*)(?:\r\n?|\n|$)/g).take(MAX_TITLE_LINES + 1)];
  // What follows an open quote is a cell's text, however much it looks like a header.
  const open = lines.findIndex(([text]) => text.split('"').length % 2 === 0);
  if (open >= 0) lines.length = open;
  const filled = (cells: string[]): number => cells.filter(Boolean).length;
  const candidates = lines.flatMap(([, text = ''], at) =>
    delimiters.map((delimiter) => {
      const names = split(text, delimiter);
      return { at, delimiter, names, known: names.filter((name) => name && isKnown(name)).length };
    }),
  );
  const [best] = candidates
    .filter(({ at, delimiter, names }) =>
      candidates.every(
        (above) =>
          above.at >= at ||
          (above.delimiter === delimiter ? filled(above.names) < Math.max(2, filled(names)) : above.known === 0),
      ),
    )
    .sort((a, b) => b.known - a.known);
  const line = best?.known && lines[best.at];
  if (!line) throw messages.createError('error.noHeader', [path]);
  const { names, delimiter, at } = best;
  if (names.length > MAX_COLUMNS) throw messages.createError('error.tooManyColumns', [path, MAX_COLUMNS]);
  return { names, delimiter, line: at + 1, end: line.index + line[0].length, crlf: line[0].endsWith('\r\n') };
}

function split(line: string, delimiter: string): string[] {
  const options = { delimiter, relax_quotes: true, trim: true, skip_records_with_error: true };
  const [cells = []] = line.includes('"') ? parse(line, options) : [line.split(delimiter)];
  return cells.map((cell) => cell.trim());
}

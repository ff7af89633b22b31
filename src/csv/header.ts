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

/** One of the file's first lines, split by one of the delimiters. */
type Candidate = Header & { knownNames: number };

/** The line, and the delimiter, that show the most known columns in the `start` of a file. Undefined for a blank file. */
export function findHeader(
  path: string,
  start: string,
  isKnown: (name: string) => boolean,
  preferredDelimiters: string[],
): Header | undefined {
  if (/^[\s,;"]*$/.test(start)) return undefined;
  const candidates: Candidate[] = [];
  let line = 0;
  for (const { 0: whole, 1: text = '', index } of start
    .matchAll(/([^\r\n]*)(?:\r\n?|\n|$)/g)
    .take(MAX_TITLE_LINES + 1)) {
    line++;
    // What follows an open quote is a cell's text, however much it looks like a header.
    if (text.split('"').length % 2 === 0) break;
    for (const delimiter of new Set([...preferredDelimiters, ...DELIMITERS])) {
      const names = splitLine(text, delimiter);
      const knownNames = names.filter((name) => name && isKnown(name)).length;
      candidates.push({ names, delimiter, line, end: index + whole.length, crlf: whole.endsWith('\r\n'), knownNames });
    }
  }
  const [best] = candidates
    .filter((header) => candidates.every((other) => other.line >= header.line || canBeTitle(other, header)))
    .sort((a, b) => b.knownNames - a.knownNames);
  if (!best?.knownNames) throw messages.createError('error.noHeader', [path]);
  if (best.names.length > MAX_COLUMNS) throw messages.createError('error.tooManyColumns', [path, MAX_COLUMNS]);
  return best;
}

/** A line above the header is passed over only if it fills fewer cells. One that is as full may be a row. */
function canBeTitle(above: Candidate, header: Candidate): boolean {
  const filledCells = ({ names }: Candidate): number => names.filter(Boolean).length;
  if (above.delimiter !== header.delimiter) return above.knownNames === 0;
  return filledCells(above) < Math.max(2, filledCells(header));
}

function splitLine(line: string, delimiter: string): string[] {
  const options = { delimiter, relax_quotes: true, trim: true, skip_records_with_error: true };
  const [cells = []] = line.includes('"') ? parse(line, options) : [line.split(delimiter)];
  return cells.map((cell) => cell.trim());
}

/** Turns lines of `ValueMapping.csv` into a function on a cell's text. */
import { bundle } from '../core/messages.ts';
import { NULL_CELL } from '../csv/cells.ts';
import type { SettingsRow } from '../csv/table.ts';

const messages = bundle('transform');

const MAX_PATTERN_LENGTH = 1000;

export type MappingLine = SettingsRow<'ObjectName' | 'FieldName' | 'RawValue' | 'Value'>;

/** Gives a cell's new text, or the same. Empty text stands for no value, as it does in a file. */
export type ValueMap = (text: string) => string;

export function valueMap(lines: MappingLine[]): ValueMap {
  const exact = new Map<string, string>();
  const patterns: Array<{ pattern: RegExp; value: string }> = [];
  for (const { RawValue, Value, place } of lines) {
    if (/^eval\s*\(/i.test(Value)) throw messages.createError('error.evalInMapping', [place]);
    const raw = RawValue === NULL_CELL ? '' : RawValue;
    const value = Value === 'null' || Value === NULL_CELL ? '' : Value;
    if (/^\/.+\/$/s.test(raw)) patterns.push({ pattern: compile(raw.slice(1, -1), place), value });
    else if (exact.has(raw) && exact.get(raw) !== value)
      throw messages.createError('error.valueMappedTwice', [place, raw]);
    else exact.set(raw, value);
  }
  return (text) => {
    const trimmed = text.trim();
    const mapped = exact.get(trimmed);
    if (mapped !== undefined) return mapped;
    const found = patterns.find(({ pattern }) => trimmed.search(pattern) >= 0);
    if (!found) return text;
    // A pattern such as `.*` takes the whole text, and would then match the empty text at its end as well.
    const takesAll = trimmed.match(found.pattern)?.[0] === trimmed;
    return trimmed.replace(takesAll ? new RegExp(found.pattern, 'i') : found.pattern, found.value);
  };
}

function compile(source: string, place: string): RegExp {
  try {
    if (source.length <= MAX_PATTERN_LENGTH) return new RegExp(source, 'gi');
  } catch {
    // Reported below.
  }
  throw messages.createError('error.invalidPattern', [place, MAX_PATTERN_LENGTH]);
}

/** SFDMU's users write a record type as `Grower;Account`. A developer name has no semicolon, so the rest is left out. */
export function recordTypeMap(lines: MappingLine[]): ValueMap {
  const nameIn = (text: string): string => text.replace(/(;\w+)+(?=\$?\/?$)/, '');
  const map = valueMap(lines.map((line) => ({ ...line, RawValue: nameIn(line.RawValue), Value: nameIn(line.Value) })));
  return (text) => {
    const name = nameIn(text);
    const mapped = map(name);
    return mapped === name ? text : mapped;
  };
}

/** Maps each piece of a `$$` cell by its part's map. Where the cell omits its empty parts, a piece may belong to a later one. */
export function compositeKeyMap(maps: Array<ValueMap | undefined>): ValueMap | undefined {
  if (!maps.some(Boolean)) return undefined;
  return (text) => {
    const pieces = text ? text.split(';') : [];
    const omitted = Math.max(0, maps.length - pieces.length);
    const mapPiece = (piece: string, index: number): string => {
      const results = maps.slice(index, index + omitted + 1).map((map) => map?.(piece) ?? piece);
      return results.find((value) => value !== piece) ?? piece;
    };
    return pieces.map(mapPiece).join(';');
  };
}

import { runInNewContext } from 'node:vm';
import { NULL_CELL } from '../csv/cells.ts';
import { readTable } from '../csv/table.ts';
import { sameName } from '../schema/describe.ts';
import { nearestNames } from '../schema/nearest.ts';
import type { Context } from '../org/context.ts';
import { bundle } from '../core/messages.ts';
import type { Entry } from '../plan/plan.ts';
import { targetObject } from './mapping.ts';
import { isKnownColumn, type Column, type Resolved, type Subject } from './columns.ts';

const messages = bundle('transform');

const MAX_PATTERN_LENGTH = 1000;
const MAX_SECONDS_A_PAGE = 5;

/** Gives a cell's new text, or the same. Empty text stands for no value. */
export type ValueMap = (text: string) => string;

/** The maps of `ValueMapping.csv` for those columns that have one. A parent's key is mapped in its children too. */
export function valueMaps({ plan, diagnostics }: Context, subject: Subject, columns: Column[]): Map<Column, ValueMap> {
  const maps = new Map<Column, ValueMap>();
  if (!columns.flatMap((column) => column.parts ?? column).some(({ origin }) => origin?.entry?.useValuesMapping))
    return maps;
  const rules = readTable(plan.dir, 'ValueMapping', ['ObjectName', 'FieldName', 'RawValue', 'Value'], plan.csv);
  if (!rules) diagnostics.warn(messages.getMessage('warning.noValueMapping', [plan.dir]));
  const rulesOf = (entry: Entry | undefined): NonNullable<typeof rules> =>
    rules && entry?.useValuesMapping
      ? rules.filter(({ ObjectName }) => [entry.object, targetObject(entry)].some((name) => sameName(name, ObjectName)))
      : [];
  const strays = rulesOf(subject.entry).filter(({ FieldName }) => !isKnownColumn(subject, FieldName));
  for (const [name, [first]] of Map.groupBy(strays, ({ FieldName }) => FieldName)) {
    const nearest = nearestNames(
      name,
      subject.describe.fields.map((field) => field.name),
    ).join(', ');
    diagnostics.warn(messages.getMessage('warning.nothingToMap', [first?.place, subject.describe.name, name, nearest]));
  }
  const mapOf = ({ origin, field }: Resolved): ValueMap | undefined => {
    const own = rulesOf(origin?.entry).filter(({ FieldName }) =>
      [origin?.field, field?.name].some((name) => name && sameName(name, FieldName)),
    );
    return own.length > 0 ? valueMap(own) : undefined;
  };
  for (const column of columns) {
    const map = column.parts ? joinedMap(column.parts.map(mapOf)) : mapOf(column);
    if (map) maps.set(column, map);
  }
  return maps;
}

/** Maps each piece of a `$$` cell. Where the cell omits its empty parts, a piece may belong to a later one. */
function joinedMap(maps: Array<ValueMap | undefined>): ValueMap | undefined {
  if (!maps.some(Boolean)) return undefined;
  return (text) => {
    const pieces = text ? text.split(';') : [];
    const omitted = Math.max(0, maps.length - pieces.length);
    const mapped = (piece: string, index: number): string | undefined =>
      maps
        .slice(index, index + omitted + 1)
        .map((map) => map?.(piece) ?? piece)
        .find((value) => value !== piece);
    return pieces.map((piece, index) => mapped(piece, index) ?? piece).join(';');
  };
}

function valueMap(rules: Array<{ RawValue: string; Value: string; place: string }>): ValueMap {
  const exact = new Map<string, string>();
  const patterns: Array<{ pattern: RegExp; value: string }> = [];
  for (const { RawValue, Value, place } of rules) {
    if (/^eval\s*\(/i.test(Value)) throw messages.createError('error.evalInMapping', [place]);
    const [raw, value] = [RawValue === NULL_CELL ? '' : RawValue, Value === 'null' || Value === NULL_CELL ? '' : Value];
    if (/^\/.+\/$/s.test(raw)) patterns.push({ pattern: compile(raw.slice(1, -1), place), value });
    else if ((exact.get(raw) ?? value) !== value) throw messages.createError('error.valueMappedTwice', [place, raw]);
    else exact.set(raw, value);
  }
  return (text) => {
    const trimmed = text.trim();
    const mapped = exact.get(trimmed);
    if (mapped !== undefined) return mapped;
    const rule = patterns.find(({ pattern }) => trimmed.search(pattern) >= 0);
    if (!rule) return text;
    // A pattern such as `.*` takes the whole text, and would then match the nothing at its end as well.
    const takesAll = trimmed.match(rule.pattern)?.[0] === trimmed;
    return trimmed.replace(takesAll ? new RegExp(rule.pattern, 'i') : rule.pattern, rule.value);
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

/** Runs work that uses the plan's regular expressions. Only a script's time limit can stop one that backtracks without end. */
export function withTimeLimit<T>(path: string, work: () => T): T {
  try {
    return runInNewContext('work()', { work }, { timeout: MAX_SECONDS_A_PAGE * 1000 }) as T;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
    throw messages.createError('error.slowPattern', [path, MAX_SECONDS_A_PAGE]);
  }
}

import { NULL_CELL } from '../csv/cells.ts';
import { readSettingsFile, type SettingsRow } from '../csv/table.ts';
import { sameName } from '../schema/describe.ts';
import { referenceKeys } from '../schema/keys.ts';
import { nearestNames } from '../schema/nearest.ts';
import type { Context } from '../org/context.ts';
import { bundle } from '../core/messages.ts';
import type { Entry } from '../plan/plan.ts';
import { targetObject } from './mapping.ts';
import { isKnownColumn, type Column, type Resolved, type Subject } from './columns.ts';

const messages = bundle('transform');

const MAX_PATTERN_LENGTH = 1000;

/** Gives a cell's new text, or the same. Empty text stands for no value. */
export type ValueMap = (text: string) => string;

/** How `ValueMapping.csv` changes one column. */
export type ColumnMapping = {
  /** By the lines for the row's own object. */
  own?: ValueMap;
  /** By the lines for a parent, whose key is mapped in its children too. */
  inherited?: ValueMap;
  /** The row's other columns that still name the old parent once `own` has changed this one. */
  outdates: string[];
};

type Rule = SettingsRow<'ObjectName' | 'FieldName' | 'RawValue' | 'Value'>;

/** The mappings of those columns that have one. */
export async function valueMappings(
  context: Context,
  subject: Subject,
  columns: Column[],
): Promise<Map<Column, ColumnMapping>> {
  const { plan, diagnostics } = context;
  const mappings = new Map<Column, ColumnMapping>();
  const ends = columns.flatMap((column) => column.parts ?? column);
  if (!subject.entry?.useValuesMapping && !ends.some(({ origin }) => origin?.entry?.useValuesMapping)) return mappings;
  const rules = readSettingsFile(plan.dir, 'ValueMapping', ['ObjectName', 'FieldName', 'RawValue', 'Value'], plan.csv);
  if (!rules) {
    diagnostics.warn(messages.getMessage('warning.noValueMapping', [plan.dir]));
    return mappings;
  }
  const rulesOf = (entry: Entry | undefined): Rule[] =>
    entry?.useValuesMapping ? rules.filter((rule) => isFor(rule, entry)) : [];
  const used = new Set<Rule>();
  const mapOf = (entry: Entry | undefined, names: string[], end: Resolved): ValueMap | undefined => {
    const found = rulesOf(entry).filter(({ FieldName }) => names.some((name) => sameName(name, FieldName)));
    if (found.length === 0) return undefined;
    for (const rule of found) used.add(rule);
    const isRecordType = end.origin?.object.name === 'RecordType' && end.field?.name === 'DeveloperName';
    return isRecordType ? recordTypeMap(found) : valueMap(found);
  };
  const byOrigin = (end: Resolved): ValueMap | undefined =>
    end.origin && end.field && mapOf(end.origin.entry, [end.origin.field, end.field.name], end);

  for (const column of columns) {
    const { parts, lookup, name, path, written } = column;
    const prefix = name.replace(/\$\$.*/, '');
    const ownOfParts = parts && joinedMap(parts.map((part) => mapOf(subject.entry, [prefix + part.name], part)));
    const own = mapOf(subject.entry, [written, path, name], column) ?? (lookup && ownOfParts);
    const inherited = parts ? joinedMap(parts.map(byOrigin)) : lookup && byOrigin(column);
    // The Id that stays beside a mapped copy of itself links the files, and is never mapped.
    const isLinkingId = name === 'Id' && !column.origin;
    if ((own ?? inherited) && !isLinkingId)
      mappings.set(column, { own, inherited, outdates: outdatedBy(column, columns) });
  }
  reportUnusedRules(
    context,
    subject,
    rulesOf(subject.entry).filter((rule) => !used.has(rule)),
  );
  await reportUnusedObjects(context, rules, ends);
  return mappings;
}

const isFor = ({ ObjectName }: Rule, entry: Entry): boolean =>
  sameName(ObjectName, entry.object) || sameName(ObjectName, targetObject(entry));

/** A mapped `OwnerId` outdates `Owner.Name`, and a mapped `Owner.Name` outdates `OwnerId`. Parts of one key stay together. */
function outdatedBy(column: Column, columns: Column[]): string[] {
  const { lookup, field, origin } = column;
  if (!lookup) return columns.filter((other) => field && other.lookup === field).map(({ name }) => name);
  const prefix = `${lookup.relationshipName}.`;
  const keys = origin ? [origin.entry?.externalId ?? [], ...referenceKeys(origin.object)] : [];
  const key = keys.find((parts) => parts.some((part) => sameName(prefix + part, column.name))) ?? [];
  const stays = (name: string): boolean => [...key, '_type'].some((part) => sameName(prefix + part, name));
  const siblings = columns.filter((other) => other.lookup === lookup && !stays(other.name));
  return [lookup.name, ...siblings.map(({ name }) => name)];
}

function reportUnusedRules({ diagnostics }: Context, subject: Subject, unused: Rule[]): void {
  const { name: object, fields } = subject.describe;
  for (const [name, [first]] of Map.groupBy(unused, ({ FieldName }) => FieldName)) {
    if (isKnownColumn(subject, name)) {
      diagnostics.info(messages.getMessage('note.noColumnToMap', [first?.place, object, name]));
      continue;
    }
    const nearest = nearestNames(
      name,
      fields.map((field) => field.name),
    ).join(', ');
    diagnostics.warn(messages.getMessage('warning.nothingToMap', [first?.place, object, name, nearest]));
  }
}

/** Several plans may share the file, so the lines for an object that this plan has nothing to do with are fine. */
async function reportUnusedObjects(
  { plan, org, diagnostics }: Context,
  rules: Rule[],
  ends: Resolved[],
): Promise<void> {
  const entries = plan.sets.flatMap((set) => set.entries);
  for (const [object, [rule]] of Map.groupBy(rules, ({ ObjectName }) => ObjectName)) {
    const listed = entries.filter((entry) => rule && isFor(rule, entry));
    if (listed.some(({ useValuesMapping }) => useValuesMapping)) continue;
    const isParent = ends.some(({ origin }) => origin && sameName(origin.object.name, object));
    if (listed.length > 0 || isParent)
      diagnostics.info(messages.getMessage('note.mappingIsOff', [rule?.place, object]));
    else if (!(await org.catalog.objects()).some(({ name }) => sameName(name, object)))
      diagnostics.info(messages.getMessage('note.noObjectToMap', [rule?.place, object]));
  }
}

/** SFDMU's users write a record type as `Grower;Account`. A developer name has no semicolon, so the rest is left out. */
function recordTypeMap(rules: Rule[]): ValueMap {
  const nameIn = (text: string): string => text.replace(/(;\w+)+(?=\$?\/?$)/, '');
  const map = valueMap(rules.map((rule) => ({ ...rule, RawValue: nameIn(rule.RawValue), Value: nameIn(rule.Value) })));
  return (text) => {
    const name = nameIn(text);
    const mapped = map(name);
    return mapped === name ? text : mapped;
  };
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

function valueMap(rules: Rule[]): ValueMap {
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

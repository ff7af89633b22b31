import { bundle } from '../core/messages.ts';
import { MASKED_COLUMN } from '../csv/cells.ts';
import { readSettingsFile } from '../csv/table.ts';
import type { Entry } from '../plan/plan.ts';
import { namesOf, sameName } from '../schema/describe.ts';
import { referenceKeys } from '../schema/keys.ts';
import { nearestNames } from '../schema/nearest.ts';
import type { CellReader, FileRow } from './cellReader.ts';
import { isKnownColumn, type Column, type ResolvedPath } from './columns.ts';
import { targetObject } from '../plan/fieldMapping.ts';
import { builtInKindOf } from './mask/builtIn.ts';
import type { ImportFile, ImportStep, RowTransform, TransformContext } from './rowTransform.ts';
import { withTimeLimit } from './timeLimit.ts';
import { compositeKeyMap, recordTypeMap, valueMap, type MappingLine, type ValueMap } from './valueMap.ts';

const messages = bundle('transform');

/** `useValuesMapping`: replaces values as `ValueMapping.csv` says. */
export const valueMapping: RowTransform = {
  prepareImport(context) {
    const { plan, diagnostics } = context;
    if (!plan.sets.some(({ entries }) => entries.some((entry) => entry.useValuesMapping))) return undefined;
    const lines = readSettingsFile(
      plan.dir,
      'ValueMapping',
      ['ObjectName', 'FieldName', 'RawValue', 'Value'],
      plan.csv,
    );
    if (!lines) diagnostics.warn(messages.getMessage('warning.noValueMapping', [plan.dir]));
    return lines && { bind: (file) => bind(context, lines, file) };
  },
};

type ColumnMapping = {
  column: Column;
  /** By the lines for the row's own object. */
  own?: ValueMap;
  /** By the lines for a parent, whose key is mapped in its children too. */
  inherited?: ValueMap;
  /** The row's other columns that still name the old parent once `own` has changed this one. */
  outdates: string[];
};

async function bind(
  context: TransformContext,
  lines: MappingLine[],
  file: ImportFile,
): Promise<ImportStep | undefined> {
  const { entry, columns } = file;
  const linesFor = (owner: Entry | undefined): MappingLine[] =>
    owner?.useValuesMapping ? lines.filter((line) => isFor(line, owner)) : [];
  const unused = new Set(linesFor(entry));
  const isMasked = columns.some(({ name }) => name === MASKED_COLUMN);
  const mapOf = (owner: Entry | undefined, names: string[], { origin, field }: ResolvedPath): ValueMap | undefined => {
    const found = linesFor(owner).filter(({ FieldName }) => names.some((name) => sameName(name, FieldName)));
    if (found.length === 0) return undefined;
    for (const line of found) unused.delete(line);
    if (isMasked && origin && field && builtInKindOf(context.plan, origin.object, field) === 'userDigest')
      assertMatchDigests(found, `${origin.object.name}.${field.name}`);
    return origin?.object.name === 'RecordType' && field?.name === 'DeveloperName'
      ? recordTypeMap(found)
      : valueMap(found);
  };
  const mapOfOrigin = (end: ResolvedPath): ValueMap | undefined =>
    end.origin && end.field && mapOf(end.origin.entry, [end.origin.field, end.field.name], end);

  const mappings = columns.flatMap((column): ColumnMapping[] => {
    const { parts, lookup, name, path, written } = column;
    const isRepeated = columns.find((other) => other.name === name) !== column;
    // The Id that stays beside a mapped copy of itself links the files, and keeps its value.
    if (isRepeated || (name === 'Id' && !column.origin)) return [];
    const prefix = name.replace(/\$\$.*/, '');
    const ownOfParts =
      lookup && parts && compositeKeyMap(parts.map((part) => mapOf(entry, [prefix + part.name], part)));
    const own = mapOf(entry, [written, path, name], column) ?? ownOfParts;
    const inherited = parts ? compositeKeyMap(parts.map(mapOfOrigin)) : lookup && mapOfOrigin(column);
    return own || inherited ? [{ column, own, inherited, outdates: outdatedBy(column, columns) }] : [];
  });
  reportUnusedLines(context, file, [...unused]);
  await reportUnmappedObjects(context, lines, columns);
  if (mappings.length === 0) return undefined;
  return {
    // A value that is to be mapped need not suit the target's field yet: `in use` may become `true`.
    rawColumns: mappings.map(({ column }) => column),
    apply: (rows, cells) =>
      withTimeLimit(`ValueMapping.csv, applied to ${file.path}`, () => {
        for (const row of rows) mapRow(row, mappings, cells);
      }),
  };
}

/** Under a privacy block a user's name is a digest. A line can match one digest, an empty cell, or any text. */
function assertMatchDigests(lines: MappingLine[], field: string): void {
  const someDigest = 'user:00000000:0000000000000000';
  for (const line of lines) {
    const map = valueMap([{ ...line, Value: 'mapped' }]);
    const canMatch = line.RawValue.includes('user:') || map('') !== '' || map(someDigest) !== someDigest;
    if (!canMatch) throw messages.createError('error.mappingOfDigest', [line.place, line.FieldName, field]);
  }
}

function mapRow(fileRow: FileRow, mappings: ColumnMapping[], cells: CellReader): void {
  const { row } = fileRow;
  const changed: ColumnMapping[] = [];
  for (const mapping of mappings) {
    const { column, own, inherited } = mapping;
    if (!(column.name in row)) continue;
    const text = row[column.name] ?? '';
    let mapped = own?.(text) ?? text;
    if (mapped === text) mapped = inherited?.(text) ?? text;
    else changed.push(mapping);
    row[column.name] = cells.read(fileRow, column, mapped);
  }
  for (const name of changed.flatMap(({ outdates }) => outdates)) {
    if (name in row && !changed.some(({ column }) => column.name === name)) row[name] = null;
  }
}

const isFor = ({ ObjectName }: MappingLine, entry: Entry): boolean =>
  sameName(ObjectName, entry.object) || sameName(ObjectName, targetObject(entry));

/** A mapped `OwnerId` outdates `Owner.Name`, and a mapped `Owner.Name` outdates `OwnerId`. Parts of one key stay together. */
function outdatedBy(column: Column, columns: Column[]): string[] {
  const { lookup, field, origin } = column;
  if (!lookup) return columns.filter((other) => field && other.lookup === field).map(({ name }) => name);
  const isPart = (name: string, part: string): boolean => sameName(name, `${lookup.relationshipName}.${part}`);
  const keys = origin ? [origin.entry?.externalId ?? [], ...referenceKeys(origin.object)] : [];
  const key = keys.find((parts) => parts.some((part) => isPart(column.name, part))) ?? [];
  const siblings = columns.filter((other) => other.lookup === lookup).map(({ name }) => name);
  return [lookup.name, ...siblings.filter((name) => ![...key, '_type'].some((part) => isPart(name, part)))];
}

function reportUnusedLines({ diagnostics }: TransformContext, file: ImportFile, unused: MappingLine[]): void {
  const { name: object, fields } = file.describe;
  for (const [name, [first]] of Map.groupBy(unused, ({ FieldName }) => FieldName)) {
    if (isKnownColumn(file, name)) {
      diagnostics.info(messages.getMessage('note.noColumnToMap', [first?.place, object, name]));
    } else {
      const nearest = nearestNames(name, namesOf(fields)).join(', ');
      diagnostics.warn(messages.getMessage('warning.nothingToMap', [first?.place, object, name, nearest]));
    }
  }
}

/** Several plans may share the file, so the lines for an object that this plan has nothing to do with are fine. */
async function reportUnmappedObjects(
  { plan, catalog, diagnostics }: TransformContext,
  lines: MappingLine[],
  columns: Column[],
): Promise<void> {
  const entries = plan.sets.flatMap((set) => set.entries);
  const inFile = columns.flatMap((column) => column.parts ?? column).flatMap(({ origin }) => origin?.object.name ?? []);
  for (const [object, [line]] of Map.groupBy(lines, ({ ObjectName }) => ObjectName)) {
    const listed = entries.filter((entry) => isFor(line!, entry));
    if (listed.some(({ useValuesMapping }) => useValuesMapping)) continue;
    if (listed.length > 0 || inFile.some((name) => sameName(name, object)))
      diagnostics.info(messages.getMessage('note.mappingIsOff', [line?.place, object]));
    else if (!(await catalog.objects()).some(({ name }) => sameName(name, object)))
      diagnostics.info(messages.getMessage('note.noObjectToMap', [line?.place, object]));
  }
}

/** Turns an item of the plan's `objects` into an `Entry`. */
import type { Diagnostics } from '../core/diagnostics.ts';
import { sameName } from '../schema/describe.ts';
import { bundle } from '../core/messages.ts';
import {
  deletesByQuery,
  writesRows,
  type ApiSettings,
  type Entry,
  type FieldMappingRow,
  type Operation,
} from './plan.ts';
import { isFilesAddOn } from './schema/addOns.ts';
import type { EntryJson } from './schema/entry.ts';
import { namesIn } from './schema/values.ts';
import { apiSettings } from './settings.ts';
import { parseQuery } from './soql.ts';

const messages = bundle('plan');

/** What the entries of one plan share. `FieldMapping.csv` is read only if an entry asks for it. */
export type EntryContext = {
  api: ApiSettings;
  fieldMappings: () => FieldMappingRow[];
  diagnostics: Diagnostics;
};

/** An entry of `export.json`, with SFDMU's aliases and defaults resolved. Its keys and their order are part of the plan's fingerprint. */
export function readEntry(json: EntryJson, position: string, context: EntryContext): Entry {
  const { object, query, missingCommas } = parseQuery(json.query ?? '');
  const operation = operationOf(json);
  const externalId = namesIn(json.externalId);
  const entry: Entry = {
    place: `${position} (${object})`,
    object,
    query,
    operation,
    externalId: externalId.length > 0 ? externalId : undefined,
    master: json.master,
    deleteOldData: Boolean(json.deleteOldData) && writesRows(operation),
    deleteMissing: json.deleteMissing || undefined,
    deleteQuery: json.deleteQuery ? parseQuery(json.deleteQuery).query : undefined,
    hardDelete: Boolean(json.hardDelete) || operation === 'HardDelete',
    respectOrderByOnDelete: json.respectOrderByOnDeleteRecords ?? false,
    skipExistingRecords: json.skipExistingRecords ?? false,
    skipRecordsComparison: json.skipRecordsComparison ?? false,
    excludedFields: namesIn(json.excludedFields),
    excludedFromUpdateFields: namesIn(json.excludedFromUpdateFields),
    followLookups: { only: namesIn(json.includedInClauseFields), except: namesIn(json.excludedFromInClauseFields) },
    useQueryAll: json.useQueryAll ?? false,
    useSourceCsvFile: json.useSourceCSVFile ?? false,
    sourceRecordsFilter: json.sourceRecordsFilter,
    targetRecordsFilter: json.targetRecordsFilter,
    masks: json.updateWithMockData ? (json.mockFields ?? []) : [],
    fieldMapping: { fields: {} },
    useValuesMapping: json.useValuesMapping ?? false,
    overrides: json.set?.length ? json.set : undefined,
    setAfterChildren: deferredFields(json),
    keepIds: json.keepIds === undefined ? undefined : namesIn(json.keepIds),
    idFields: json.idFields,
    files: filesOf(json, `${position} (${object})`, context),
    api: { ...context.api, ...apiSettings(json) },
  };
  for (const { kept, dropped } of missingCommas)
    context.diagnostics.warn(messages.getMessage('warning.missingComma', [entry.place, kept, dropped, dropped]));
  if (json.useFieldMapping) entry.fieldMapping = mappingOf(json, entry, context);
  for (const [key, needs] of keysWithoutEffect(json, entry))
    context.diagnostics.warn(messages.getMessage('warning.idleKey', [entry.place, key, needs]));
  return entry;
}

function operationOf({
  operation = 'Readonly',
  deleteFromSource,
  deleteByHierarchy,
  hardDelete,
}: EntryJson): Operation {
  if (operation !== 'Delete' && operation !== 'HardDelete') return operation;
  if (deleteFromSource) return 'DeleteSource';
  if (deleteByHierarchy) return 'DeleteHierarchy';
  return hardDelete ? 'HardDelete' : operation;
}

const deferredFields = ({ setAfterChildren: fields = [] }: EntryJson): Entry['setAfterChildren'] =>
  Object.fromEntries(
    Array.isArray(fields)
      ? fields.map((field) => [field, null])
      : Object.entries(fields).map(([field, value]) => [field, value === null ? null : String(value)]),
  );

function filesOf(json: EntryJson, place: string, { diagnostics }: EntryContext): Entry['files'] {
  const [addOn, ...others] = [
    json.beforeAddons,
    json.beforeUpdateAddons,
    json.afterUpdateAddons,
    json.afterAddons,
    json.filterRecordsAddons,
  ]
    .flatMap((addOns) => addOns ?? [])
    .filter((candidate) => !candidate.excluded && isFilesAddOn(candidate));
  if (others.length > 0) diagnostics.error(messages.createError('error.filesTwice', [place]));
  return addOn?.args;
}

function mappingOf(
  { fieldMapping = [] }: EntryJson,
  { object, place }: Entry,
  context: EntryContext,
): Entry['fieldMapping'] {
  // A pair with no source name renames the object itself.
  const pairs = [
    ...fieldMapping.map(({ targetObject = '' }) => ({ from: '', to: targetObject })),
    ...fieldMapping.map(({ sourceField = '', targetField = '' }) => ({ from: sourceField, to: targetField })),
    ...context
      .fieldMappings()
      .filter(({ ObjectName }) => sameName(ObjectName, object))
      .map(({ FieldName, Target }) => ({ from: FieldName, to: Target })),
  ].filter(({ to }) => to);
  for (const { from, to } of pairs) {
    if (!/^\w*$/.test(from) || !/^\w+$/.test(to))
      context.diagnostics.error(messages.createError('error.mappingName', [place, from || object, to]));
    const clash = pairs.find((other) =>
      from && other.from
        ? sameName(from, other.from) !== sameName(to, other.to)
        : from === other.from && !sameName(to, other.to),
    );
    if (clash) {
      const tokens = [place, from || object, to, clash.from || object, clash.to];
      context.diagnostics.error(messages.createError('error.mappingClash', tokens));
      break;
    }
  }
  return {
    targetObject: pairs.find(({ from }) => !from)?.to,
    fields: Object.fromEntries(pairs.filter(({ from }) => from).map(({ from, to }) => [from, to])),
  };
}

/** Keys that are set but, as in SFDMU, do nothing without another. */
function keysWithoutEffect(json: EntryJson, entry: Entry): Array<[key: string, needs: string]> {
  const { operation, deleteOldData } = entry;
  const deletes = operation.includes('Delete');
  const keys: Array<[hasNoEffect: unknown, key: string, needs: string]> = [
    [json.deleteOldData && operation === 'Readonly', 'deleteOldData', 'Insert, Update or Upsert'],
    [
      json.deleteQuery && !deletesByQuery(entry) && !deleteOldData && !json.deleteMissing,
      'deleteQuery',
      deletes ? 'the operation Delete' : 'deleteOldData or deleteMissing',
    ],
    [entry.overrides && !writesRows(operation), 'set', 'Insert, Update or Upsert'],
    [json.deleteFromSource && !deletes, 'deleteFromSource', 'Delete'],
    [json.deleteByHierarchy && !deletes, 'deleteByHierarchy', 'Delete'],
    [json.mockFields?.length && !json.updateWithMockData, 'mockFields', '"updateWithMockData": true'],
    [json.fieldMapping?.length && json.useFieldMapping === undefined, 'fieldMapping', '"useFieldMapping": true'],
    [json.useCSVValuesMapping && !json.useValuesMapping, 'useCSVValuesMapping', '"useValuesMapping": true'],
    [json.allRecords === false && json.master === undefined, 'allRecords', '"master": false'],
  ];
  return keys.filter(([hasNoEffect]) => hasNoEffect).map(([, key, needs]) => [key, needs]);
}

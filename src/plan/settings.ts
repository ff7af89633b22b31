/** The plan's settings for files and for the API, with SFDMU's aliases and defaults resolved. */
import type { PlanJson } from './schema.ts';
import type { ApiJson } from './schema/api.ts';

const MAX_REST_BATCH = 200;
const MAX_BULK_BATCH = 10_000;

export type CsvSettings = ReturnType<typeof csvSettings>;

/** How rows travel. None of this changes a result; what is unset is chosen by size. */
export type ApiSettings = ReturnType<typeof apiSettings>;

export const csvSettings = (json: PlanJson) => ({
  excludeIds: json.excludeIdsFromCSVFiles ?? false,
  escapeFormulas: json.csvEscapeFormulas ?? true,
  /** Unset when the plan names none. */
  readDelimiter: json.csvFileDelimiter || json.csvReadFileDelimiter || undefined,
  writeDelimiter: json.csvFileDelimiter || json.csvWriteFileDelimiter || ',',
  /** The standard name, as `TextDecoder` gives it: `utf-8`, `utf-16le`, `windows-1252`. */
  encoding: json.csvFileEncoding ?? 'utf-8',
  bom: json.csvUseUtf8Bom ?? json.useUtf8Bom ?? true,
  alwaysQuoted: json.csvAlwaysQuoted ?? false,
  /** Whether an empty cell clears the field. */
  insertNulls: json.csvInsertNulls ?? true,
  /** Unset when the plan does not say, and each file must show it. */
  dayFirstDates: json.csvUseEuropeanDateFormat,
  upperCaseHeaders: json.csvWriteUpperCaseHeaders ?? false,
});

function chosenApi(rest?: boolean, bulk?: boolean): 'rest' | 'bulk' | undefined {
  if (rest) return 'rest';
  return bulk ? 'bulk' : undefined;
}

const batchSize = (size: number | undefined, most: number): number | undefined =>
  size ? Math.min(size, most) : undefined;

/** Only the settings that are written out, so that an entry's can be laid over the plan's. */
export function apiSettings(json: ApiJson) {
  const queryApi = chosenApi(json.alwaysUseRestApi, json.alwaysUseBulkApi);
  const settings = {
    queryApi,
    writeApi: chosenApi(json.alwaysUseRestApiToUpdateRecords, json.alwaysUseBulkApiToUpdateRecords) ?? queryApi,
    bulkQueryThreshold: json.queryBulkApiThreshold,
    bulkWriteThreshold: json.bulkThreshold,
    bulkApiVersion: json.bulkApiVersion,
    restBatchSize: batchSize(json.restApiBatchSize, MAX_REST_BATCH),
    bulkBatchSize: batchSize(json.bulkApiV1BatchSize, MAX_BULK_BATCH),
    serial: json.concurrencyMode && json.concurrencyMode === 'Serial',
    pkChunking: json.bulk?.pkChunking ?? (json.bulk?.chunkSize ? true : undefined),
    pkChunkSize: json.bulk?.chunkSize,
    subsetSize: json.bulk?.subsetSize,
    timeoutMinutes: json.bulk?.timeoutMinutes,
    lineEnding: json.bulk?.lineEnding,
    disableBatchRetry: json.bulk?.disableBatchRetry,
  };
  return Object.fromEntries(Object.entries(settings).filter(([, value]) => value !== undefined)) as Partial<
    typeof settings
  >;
}

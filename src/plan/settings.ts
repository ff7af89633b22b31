import type { ApiSettings, CsvSettings } from './plan.ts';
import type { PlanJson } from './schema.ts';
import type { ApiJson } from './schema/api.ts';

const MAX_REST_BATCH = 200;
const MAX_BULK_BATCH = 10_000;

export const csvSettings = (json: PlanJson): CsvSettings => ({
  excludeIds: json.excludeIdsFromCSVFiles ?? false,
  escapeFormulas: json.csvEscapeFormulas ?? true,
  readDelimiter: json.csvFileDelimiter || json.csvReadFileDelimiter || undefined,
  writeDelimiter: json.csvFileDelimiter || json.csvWriteFileDelimiter || ',',
  encoding: json.csvFileEncoding ?? 'utf-8',
  bom: json.csvUseUtf8Bom ?? json.useUtf8Bom ?? true,
  alwaysQuoted: json.csvAlwaysQuoted ?? false,
  insertNulls: json.csvInsertNulls ?? true,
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
export function apiSettings(json: ApiJson): ApiSettings {
  const queryApi = chosenApi(json.alwaysUseRestApi, json.alwaysUseBulkApi);
  const settings: ApiSettings = {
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
  return Object.fromEntries(Object.entries(settings).filter(([, value]) => value !== undefined));
}

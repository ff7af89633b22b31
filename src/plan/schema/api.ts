/** The plan's keys for REST and Bulk. */
import { z } from 'zod';
import { keyed } from './keys.ts';
import { wholeNumber, flag, word } from './values.ts';

/** A key of SFDMU's that changes no result here. */
export const accepted = z.unknown().optional().describe('Accepted for SFDMU, and has no effect.');

const bulk = keyed(
  {
    pkChunking: flag('Query through Bulk API 1.0 with PK chunking.'),
    chunkSize: wholeNumber('Rows in a PK chunk.', 1, 250_000),
    subsetSize: wholeNumber('Batches or result pages read at a time. 0 reads all.'),
    timeoutMinutes: z
      .number({ error: 'a number above 0' })
      .positive()
      .optional()
      .describe('How long to wait for a Bulk job.'),
    lineEnding: word(['LF', 'CRLF']).optional().describe("The line ending of a Bulk job's CSV."),
    disableBatchRetry: flag('Ask the org not to retry an unfinished batch.'),
  },
  { strict: true },
);

/** How rows travel. These stand at the top level, or on an entry for its object alone. */
export const apiKeys = {
  bulk: bulk.optional().describe('Bulk API settings.'),
  alwaysUseRestApi: flag('Query and write over REST.'),
  alwaysUseBulkApi: flag('Query and write through Bulk.'),
  alwaysUseRestApiToUpdateRecords: flag('Write over REST.'),
  alwaysUseBulkApiToUpdateRecords: flag('Write through Bulk.'),
  bulkThreshold: wholeNumber('The row count at which writes move to Bulk.'),
  queryBulkApiThreshold: wholeNumber('The row count at which queries move to Bulk.'),
  bulkApiVersion: z
    .preprocess(withMinorVersion, z.enum(['1.0', '2.0'], { error: '"1.0" or "2.0"' }))
    .optional()
    .describe('The Bulk API that queries use.'),
  concurrencyMode: word(['Parallel', 'Serial']).optional().describe('Serial writes one batch at a time.'),
  restApiBatchSize: wholeNumber('Rows in a REST write, 200 at most.'),
  bulkApiV1BatchSize: wholeNumber('Rows in a Bulk batch, 10,000 at most.'),
  parallelBulkJobs: accepted,
  parallelRestJobs: accepted,
};

/** `65` and `"65"` as `"65.0"`. */
export function withMinorVersion(value: unknown): unknown {
  return (typeof value === 'number' || typeof value === 'string') && /^\d+$/.test(String(value)) ? `${value}.0` : value;
}

export type ApiJson = z.output<z.ZodObject<typeof apiKeys>>;

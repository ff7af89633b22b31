import { type Call, json } from '../http/call.ts';

export function limits({ org }: Call) {
  const { limits, store } = org.data;
  const allowance = (Max: number, used: number) => ({ Max, Remaining: Max - used });
  const storage = (megabytes: number, bytes: number) =>
    allowance(Math.ceil(megabytes), Math.floor(bytes / 2 ** 20) + limits.staleStorageMB);
  return json({
    DailyApiRequests: allowance(limits.dailyApiRequests, org.apiRequestsUsed),
    DailyBulkApiBatches: allowance(limits.dailyBulkBatches, org.bulk.batchesUsed),
    DailyBulkV2QueryJobs: allowance(10_000, org.jobs.filter((job) => job.api === 'bulk2' && job.isQuery).length),
    DataStorageMB: storage(limits.dataStorageMB, store.used.data),
    FileStorageMB: storage(limits.fileStorageMB, store.used.files),
  });
}

/** Leaves out archived rows, and objects that have no rows. */
export function recordCount({ org, parameters }: Call) {
  const { schema, store } = org.data;
  const objects =
    parameters
      .get('sObjects')
      ?.split(',')
      .map((name) => schema.find(name.trim()))
      .filter(Boolean) ?? schema.objects;
  const counts = objects.map((object) => ({
    count: store.count(object, `IsDeleted = 0${object.byName.IsArchived ? ' AND IsArchived = 0' : ''}`),
    name: object.name,
  }));
  return json({ sObjects: counts.filter(({ count }) => count > 0) });
}

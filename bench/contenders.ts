import { join } from 'node:path';
import { benchmarkPlan } from '../test/org/benchmarkData.ts';

export const plugin = [process.execPath, join(import.meta.dirname, '../bin/run.js'), 'subset'];

/** What SFDMU must be told to finish with a right result. */
const SFDMU_HINTS = {
  // It does not know that a product's standard price must be there, and go in, before its others.
  PricebookEntry: {
    query: 'SELECT all FROM PricebookEntry ORDER BY External_Id__c',
    master: true,
    parallelRestJobs: 1,
  },
  Opportunity: { excludedFromInClauseFields: ['Pricebook2Id'] },
  OpportunityLineItem: {
    excludedFromInClauseFields: ['PricebookEntryId', 'Product2Id'],
    excludedFields: ['TotalPrice'],
  },
  OpportunityContactRole: { excludedFromInClauseFields: ['ContactId'] },
  Task: {
    query: 'SELECT all, WhatId$Account, WhoId$Contact FROM Task',
    alwaysUseRestApi: true,
    excludedFields: ['RecurrenceActivityId'],
  },
};

/** The same ten objects in SFDMU's terms. */
function sfdmuPlan({ subset }, settings = {}, entrySettings = {}) {
  const plan = benchmarkPlan({ subset: true });
  const [start] = plan.subset.criteria;
  const entryOf = (entry) => {
    const object = entry.query.split(' ').at(-1);
    const selection = object === start.object ? { query: `${entry.query} WHERE ${start.where}` } : { master: false };
    return { ...entry, ...entrySettings, ...(subset && selection), ...SFDMU_HINTS[object] };
  };
  return { ...settings, objects: plan.objects.map(entryOf) };
}

function sfdmu(settings?: object, entrySettings?: object) {
  const run = (from: string, to: string) => [
    ...process.env.SFDMU_COMMAND.trim().split(/\s+/),
    '--sourceusername',
    from,
    '--targetusername',
    to,
    '--noprompt',
  ];
  return {
    isPeer: true,
    plan: (job) => sfdmuPlan(job, settings, entrySettings),
    export: (username: string) => run(username, 'csvfile'),
    import: (username: string) => run('csvfile', username),
    // Its "all" leaves owners and record types out, and it follows a polymorphic lookup to one object only.
    isExcused: (field: string, parent?: string) =>
      ['OwnerId', 'RecordTypeId', 'TotalPrice'].includes(field) || (field === 'WhatId' && parent !== 'Account'),
  };
}

export const contenders = {
  subset: {
    isPeer: false,
    plan: benchmarkPlan,
    export: (username: string) => [...plugin, 'export', '--target-org', username],
    import: (username: string) => [...plugin, 'import', '--target-org', username, '--no-prompt'],
    verify: (username: string) => [...plugin, 'verify', '--target-org', username],
    undo: (username: string) => [...plugin, 'undo', '--target-org', username, '--no-prompt'],
    isExcused: () => false,
  },
  sfdmu: sfdmu(),
  'sfdmu-tuned': sfdmu(
    { queryBulkApiThreshold: 100_000_000, alwaysUseRestApiToUpdateRecords: true, restApiBatchSize: 200 },
    { parallelRestJobs: 20 },
  ),
};

/**
 * While CPQ's triggers are on, a few fields make it create records that the files hold too: a contracted opportunity
 * gets a second contract. No API tells whether they are on. So these fields are set last, on one record first, and the
 * job looks at what the org created meanwhile. If there is anything, the job stops, and `steps/cpqCleanUp.ts` deletes it.
 */
import { setTimeout as sleep } from 'node:timers/promises';
import { bundle } from '../../core/messages.ts';
import type { Row } from '../../core/row.ts';
import { noneIfUnreadable } from '../../org/faults.ts';
import { allOf, quote } from '../../org/soql.ts';
import { namesOf, type ObjectDescribe } from '../../schema/describe.ts';
import { CREATED_BY_CPQ } from '../../schema/rules/cpq.ts';
import type { CreatedByCpq } from '../model/deletes.ts';
import type { StagedRow } from '../model/stagedRow.ts';
import type { Table } from '../model/table.ts';
import type { WriteContext } from '../target/context.ts';

const messages = bundle('packages');

/** CPQ hangs what it creates on the record itself, or on these parents of it. */
const SHARED_PARENTS = ['Account', 'Opportunity'];
const POLL_MS = 1000;
const MOST_POLLS = 120;

/** Finds the records of one object that the running user has created since the watch began. */
type Watch = { describe: ObjectDescribe; newRecords: () => Promise<Row[]> };

/** Stops the step in which CPQ's triggers turned out to be on. */
export class CpqCreatedRecords extends Error {
  readonly created: CreatedByCpq;

  constructor(created: CreatedByCpq) {
    super(created.field);
    this.created = created;
  }
}

/** `send` sets the deferred field on those rows that the filter accepts. */
export async function setWatchingCpq(
  context: WriteContext,
  table: Table,
  field: string,
  send: (accepts: (row: StagedRow) => boolean) => Promise<void>,
): Promise<void> {
  const pending = (): IteratorObject<StagedRow> =>
    context.stage.toWrite
      .withDeferredFields(table)
      .filter(({ deferredFields, data }) => deferredFields.includes(field) && (data[field] ?? 'false') !== 'false');
  const [first, second] = pending();
  if (first) {
    const anchors = new Set(pending().flatMap((row) => anchorsOf(context, row)));
    const [watches, earlierJobs] = await Promise.all([startWatches(context), queuedApexJobs(context)]);
    const stopIfCreated = async (): Promise<void> => {
      await waitForQueuedApex(context, earlierJobs);
      const records = await recordsUnder(anchors, watches);
      if (records.length > 0) throw new CpqCreatedRecords({ field: `${table.describe.name}.${field}`, records });
    };
    await send(({ n }) => n === first.n);
    await stopIfCreated();
    if (second) {
      await send(() => true);
      return stopIfCreated();
    }
  }
  // What is left only clears the field, which creates nothing.
  await send(() => true);
}

function anchorsOf({ stage }: WriteContext, row: StagedRow): string[] {
  const parents = stage.matches
    .parentsOf(row.n)
    .filter((parent) => SHARED_PARENTS.includes(stage.tableOf(parent).describe.name));
  return [row.target, ...parents.map(({ id }) => id)].filter((id) => typeof id === 'string');
}

async function startWatches({ org }: WriteContext): Promise<Watch[]> {
  const byThisUser = `CreatedById = ${quote((await org.identity()).userId)}`;
  const watch = async (object: string): Promise<Watch[]> => {
    const describe = await org.catalog.describe(object);
    if (!describe?.queryable) return [];
    const newestFirst = { object, fields: ['CreatedDate'], where: byThisUser, orderBy: 'CreatedDate DESC', limit: 1 };
    const [newest] = await org.read.all(newestFirst);
    // Time stamps have whole seconds, so the records of the last second are told apart by their ids.
    const where = allOf(byThisUser, newest && `CreatedDate >= ${newest.CreatedDate!.slice(0, 19)}Z`);
    const known = new Set((await org.read.all({ object, fields: ['Id'], where })).map(({ Id }) => Id));
    const lookups = describe.fields.filter(({ type, createable }) => type === 'reference' && createable);
    const fields = ['Id', ...namesOf(lookups)];
    const newRecords = async (): Promise<Row[]> =>
      (await org.read.all({ object, fields, where })).filter(({ Id }) => !known.has(Id));
    return [{ describe, newRecords }];
  };
  return (await Promise.all(CREATED_BY_CPQ.map(watch))).flat();
}

/** CPQ may queue its work. The `earlier` jobs were queued before the field was set, and have nothing to do with it. */
async function waitForQueuedApex(context: WriteContext, earlier: Set<string>): Promise<void> {
  for (let poll = 0; poll < MOST_POLLS; poll++) {
    if ((await queuedApexJobs(context)).isSubsetOf(earlier)) return;
    context.progress.detail(messages.getMessage('progress.waitingForApex'));
    await sleep(POLL_MS);
  }
  context.diagnostics.warn(messages.getMessage('warning.apexStillQueued'));
}

/** The ids of the running user's unfinished jobs. None, for a user who may not read them. */
async function queuedApexJobs({ org }: WriteContext): Promise<Set<string>> {
  const object = 'AsyncApexJob';
  if (!(await org.catalog.describe(object))) return new Set();
  const where = allOf(
    `CreatedById = ${quote((await org.identity()).userId)}`,
    "JobType IN ('Queueable', 'Future', 'BatchApex')",
    "Status IN ('Holding', 'Queued', 'Preparing', 'Processing')",
  );
  const jobs = await org.read.all({ object, fields: ['Id'], where }).catch(noneIfUnreadable);
  return new Set(jobs ? jobs.map(({ Id }) => Id!) : []);
}

/** The new records that point at an anchor, or at another such record. Any others are those of another job of this user. */
async function recordsUnder(anchors: Set<string>, watches: Watch[]): Promise<CreatedByCpq['records']> {
  const newRecords = await Promise.all(watches.map((watch) => watch.newRecords()));
  const found = new Set<string>();
  const isUnder = (record: Row): boolean =>
    Object.values(record).some((id) => id && (anchors.has(id) || found.has(id)));
  let sizeBefore;
  do {
    sizeBefore = found.size;
    for (const { Id } of newRecords.flat().filter(isUnder)) found.add(Id!);
  } while (found.size > sizeBefore);
  return watches.flatMap(({ describe }, index) =>
    newRecords[index]!.filter(({ Id }) => found.has(Id!)).map(({ Id }) => ({ object: describe.name, id: Id! })),
  );
}

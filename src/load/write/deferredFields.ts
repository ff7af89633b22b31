// A deferred field is set by a second update, after the rows of the set are written. It is a lookup that closes a cycle,
// text that names a record which came later, or a field that must wait for the record's children, such as an order's status.
import { chunks, PAGE_ROWS } from '../../core/chunks.ts';
import { bundle } from '../../core/messages.ts';
import { errorText, type WriteResult } from '../../org/writer.ts';
import type { Deferral } from '../../schema/rule.ts';
import { CPQ_STARTING_FIELDS } from '../../schema/rules/cpq.ts';
import { plannedSteps } from '../model/plannedSteps.ts';
import { isPlaceholder } from '../model/recordId.ts';
import type { StagedRow } from '../model/stagedRow.ts';
import { apiOf, inserts, type Table } from '../model/table.ts';
import { isEmpty, valueToWrite, type RowChange } from '../model/rowChanges.ts';
import { sameValue } from '../model/storedValues.ts';
import { hasTextLinks, namesSetAfter, textSoFar } from '../model/textIds.ts';
import type { CheckContext, WriteContext } from '../target/context.ts';
import { bulkSizes } from '../target/batchSizes.ts';
import { rowDispatcher, type Lane } from '../target/dispatcher.ts';
import { batchLookupsOf } from './batchLookups.ts';
import { setWatchingCpq } from './cpqTriggers.ts';
import { readWrites, type RowWrite } from './rowWrite.ts';

const messages = bundle('load.write');

/** Sets the deferred fields of a set, and those of earlier sets whose children this set has loaded. */
export async function setDeferredFields(context: WriteContext, parentsFirst: Table[]): Promise<void> {
  const { stage, diagnostics } = context;
  const set = parentsFirst[0]?.set.number;
  if (set === undefined) return;
  const waitsForThisSet = (table: Table): boolean =>
    table.textLinks?.lastSet === set || table.deferrals.some((deferral) => dueInSet(context, table, deferral) === set);
  const earlier = stage.tables.filter((table) => table.set.number < set && waitsForThisSet(table));
  const tables = [...earlier, ...parentsFirst].filter((table) => stage.toWrite.countWithDeferredFields(table) > 0);
  const isDue = (table: Table, deferral: Deferral): boolean => dueInSet(context, table, deferral) <= set;

  const together = tables.map((table) => {
    const notYet = table.deferrals
      .filter((deferral) => deferral.alone || !isDue(table, deferral))
      .map(({ field }) => field);
    if (namesSetAfter(table, set)) notYet.push(...table.textLinks!.fields);
    return laneFor(context, table, (field) => !notYet.includes(field));
  });
  await sendAll(context, together);

  // An activation needs an update of its own, and a contract must be activated before its orders.
  for (const table of tables) {
    const activations = table.deferrals
      .filter((deferral) => deferral.alone && !deferral.startsCpq && isDue(table, deferral))
      .map(({ field }) => field);
    await sendAll(context, [laneFor(context, table, (field) => activations.includes(field))]);
  }

  for (const { object, field } of CPQ_STARTING_FIELDS) {
    for (const table of tables.filter(({ describe }) => describe.name === object)) {
      if (!table.deferrals.some((deferral) => deferral.startsCpq && deferral.field === field)) continue;
      await setWatchingCpq(context, table, field, (accepts) =>
        sendAll(context, [laneFor(context, table, (name) => name === field, accepts)]),
      );
    }
  }

  for (const table of tables) {
    const count = stage.toWrite.countWithDeferredFields(table);
    if (count > 0 && !namesSetAfter(table, set) && table.deferrals.every((deferral) => isDue(table, deferral)))
      diagnostics.warn(messages.getMessage('warning.unfinished', [table.describe.name, count]));
  }
}

/** Whether the table defers only lookups on a cycle, which can be set as soon as their parents exist. */
export const defersOnlyLookups = ({ deferrals, textLinks }: Table): boolean => deferrals.length === 0 && !textLinks;

/** Sets `SyncedQuoteId` ahead of the other deferred fields. */
export async function startSyncs(context: WriteContext, tables: Table[]): Promise<void> {
  const synced = tables.filter(({ rule }) => rule.syncedBy);
  for (const table of synced)
    await sendAll(context, [laneFor(context, table, (field) => field === table.rule.syncedBy)]);
}

const sendAll = (context: WriteContext, lanes: Lane[]): Promise<void> => rowDispatcher(context).sendAll(() => lanes);

/** The last set that loads children which the field waits for. A delete ends the wait, since no resumed job goes back past one. */
function dueInSet({ stage, plan }: CheckContext, { set, describe }: Table, { reopenFor }: Deferral): number {
  const isChild = (table: Table): boolean =>
    reopenFor?.includes(table.describe.name) ?? table.lookups.some(({ parents }) => parents.includes(describe.name));
  const steps = plannedSteps(plan);
  const ownStep = steps.findIndex((step) => step.phase === 'load' && step.set.number === set.number);
  let due = set.number;
  for (const step of steps.slice(ownStep)) {
    if (step.phase !== 'load') break;
    if (stage.tablesOf(step.set).filter(inserts).some(isChild)) due = step.set.number;
  }
  return due;
}

/** Queues the table's rows that have a value to set in a deferred field that is due. */
export function laneFor(
  context: WriteContext,
  table: Table,
  isDue: (field: string) => boolean,
  accepts: (row: StagedRow) => boolean = () => true,
): Lane {
  const { stage, writer, plan } = context;
  const api = apiOf(table);
  const draftOf = (row: StagedRow): RowChange => dueValues(context, table, row, isDue);
  const queue = stage.writeQueues.create();
  const lookups = batchLookupsOf(stage, table);
  const dueRows = stage.toWrite
    .withDeferredFields(table)
    .filter((row) => accepts(row) && !isEmpty(draftOf(row).record))
    .map(({ n }) => ({ n }));
  for (const page of chunks(dueRows, PAGE_ROWS)) queue.addStagedRows(page, lookups);
  const updater = writer.updater<RowWrite>(table.describe, api, (results) => recordResults(context, table, results));
  return {
    queue,
    restSize: () => updater.restSize(),
    bulkSizes: bulkSizes(queue.length, api, plan.allOrNone),
    send: async (numbers, bulk) => updater.send(readWrites(stage, numbers, draftOf), { bulk }),
  };
}

function dueValues(
  { stage }: CheckContext,
  table: Table,
  row: StagedRow,
  isDue: (field: string) => boolean,
): RowChange {
  const change: RowChange = { record: {}, deferredFields: [] };
  for (const field of table.fields.filter(({ name }) => row.deferredFields.includes(name))) {
    const { name } = field;
    const value = valueToWrite(table, row, field);
    // An order whose product failed stays a draft. Once activated, it would refuse that product in the next run too.
    const locksOutChildren =
      name !== table.rule.syncedBy && table.deferrals.some((deferral) => deferral.field === name);
    const mustWait = !isDue(name) || (locksOutChildren && stage.outcomes.hasFailedChild(row.target!));
    if (mustWait || isPlaceholder(value)) change.deferredFields.push(name);
    else if (value !== undefined) change.record[name] = value;
    // Text that names a failed row is written with that row's source id, and stays deferred for the next run.
    const text = !mustWait && isPlaceholder(value) && hasTextLinks(table, name) ? textSoFar(row, name) : undefined;
    if (text && !sameValue(field, text, row.current?.[name])) change.record[name] = text;
  }
  return change;
}

function recordResults({ stage, journal }: CheckContext, table: Table, results: Array<[RowWrite, WriteResult]>): void {
  journal.transaction(() => {
    for (const [{ n, id, identity, deferredFields }, { error }] of results) {
      if (error) {
        stage.outcomes.markFailed(n, errorText(error), error.fields);
      } else {
        stage.outcomes.setDeferredFields(n, deferredFields);
        journal.idMap.set(table.describe.name, identity, id, deferredFields);
      }
    }
  });
}

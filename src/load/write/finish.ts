import type { Hold } from '../../schema/rule.ts';
import { bundle } from '../../core/messages.ts';
import { chunks } from '../../core/chunks.ts';
import { MAX_REST_ROWS, type WriteResult } from '../../org/writer.ts';
import { isPlaceholder } from '../model/recordId.ts';
import { isEmpty, wanted } from '../records.ts';
import type { Run } from '../run.ts';
import type { StagedRow } from '../store/stage.ts';
import { plannedSteps } from '../model/plannedSteps.ts';
import { inserts, type Table } from '../model/table.ts';
import { AT_ONCE, bulkSizes } from '../target/api.ts';
import { Dispatcher, type Lane } from '../target/dispatcher.ts';
import { errorText } from '../target/errorText.ts';
import { batchLookupsOf } from './batchLookups.ts';
import { itemOf, type Item } from './send.ts';

const messages = bundle('load.write');

const UNFINISHED = 'r.later IS NOT NULL AND r.target IS NOT NULL AND r.error IS NULL AND NOT r.filtered';

/**
 * Sets what had to wait: lookups on a cycle and held fields, then activations, a parent's before its child's.
 * A held field whose children come in a later set waits for that one.
 */
export async function finishRows(run: Run, parentsFirst: Table[]): Promise<void> {
  const { stage, diagnostics } = run;
  const set = parentsFirst[0]?.set.number ?? 0;
  const waited = stage.tables.filter(
    (table) => table.set.number < set && table.holds.some((hold) => dueIn(run, table, hold) === set),
  );
  const tables = [...waited, ...parentsFirst].filter((table) => stage.count(table, UNFINISHED) > 0);
  const laneOf = (table: Table, alone: boolean): Lane => {
    const isDue = (name: string): boolean => {
      const hold = table.holds.find(({ field }) => field === name);
      return Boolean(hold?.alone) === alone && (!hold || dueIn(run, table, hold) <= set);
    };
    const due = table.fields.map(({ name }) => name).filter(isDue);
    return deferredFieldsLane(run, table, (name) => due.includes(name));
  };
  await sendLanes(
    run,
    tables.map((table) => laneOf(table, false)),
  );
  for (const table of tables) await sendLanes(run, [laneOf(table, true)]);
  for (const table of tables.filter((other) => other.holds.every((hold) => dueIn(run, other, hold) <= set))) {
    const count = stage.count(table, UNFINISHED);
    if (count > 0) diagnostics.warn(messages.getMessage('warning.unfinished', [table.describe.name, count]));
  }
}

/** The last set that loads children which the field waits for. A delete ends the wait, since no resumed job goes back past one. */
function dueIn({ stage, plan }: Run, { set, describe }: Table, { reopenFor }: Hold): number {
  const steps = plannedSteps(plan);
  const after = steps.slice(steps.findIndex((step) => step.phase === 'load' && step.set.number === set.number));
  const end = after.findIndex(({ phase }) => phase !== 'load');
  const isChild = (table: Table): boolean =>
    inserts(table) &&
    (reopenFor?.includes(table.describe.name) ?? table.lookups.some(({ parents }) => parents.includes(describe.name)));
  const last = after.slice(0, end < 0 ? undefined : end).findLast((step) => stage.tablesOf(step.set).some(isChild));
  return last?.set.number ?? set.number;
}

/** Sets those of the table's waiting fields that are due. */
export async function finishFields(run: Run, table: Table, isDue: (field: string) => boolean): Promise<void> {
  await sendLanes(run, [deferredFieldsLane(run, table, isDue)]);
}

const sendLanes = ({ plan }: Run, lanes: Lane[]): Promise<void> =>
  new Dispatcher(plan.api.serial ? 1 : AT_ONCE.rest).sendAll(() => lanes);

/** Queues the rows that have a waiting field which is due. */
function deferredFieldsLane(run: Run, table: Table, isDue: (field: string) => boolean): Lane {
  const { stage, journal } = run;
  const updater = run.writer.updater<Item>(table.describe, table.entry?.api ?? {}, (results) =>
    journal.transaction(() => stage.db.transaction(() => results.forEach(record))),
  );
  function record([{ n, id, identity, later }, { error }]: [Item, WriteResult]): void {
    if (error) {
      stage.db.run("UPDATE rows SET outcome = 'failed', error = ? WHERE n = ?", errorText(error), n);
    } else {
      stage.db.run('UPDATE rows SET later = ? WHERE n = ?', later.join() || null, n);
      journal.idMap.set(table.describe.name, identity, id, later);
    }
  }
  const itemFor = (row: StagedRow): Item => dueValues(run, table, row, isDue);
  const queue = stage.writeQueues.create();
  const lookups = batchLookupsOf(stage, table);
  for (const page of stage.pages(table, UNFINISHED)) {
    const due = page.filter((row) => !isEmpty(itemFor(row).record)).map(({ n }) => n);
    queue.addStagedRows(due, lookups);
  }
  return {
    queue,
    restSize: () => updater.restSize(),
    bulkSizes: bulkSizes(queue.length, table.entry?.api ?? {}, run.plan.allOrNone),
    async send(numbers, bulk) {
      const items = chunks(numbers, MAX_REST_ROWS).flatMap((some) => stage.staged.getAll(some).map(itemFor));
      await updater.send(items.toArray(), { bulk });
    },
  };
}

function dueValues({ stage }: Run, table: Table, row: StagedRow, isDue: (field: string) => boolean): Item {
  const item = itemOf(row, { record: {}, later: [] });
  // A held field may lock the row against its children, which could then never be loaded.
  const childFailed = (): boolean =>
    stage.db.get(
      'SELECT 1 FROM rows p JOIN links ON parent = p.n JOIN rows c ON c.n = child WHERE p.target = ? AND c.error IS NOT NULL',
      row.target,
    ) !== undefined;
  for (const field of table.fields.filter(({ name }) => row.later.includes(name))) {
    const hold = table.holds.find((candidate) => candidate.field === field.name);
    const value = wanted(table, row, field);
    if (isPlaceholder(value) || !isDue(field.name) || (hold && field.name !== table.rule.syncedBy && childFailed()))
      item.later.push(field.name);
    else if (value !== undefined) item.record[field.name] = value;
  }
  return item;
}

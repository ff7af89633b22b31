import pMap from 'p-map';
import { bundle } from '../../messages.ts';
import { chunks } from '../../org/chunks.ts';
import type { WriteResult } from '../../org/writer.ts';
import { isEmpty, NOT_YET, wanted } from '../records.ts';
import type { Run } from '../run.ts';
import type { StagedRow } from '../stage.ts';
import type { Table } from '../table.ts';
import { AT_ONCE, bulkSizes } from './api.ts';
import { Updater, type Item } from './send.ts';

const messages = bundle('load');

const UNFINISHED = 'r.later IS NOT NULL AND r.target IS NOT NULL AND r.error IS NULL AND NOT r.filtered';

/** Sets what had to wait: lookups on a cycle and held fields, then activations, a parent's before its child's. */
export async function finishRows(run: Run, parentsFirst: Table[]): Promise<void> {
  const tables = parentsFirst.filter((table) => run.stage.count(table, UNFINISHED) > 0);
  const [failure] = (
    await Promise.allSettled(tables.map((table) => finishFields(run, table, (field) => !isAlone(table, field))))
  ).filter(({ status }) => status === 'rejected');
  if (failure) throw (failure as PromiseRejectedResult).reason;
  for (const table of tables) await finishFields(run, table, (field) => isAlone(table, field));
  for (const table of tables) {
    const count = run.stage.count(table, UNFINISHED);
    if (count > 0) run.findings.warn(messages.getMessage('warning.unfinished', [table.describe.name, count]));
  }
}

const isAlone = ({ holds }: Table, name: string): boolean => holds.some(({ field, alone }) => alone && field === name);

/** Sets those of the table's waiting fields that are due. */
export async function finishFields(run: Run, table: Table, isDue: (field: string) => boolean): Promise<void> {
  const { stage, journal } = run;
  const updater = new Updater(run, table, (results) =>
    journal.db.transaction(() => stage.db.transaction(() => results.forEach(record))),
  );
  function record([{ row, later }, { error }]: [Item, WriteResult]): void {
    if (error) {
      stage.db.run(
        "UPDATE rows SET outcome = 'failed', error = ? WHERE n = ?",
        `${error.code}: ${error.message}`,
        row.n,
      );
    } else {
      stage.db.run('UPDATE rows SET later = ? WHERE n = ?', later.join() || null, row.n);
      journal.remember(table.describe.name, row.identity!, row.target!, later);
    }
  }
  const sizes = bulkSizes(stage.count(table, UNFINISHED), table.entry?.api ?? {}, run.plan.allOrNone);
  const items = stage
    .pages(table, UNFINISHED)
    .flatMap((page) => page.map((row) => itemOf(run, table, row, isDue)))
    .filter(({ record }) => !isEmpty(record));
  const concurrency = run.plan.api.serial ? 1 : sizes ? AT_ONCE.bulk : AT_ONCE.rest;
  await pMap(
    chunks(items, sizes?.most ?? updater.size),
    (batch) => updater.deliver(batch, batch.length >= (sizes?.least ?? Infinity)),
    { concurrency },
  );
}

function itemOf({ stage }: Run, table: Table, row: StagedRow, isDue: (field: string) => boolean): Item {
  const item: Item = { row, record: {}, later: [] };
  // A held field may lock the row against its children, which could then never be loaded.
  const childFailed = (): boolean =>
    stage.db.get('SELECT 1 FROM links JOIN rows ON n = child WHERE parent = ? AND error IS NOT NULL', row.n) !==
    undefined;
  for (const field of table.fields.filter(({ name }) => row.later.includes(name))) {
    const hold = table.holds.find((candidate) => candidate.field === field.name);
    const value = wanted(table, row, field);
    if (value === NOT_YET || !isDue(field.name) || (hold && childFailed())) item.later.push(field.name);
    else if (value !== undefined) item.record[field.name] = value;
  }
  return item;
}

import { addFileDeletes } from '../files/fileDeletes.ts';
import { fieldOf } from '../../schema/describe.ts';
import { ruleOf } from '../../schema/rules.ts';
import { bundle } from '../../core/messages.ts';
import { RequestFailedError } from '../../org/errors.ts';
import { quote } from '../../org/soql.ts';
import type { Row } from '../../core/row.ts';
import { deletesByQuery } from '../../plan/plan.ts';
import { withNearest } from '../../source/nearestField.ts';
import type { Run } from '../run.ts';
import type { PlannedDelete } from '../model/plannedSteps.ts';
import type { Table } from '../model/table.ts';
import { findClearedLookups } from './clearedLookups.ts';
import { Deletion } from './deletion.ts';
import { explore, refuseIfBlocked } from './explore.ts';
import { doomPromised, movedBy } from './foresee.ts';
import { isKeyed, isLimited, isUnfiltered, lookupsDown, queryOf, type Target } from './targets.ts';

const messages = bundle('load.delete');

/**
 * Works out what a delete step removes once the `earlier` tables, which are not loaded yet, have been. A `resumed`
 * step keeps the rows that it chose the first time, and adds only the children that they have gained.
 */
export async function selectDoomed(
  run: Run,
  step: PlannedDelete,
  { resumed = false, earlier = [] as Table[] } = {},
): Promise<Deletion> {
  const deletion = new Deletion(run, run.stage.deletes.ofStep(step.position));
  deletion.isMoved = movedBy(run, earlier);
  const targets: Target[] = [];
  for (const { index, entry } of step.entries) {
    const describe = await run.org.catalog.describe(entry.object);
    if (describe && (!describe.deletable || ruleOf(describe.name).readonly)) {
      run.diagnostics.warn(messages.getMessage('warning.notDeletable', [entry.place]));
    } else if (describe) targets.push({ reason: { kind: 'entry', set: step.set.number, index }, entry, describe });
  }
  const limited = targets.filter((target) => isLimited(target) && (!resumed || isUnfiltered(target.entry)));
  if (targets.length > 0 && targets.every(isLimited)) {
    run.diagnostics.warn(messages.getMessage('warning.nothingToFollow', [step.set.number]));
  }
  const add =
    ({ describe, reason }: Target) =>
    (id: string) =>
      deletion.list.add(describe.name, id, reason);
  await Promise.all(
    targets
      .filter((target) => resumed || !isLimited(target))
      .map((target) => (resumed ? savedRows : ownRows)(run, step, target, add(target))),
  );
  const allowed = new Map<Target, Set<string>>();
  for (const target of limited.filter(({ entry }) => !deletesByQuery(entry) || queryOf(entry).limit !== undefined)) {
    const ids = new Set<string>();
    await ownRows(run, step, target, (id) => ids.add(id));
    allowed.set(target, ids);
  }
  await explore(deletion, async (parent) => {
    const reads = limited.flatMap((target) =>
      lookupsDown(target, parent, targets).map(({ name }) => {
        const read = { ...readOf(target), where: allowed.has(target) ? undefined : queryOf(target.entry).where };
        const isAllowed = (row: Row): boolean =>
          isDeletable(target, row) && (allowed.get(target)?.has(row.Id!) ?? true);
        return placed(
          run,
          target,
          deletion.read(
            read,
            name,
            { object: parent.name, scope: 'exploring' },
            (row) => isAllowed(row) && add(target)(row.Id!),
          ),
        );
      }),
    );
    await Promise.all(reads);
  });
  await addFileDeletes(run, step, deletion, resumed);
  await doomPromised(run, deletion, targets, earlier);
  await findClearedLookups(deletion);
  const operation = step.entries[0]?.entry.operation === 'DeleteHierarchy' ? 'DeleteHierarchy' : 'Delete';
  refuseIfBlocked(deletion, messages.getMessage('setPlace', [step.set.number]), operation);
  return deletion;
}

function readOf({ describe }: Target): { object: string; fields: string[] } {
  const flag = fieldOf(describe, ruleOf(describe.name).undeletableIf ?? '');
  return { object: describe.name, fields: flag ? ['Id', flag.name] : ['Id'] };
}

const isDeletable = ({ describe }: Target, row: Row): boolean =>
  row[ruleOf(describe.name).undeletableIf ?? ''] !== 'true';

/** A query that the org rejects is a fault of the plan, reported with its place. */
async function placed({ diagnostics, org }: Run, { entry }: Target, reading: Promise<void>): Promise<void> {
  await reading.catch(async (error: unknown) => {
    if (!(error instanceof RequestFailedError && error.status === 400)) throw error;
    const words = await withNearest(org.catalog, entry.object, error.detail, queryOf(entry).where ?? '');
    diagnostics.error(messages.createError('error.deleteQueryRejected', [entry.place, words]));
  });
}

/** The target rows that the entry's query selects, or that match its file's rows. */
async function ownRows(run: Run, { set }: PlannedDelete, target: Target, onId: (id: string) => void): Promise<void> {
  const { stage, org } = run;
  const { entry } = target;
  const onRows = (rows: Row[]): void =>
    stage.db.transaction(() => rows.forEach((row) => isDeletable(target, row) && onId(row.Id!)));
  if (isKeyed(entry)) {
    const table = stage.tablesOf(set).find((candidate) => candidate.entry?.place === entry.place);
    const sql = "SELECT n, target AS id FROM rows WHERE tableId = ? AND NOT filtered AND target IS NOT NULL";
    return org.read.eachIn(readOf(target), 'Id', literalsOf(stage.db.pages(sql, table?.id ?? -1)), onRows);
  }
  const { where, orderBy, limit, offset } = queryOf(entry);
  // Without an order, a LIMIT would choose other rows each time that it is asked.
  const order =
    limit === undefined || /\bId\b/i.test(orderBy ?? '') ? orderBy : [orderBy, 'Id'].filter(Boolean).join(', ');
  await placed(
    run,
    target,
    org.read.each({ ...readOf(target), where, orderBy: order, limit, offset, api: entry.api }, onRows),
  );
}

function savedRows(
  { journal, org, stage }: Run,
  _step: PlannedDelete,
  target: Target,
  onId: (id: string) => void,
): Promise<void> {
  const ids = journal.savedDeletes.idsFor(target.reason).map(quote);
  return org.read.eachIn(readOf(target), 'Id', ids, (rows) =>
    stage.db.transaction(() => rows.forEach(({ Id }) => onId(Id!))),
  );
}

const literalsOf = (pages: Generator<Array<{ n: number; id: string }>>): Iterable<string> =>
  pages.flatMap((page) => page.map(({ id }) => `'${id}'`));

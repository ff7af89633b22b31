import { bundle } from '../core/messages.ts';
import { recoverInterruptedExport } from '../csv/publish.ts';
import { noteLeftRecords } from '../load/check/leftRecords.ts';
import { planActions } from '../load/match/planActions.ts';
import { fileTableOf } from '../load/files/fileTables.ts';
import { matchTables } from '../load/match/index.ts';
import { markUnusable } from '../load/match/unusableParents.ts';
import { plannedDeletes } from '../load/model/plannedSteps.ts';
import type { Table } from '../load/model/table.ts';
import { shiftDaysOf } from '../load/read/dateShift.ts';
import { stageSets } from '../load/read/index.ts';
import type { CheckContext } from '../load/target/context.ts';
import { withTargetContext } from './targetContext.ts';
import { exportForComparison, type TransferSource } from './transfer.ts';
import type { Context } from '../org/context.ts';
import { copiesFiles, FILE_KINDS } from '../plan/files.ts';
import type { ObjectSet } from '../plan/plan.ts';
import { Differences, type Difference } from '../verify/differences.ts';
import { reportExtraRecords, reportLateDuplicates } from '../verify/extraRecords.ts';
import { compareFiles } from '../verify/files.ts';
import { compareRows } from '../verify/rows.ts';

const messages = bundle('subset.verify');

type ComparedObject = { name: string; read: number; differences: number };
type ComparedSet = { set: number; objects: ComparedObject[] };

export type VerifyResult = {
  sets: ComparedSet[];
  /** How many differences there are, not counting the values that automation changed. */
  total: number;
  /** How many values automation changed while they were loaded. */
  changedByOrg: number;
  /** The first thousand of both, those of `total` first. */
  differences: Difference[];
  /** How many rows of reference data differ from their records, which is no failure. */
  referenceRows: number;
  /** How many records an earlier import loaded whose rows have left the files, which is no failure. */
  leftRecords: number;
  apiCalls: number;
};

export const VERIFY_STAGES = [messages.getMessage('stage.read'), messages.getMessage('stage.compare')] as const;

const isCompared = ({ operation }: Table): boolean => operation !== 'Readonly';

/** Compares the org with the files, as import would match them, and changes nothing. With a `source`, the files are a new export of it. */
export function verifySubset(context: Context, source?: TransferSource): Promise<VerifyResult> {
  context.progress.stage(VERIFY_STAGES[0]);
  return withTargetContext(context, { throwaway: true }, async (target) => {
    const plan = source ? await exportForComparison(target, source) : target.plan;
    const result = await verify({ ...target, plan });
    return { ...result, apiCalls: result.apiCalls + (source?.org.apiCalls ?? 0) };
  });
}

async function verify(context: CheckContext): Promise<VerifyResult> {
  const { plan, stage, state, diagnostics, progress, org } = context;
  const note = recoverInterruptedExport(state);
  await stageSets(context, { note, shiftDays: shiftDaysOf(context, { asLastImport: true }) });
  const tables = stage.tables.filter(isCompared);
  if (tables.length > 0 && !tables.some(({ path }) => path)) {
    diagnostics.error(messages.createError('error.noFiles', [plan.dir]));
  }
  diagnostics.refuseIfAny();

  progress.stage(VERIFY_STAGES[1]);
  for (const set of plan.sets) {
    const ofSet = stage.tablesOf(set);
    await matchTables(context, ofSet, { keysForInsert: true });
    await markUnusable(context, ofSet);
    planActions(context, ofSet);
  }
  diagnostics.refuseIfAny();

  const differences = new Differences();
  const { report } = differences;
  let referenceRows = 0;
  for (const table of tables) referenceRows += compareRows(context, table, report);
  for (const step of plannedDeletes(plan)) await reportExtraRecords(context, step, report);
  await reportLateDuplicates(context, report);
  const leftRecords = await noteLeftRecords(context);
  for (const set of plan.sets.filter(copiesFiles)) await compareFiles(context, set, report);
  const sets = plan.sets.map((set) => comparedSet(context, set, differences));
  const { total, changedByOrg, listed } = differences;
  return { sets, total, changedByOrg, referenceRows, leftRecords, differences: listed, apiCalls: org.apiCalls };
}

function comparedSet({ stage }: CheckContext, set: ObjectSet, differences: Differences): ComparedSet {
  const objectResult = (name: string, table?: Table): ComparedObject => {
    const read = table ? stage.staged.count(table) : 0;
    return { name, read, differences: differences.countOf(set.number, name) };
  };
  const entries = stage
    .tablesOf(set)
    .filter(isCompared)
    .map((table) => objectResult(table.describe.name, table));
  const files = copiesFiles(set)
    ? FILE_KINDS.map((kind) => objectResult(kind.object, fileTableOf(stage, set, kind)))
    : [];
  return { set: set.number, objects: [...entries, ...files] };
}

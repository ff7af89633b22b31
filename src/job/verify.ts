import { settleExport } from '../csv/publish.ts';
import { fileTableOf, fileTablesOf } from '../load/files/fileTables.ts';
import { matchFiles } from '../load/files/matchFiles.ts';
import { stageFileRows } from '../load/files/stageFiles.ts';
import { decide } from '../load/decide.ts';
import { stageSets } from '../load/read/index.ts';
import { matchTables } from '../load/match/index.ts';
import { markUnusable } from '../load/match/unusableParents.ts';
import { withRun } from '../load/run.ts';
import { plannedDeletes } from '../load/model/plannedSteps.ts';
import { compareTable } from '../verify/compare.ts';
import type { Difference } from '../load/model/difference.ts';
import { reportLateDuplicates } from '../verify/duplicates.ts';
import { findExtraRows } from '../verify/extra.ts';
import { compareFiles } from '../verify/files.ts';
import { copiesFiles, FILE_KINDS } from '../plan/files.ts';
import { bundle } from '../core/messages.ts';
import type { Context } from '../org/context.ts';

const messages = bundle('subset.verify');

export type VerifyResult = {
  sets: Array<{ set: number; objects: Array<{ name: string; read: number; differences: number }> }>;
  /** How many differences there are. The list holds the first thousand. */
  total: number;
  differences: Difference[];
  apiCalls: number;
};

export const VERIFY_STAGES = [messages.getMessage('stage.read'), messages.getMessage('stage.compare')] as const;

const MOST_LISTED = 1000;

/** Compares the org with the files, as import would match them, and changes nothing. */
export function verifySubset(context: Context): Promise<VerifyResult> {
  context.progress.stage(VERIFY_STAGES[0]);
  return withRun(context, { throwaway: true }, async (run) => {
    const { plan, stage, diagnostics, progress, org } = run;
    const note = settleExport(run.state);
    await stageSets(run, note);
    const listed = stage.tables.filter((table) => table.entry && table.operation !== 'Readonly');
    if (listed.length > 0 && !listed.some(({ path }) => path))
      diagnostics.error(messages.createError('error.noFiles', [plan.dir]));
    diagnostics.refuseIfAny();

    progress.stage(VERIFY_STAGES[1]);
    for (const tables of plan.sets.map((set) => stage.tablesOf(set))) {
      await matchTables(run, tables, { keysForInsert: true });
      await markUnusable(run, tables);
      decide(run, tables);
    }
    diagnostics.refuseIfAny();
    const differences: Difference[] = [];
    const counts = new Map<string, number>();
    let total = 0;
    const report = (difference: Difference): void => {
      const place = `${difference.set} ${difference.object}`;
      counts.set(place, (counts.get(place) ?? 0) + 1);
      if (++total <= MOST_LISTED) differences.push(difference);
    };
    const deletes = plannedDeletes(plan);
    const compared = stage.tables.filter(({ operation }) => operation !== 'Readonly');
    for (const table of compared) compareTable(run, table, report);
    for (const step of deletes) await findExtraRows(run, step, report);
    await reportLateDuplicates(run, report);

    const sets: VerifyResult['sets'] = [];
    for (const set of plan.sets) {
      const read = compared
        .filter((table) => table.set === set)
        .map((table) => ({ name: table.describe.name, read: stage.count(table) }));
      if (copiesFiles(set)) {
        await stageFileRows(run, set);
        diagnostics.refuseIfAny();
        await matchFiles(run, set);
        for (const table of fileTablesOf(stage, set)) compareFiles(run, table, report);
        for (const kind of FILE_KINDS) {
          const table = fileTableOf(stage, set, kind);
          read.push({ name: kind.object, read: table ? stage.count(table) : 0 });
        }
      }
      const objects = read.map((object) => ({
        ...object,
        differences: counts.get(`${set.number} ${object.name}`) ?? 0,
      }));
      sets.push({ set: set.number, objects });
    }
    return { sets, total, differences, apiCalls: org.apiCalls };
  });
}

import { checkStorage } from '../check/limits.ts';
import { warnIfMaskedElsewhere } from '../check/maskedElsewhere.ts';
import { checkTextIds } from '../check/textIds.ts';
import { findEmptyObjects } from '../match/emptyObjects.ts';
import { findFallbackOwner } from '../match/users.ts';
import type { Table } from '../model/table.ts';
import { stageSets, type StagingOptions } from '../read/index.ts';
import { matchNamedRowsByIdMap } from '../read/textIds.ts';
import type { CheckContext } from '../target/context.ts';
import { LoadRows } from './loadRows.ts';
import type { Forecast, Step } from './step.ts';

export type CheckedStep = { step: Step; forecast: Forecast };

/** Reads every file and checks every step, each as if the steps before it had run. Problems go to the diagnostics. */
export async function checkSteps(
  context: CheckContext,
  steps: Step[],
  { skipStorageCheck, ...staging }: StagingOptions & { skipStorageCheck: boolean },
): Promise<CheckedStep[]> {
  const { org, stage, journal, plan, diagnostics } = context;
  const isFirstImport = journal.idMap.objects().length === 0;
  await Promise.all([
    findEmptyObjects(context),
    // The end of an import that inserts needs the org's list of objects. Here the list comes while the files are read.
    isFirstImport && org.catalog.objects(),
    // A set that an interrupted run has finished is read too, because later sets link to its rows.
    stageSets(context, staging),
  ]);
  for (const set of plan.sets) {
    const isFinished = !steps.some((step) => step instanceof LoadRows && step.set === set);
    if (!isFinished) continue;
    matchNamedRowsByIdMap(context, stage.tablesOf(set));
    for (const table of stage.tablesOf(set)) {
      table.wasLoadedEarlier = true;
      stage.outcomes.markLoadedEarlier(table);
    }
  }
  diagnostics.muteIfRefused();

  const [checked] = await Promise.all([checkInOrder(context, steps), findFallbackOwner(context)]);
  await warnIfMaskedElsewhere(context);
  stage.emptiness.clear();
  checkTextIds(context);
  if (!skipStorageCheck) await checkStorage(context, peakStorage(checked));
  return checked;
}

async function checkInOrder(context: CheckContext, steps: Step[]): Promise<CheckedStep[]> {
  const checked: CheckedStep[] = [];
  for (const step of steps) {
    const earlierTables: Table[] = checked
      .flatMap(({ forecast }) => forecast.tables ?? [])
      .filter((table) => !table.fileKind);
    checked.push({ step, forecast: await step.check(context, earlierTables) });
  }
  return checked;
}

/** The most storage that the job adds at any one time. A refresh frees storage before it takes any. */
function peakStorage(checked: CheckedStep[]): number {
  let added = 0;
  let peak = 0;
  for (const { forecast } of checked) {
    added += forecast.storageBytes;
    peak = Math.max(peak, added);
  }
  return peak;
}

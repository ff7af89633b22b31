import { noteLeftRecords } from '../check/leftRecords.ts';
import { checkKeys, checkLinks } from '../check/links.ts';
import { checkValues } from '../check/values.ts';
import { markClearedLookups } from '../match/clearedLookups.ts';
import type { Dependency } from '../match/cycles.ts';
import { planActions } from '../match/planActions.ts';
import { matchTables } from '../match/index.ts';
import type { EarlierSteps } from '../match/targetView/targetView.ts';
import { markUnusable, readQueueObjects } from '../match/unusableParents.ts';
import { readBaselines } from '../target/recover/baseline.ts';
import type { Baseline } from '../store/journal/pendingWrites.ts';
import { isWritten, type Table } from '../model/table.ts';
import { ChildSearches } from '../write/childSearches.ts';
import { openArticleDrafts } from '../write/articleDrafts.ts';
import { skipChildrenOfFailedParents, unmatchFailedParents } from '../write/failedParents.ts';
import { writeRows } from '../write/writeRows.ts';
import type { ObjectSet } from '../../plan/plan.ts';
import { deletesAfter, type PlannedLoad } from '../model/plannedSteps.ts';
import type { CheckContext, WriteContext } from '../target/context.ts';
import type { Forecast, Runner, Step, StepResult } from './step.ts';

/** A set whose rows are matched and checked, and each have an action. */
type PreparedSet = {
  tables: Table[];
  dependencies: Dependency[];
  storageBytes: number;
  baselines: Map<string, Baseline>;
};

/** Inserts and updates the rows of one set. */
export class LoadRows implements Step {
  readonly id: string;
  readonly set: ObjectSet;
  readonly #position: number;
  #checked?: PreparedSet;

  constructor({ set, position }: PlannedLoad) {
    this.id = `${set.number}:load`;
    this.set = set;
    this.#position = position;
  }

  async check(context: CheckContext, earlierTables: Table[]): Promise<Forecast> {
    const { userId } = await context.org.identity();
    this.#checked = await this.#prepare(context, { before: this.#position, tables: earlierTables, userId });
    // A dry run never gets to `run`. Here it is not known yet which records a later delete takes along.
    const tellsNow = context.state.isThrowaway && deletesAfter(context.plan, this.set).length === 0;
    if (tellsNow) await this.#noteLeftRecords(context);
    return { tables: this.#checked.tables, storageBytes: this.#checked.storageBytes };
  }

  async run(context: WriteContext, runner: Runner): Promise<StepResult> {
    const searches = new ChildSearches(context, this.#checked!.baselines);
    await searches.beforeMatching(this.#checked!.tables);
    let prepared = runner.isForecastStale ? await this.#prepare(context) : this.#checked!;
    await runner.stopIfRefused();
    await this.#noteLeftRecords(context);
    const { totals } = context.stage;
    const changedOrg = prepared.tables.some(
      (table) => totals.withAction(table, 'insert', 'update', 'matchAfterParent') > 0,
    );
    await openArticleDrafts(context, prepared.tables, async () => {
      prepared = await this.#prepare(context);
    });
    const { tables, dependencies, baselines } = prepared;
    for (const table of tables.filter(isWritten)) addMatchesToIdMap(context, table);
    for (const [object, baseline] of baselines) context.journal.pendingWrites.saveBaseline(object, baseline);
    await writeRows(context, tables, dependencies, searches);
    return { changedOrg };
  }

  /** Any set may hold a record's row, so the last set tells for all of them. */
  async #noteLeftRecords(context: CheckContext): Promise<void> {
    if (this.set === context.plan.sets.at(-1)) await noteLeftRecords(context, { onlyIfChanged: true });
  }

  async #prepare(context: CheckContext, earlier?: EarlierSteps): Promise<PreparedSet> {
    const tables = context.stage.tablesOf(this.set);
    // Asked for together, these share their API calls.
    const [baselines, queueObjects] = await Promise.all([
      readBaselines(context, tables),
      readQueueObjects(context, tables),
      matchTables(context, tables, { earlier }),
    ]);
    unmatchFailedParents(context.stage, tables);
    await markUnusable(context, tables, queueObjects);
    markClearedLookups(context.stage, tables, this.#position);
    const dependencies = planActions(context, tables);
    skipChildrenOfFailedParents(context.stage, tables);
    let storageBytes = 0;
    for (const table of tables) {
      checkKeys(context, table);
      checkLinks(context, table);
      storageBytes += checkValues(context, table);
    }
    return { tables, dependencies, storageBytes, baselines };
  }
}

function addMatchesToIdMap({ stage, journal }: WriteContext, table: Table): void {
  for (const page of stage.totals.matchedRows(table)) {
    journal.transaction(() => {
      for (const { identity, target, deferredFields } of page) {
        journal.idMap.set(table.describe.name, identity, target, deferredFields?.split(',') ?? []);
      }
    });
  }
}

/** Matches the rows that have no key, or whose key is not unique, by their parents and values. See docs/matching.md. */
import { fullId } from '../../../core/ids.ts';
import { bundle } from '../../../core/messages.ts';
import type { RecordId, TargetRecord } from '../../model/recordId.ts';
import { isWritten, matchesByKey, placeOf, type Table } from '../../model/table.ts';
import type { CheckContext } from '../../target/context.ts';
import type { LinkedRow } from '../../store/rows/rowMatches.ts';
import type { Stage } from '../../store/stage.ts';
import type { CandidateGroup } from '../../store/valueCandidates.ts';
import { isMatchedByParent } from '../automationChildren.ts';
import { matchAsEarlierEntries } from '../byId.ts';
import type { KeyRounds } from '../keyRounds.ts';
import { hasRealId, type Matching } from '../matching.ts';
import { CandidateSearch } from './candidateSearch.ts';
import { Pairing, type Contest } from './pairing.ts';
import { Profiler } from './profile.ts';
import { Relatives, type Pair } from './relatives.ts';
import { generations, parentsFirst } from './tableOrder.ts';

const messages = bundle('load.match');

export async function matchByValues({ stage }: CheckContext, matchings: Matching[], rounds: KeyRounds): Promise<void> {
  const written = new Map(
    matchings.filter(({ table, target }) => isWritten(table) && !target.isEmpty).map((one) => [one.table, one]),
  );
  const hasWork = (table: Table): boolean =>
    matchesByKey(table) && stage.matches.unmatched(table, { onlyAmbiguous: !table.matchesFully }).some(Boolean);
  if (!written.keys().some(hasWork)) return;

  stage.valueCandidates.clear();
  const tables = parentsFirst(stage, [...written.keys()]);
  const profilers = new Map(tables.map((table) => [table, new Profiler(stage, table)]));
  const relatives = new Relatives(stage, profilers);
  const matchers = tables
    .filter(matchesByKey)
    .map((table) => new ValueMatcher(written.get(table)!, profilers, relatives));
  // All candidates are read before any is chosen, because children help to choose their parents.
  for (const matcher of matchers) await matcher.candidates.search();
  let matchedAny = true;
  while (matchedAny) {
    matchedAny = false;
    for (const matcher of matchers) {
      if ((await matcher.match(rounds)) === 0) continue;
      matchedAny = true;
      await rounds.follow();
    }
  }
  for (const matcher of matchers) matcher.concludeUnmatched();
}

/** Matches one table's rows. */
class ValueMatcher {
  readonly candidates: CandidateSearch;
  readonly #matching: Matching;
  readonly #stage: Stage;
  readonly #table: Table;
  readonly #profiler: Profiler;
  readonly #pairing: Pairing;
  /** The earlier entries, of this set or another, that load the same object. */
  readonly #earlierTables: Table[];

  constructor(matching: Matching, profilers: Map<Table, Profiler>, relatives: Relatives) {
    const { context, table } = matching;
    this.candidates = new CandidateSearch(matching, profilers);
    this.#matching = matching;
    this.#stage = context.stage;
    this.#table = table;
    this.#profiler = profilers.get(table)!;
    this.#pairing = new Pairing(this.#profiler, relatives);
    this.#earlierTables = context.stage.earlierLoadsOf(table);
  }

  /** Returns how many rows it matched. */
  async match(rounds: KeyRounds): Promise<number> {
    const { matches } = this.#stage;
    const { journal } = this.#matching.context;
    const table = this.#table;
    let matched = table.matchesFully
      ? await matchAsEarlierEntries(this.#matching, this.#earlierTables, rounds.current)
      : 0;
    await this.candidates.search();
    const groups = new Map(this.candidates.groups());
    const isMapped = journal.idMap.hasObject(table.describe.name);

    const open = new Set(groups.keys());
    const isOpen = (parent: LinkedRow): boolean => open.has(parent.n) || this.candidates.comesLater(parent);
    const pairAll = (generation: number[], choose: (contest: Contest) => Pair[]): void => {
      const unpaired = generation.filter((n) => open.has(n));
      for (const { numbers, group } of inGroups(unpaired, groups)) {
        const contest = this.#contest(numbers, group, isOpen);
        for (const [row, record] of contest ? choose(contest) : []) {
          matches.setMatch(row.n, record.id, rounds.current);
          open.delete(row.n);
          matched++;
        }
      }
    };
    const parentsByRow = new Map(
      groups.keys().map((n) => [n, matches.parentsOf(n, { inText: true }).map((parent) => parent.n)]),
    );
    for (const generation of generations(parentsByRow)) {
      pairAll(generation, (contest) => this.#pairing.identical(contest, { exactlyOne: !table.matchesFully }));
      if (table.matchesFully)
        pairAll(generation, (contest) =>
          this.#pairing.similar(contest, { isProbablyNew: isMapped && contest.rows[0]!.hasRealId }),
        );
      for (const n of generation) open.delete(n);
    }
    return matched + (await rounds.matchRemainingAutoCreated(this.#matching));
  }

  /** Decides which rows with an ambiguous key are new after all, and tells of new rows whose name the target has. */
  concludeUnmatched(): void {
    const { matches, staged } = this.#stage;
    const table = this.#table;
    const isReferenceData = table.matchesFully && table.entry?.skipExistingRecords;
    const groups = new Map(this.candidates.groups());
    const withTakenName: number[] = [];
    for (const { numbers, group } of inGroups([...groups.keys()], groups)) {
      const hasFreeRecord = this.#freeRecords(numbers, group).length > 0;
      if (hasFreeRecord && 'key' in group && !isReferenceData) continue;
      for (const n of numbers) {
        matches.setMatch(n, null);
        if (hasFreeRecord && sharedIn(group) !== 'nothing' && !matches.stateOf(n).filtered) withTakenName.push(n);
      }
    }
    if (withTakenName.length === 0) return;
    const tokens = [placeOf(table), withTakenName.length, table.path, staged.get(withTakenName[0]!).line];
    this.#matching.context.diagnostics.info(messages.getMessage('note.sameNameLeftAlone', tokens));
  }

  /** Undefined if no record of the group is free. */
  #contest(numbers: number[], group: CandidateGroup, isOpen: (parent: LinkedRow) => boolean): Contest | undefined {
    const { matches, staged, found } = this.#stage;
    const recordOf = (id: RecordId): TargetRecord => found.get(this.#table, id)!;
    const free = this.#profiler.inOrderOfDates(this.#freeRecords(numbers, group), recordOf);
    if (free.length === 0) return undefined;
    const byDate = this.#profiler.inOrderOfDates(numbers, (n) => staged.get(n).data);
    // A row that a filter leaves out must not take a record from an identical row that is loaded.
    const loadedFirst = byDate.toSorted((a, b) => matches.stateOf(a).filtered - matches.stateOf(b).filtered);
    return {
      rows: loadedFirst.map((n) => this.#profiler.ofRow(staged.get(n), isOpen)),
      records: free.map((id) => this.#profiler.ofRecord(recordOf(id))),
      sharing: sharedIn(group),
    };
  }

  /** The group's records that no row has matched. Without a key, one that belongs to another source id is not free either. */
  #freeRecords(numbers: number[], group: CandidateGroup): RecordId[] {
    const { matches, staged, valueCandidates } = this.#stage;
    const ids = valueCandidates.idsIn(this.#table, group);
    const comparesIds = ids.length > 0 && !('key' in group) && hasRealId(staged.get(numbers[0]!));
    return ids.filter((id) => {
      if (isMatchedByParent(this.#matching, id, numbers[0]!)) return false;
      const holders = matches.rowsOf(id);
      if (holders.some(({ tableId }) => tableId === this.#table.id)) return false;
      const isLoadedEarlier = holders.some(
        (holder) => hasRealId(holder) && this.#earlierTables.includes(this.#stage.tableOf(holder)),
      );
      return !(comparesIds && (isLoadedEarlier || matches.isSourceId(id) || this.#isMappedToSourceId(id)));
    });
  }

  #isMappedToSourceId(id: RecordId): boolean {
    const { idMap } = this.#matching.context.journal;
    const object = this.#table.describe.name;
    return (
      idMap.hasObject(object) && idMap.rowsOf(String(id)).some((row) => row.object === object && fullId(row.identity))
    );
  }
}

function sharedIn(group: CandidateGroup): Contest['sharing'] {
  if ('key' in group) return 'key';
  return group.name ? 'name' : 'nothing';
}

function inGroups(
  numbers: number[],
  groups: Map<number, CandidateGroup>,
): Array<{ numbers: number[]; group: CandidateGroup }> {
  const sameGroup = Map.groupBy(numbers, (n) => JSON.stringify(groups.get(n)));
  return [...sameGroup.values()].map((members) => ({ numbers: members, group: groups.get(members[0]!)! }));
}

/** Matches the rows that have no key, or whose key is not unique, by their parents and values. See docs/matching.md. */
import { fullId } from '../../../core/ids.ts';
import { bundle } from '../../../core/messages.ts';
import { placeOf, isWritten, matchesByKey, type Table } from '../../model/table.ts';
import type { Run } from '../../run.ts';
import type { LinkedRow } from '../../store/rows/rowMatches.ts';
import type { CandidateGroup } from '../../store/valueCandidates.ts';
import { matchAsEarlierEntries } from '../byId.ts';
import type { Foresight } from '../foresight.ts';
import { hasRealId } from '../rowKeys.ts';
import { CandidateSearch } from './candidateSearch.ts';
import { Pairing, type Contest } from './pairing.ts';
import { Profiler } from './profile.ts';
import { Relatives, type Pair } from './relatives.ts';
import { generations, parentsFirst } from './tableOrder.ts';

const messages = bundle('load.match');

/** Lets keys that hold a parent's id make use of new matches. `current` is the round that those are marked with. */
export type KeyRounds = {
  readonly current: number;
  follow(): Promise<void>;
  matchAutoCreated(table: Table): Promise<number>;
};

export async function matchByValues(run: Run, foresights: Map<Table, Foresight>, rounds: KeyRounds): Promise<void> {
  const { stage } = run;
  const hasWork = (table: Table): boolean =>
    matchesByKey(table) && stage.matches.hasUnmatched(table, { onlyAmbiguous: !table.matchesFully });
  const written = [...foresights.keys()].filter(isWritten);
  if (!written.some(hasWork)) return;

  stage.valueCandidates.clear();
  const profilers = new Map(parentsFirst(stage, written).map((table) => [table, new Profiler(stage, table)]));
  const relatives = new Relatives(stage, profilers);
  const matchers = [...profilers.values()]
    .filter(({ table }) => matchesByKey(table))
    .map((profiler) => {
      const foresight = foresights.get(profiler.table)!;
      const search = new CandidateSearch(run, profiler.table, foresight, profilers);
      return new TableMatcher(run, profiler.table, {
        foresight,
        profiler,
        search,
        pairing: new Pairing(profiler, relatives),
        rounds,
      });
    });
  // All candidates are read before any is chosen, because children help to choose their parents.
  for (const matcher of matchers) await matcher.search();
  let matched: number;
  do {
    matched = 0;
    for (const matcher of matchers) matched += await matcher.match();
  } while (matched > 0);
  for (const matcher of matchers) matcher.concludeUnmatched();
}

type Parts = { foresight: Foresight; profiler: Profiler; search: CandidateSearch; pairing: Pairing; rounds: KeyRounds };
type RowsInGroup = { group: CandidateGroup; numbers: number[] };

class TableMatcher {
  readonly #run: Run;
  readonly #table: Table;
  readonly #parts: Parts;
  /** The earlier entries, of this set or another, that load the same object. */
  readonly #earlierTables: Table[];
  /** The candidates that the id map gives to some source record. */
  #mappedToOthers = new Set<string>();

  constructor(run: Run, table: Table, parts: Parts) {
    this.#run = run;
    this.#table = table;
    this.#parts = parts;
    this.#earlierTables = run.stage.tables.filter(
      (other) => other.id < table.id && other.describe === table.describe && isWritten(other),
    );
  }

  search(): Promise<void> {
    return this.#parts.search.search();
  }

  /** Returns how many rows it matched. */
  async match(): Promise<number> {
    const { stage, journal } = this.#run;
    const { pairing, rounds } = this.#parts;
    const table = this.#table;
    const { foresight } = this.#parts;
    let matched = table.matchesFully
      ? await matchAsEarlierEntries(this.#run, table, this.#earlierTables, foresight, rounds.current)
      : 0;
    await this.search();
    this.#mappedToOthers = new Set(
      journal.idMap
        .entries(table.describe.name)
        .filter(({ identity, target }) => fullId(identity) && stage.valueCandidates.has(table, target))
        .map(({ target }) => target),
    );
    const groups = this.#groupsByRow();
    const open = new Set(groups.keys());
    const parentsByRow = new Map(open.values().map((n) => [n, stage.matches.parentsOf(n).map((parent) => parent.n)]));
    const isOpen = (parent: LinkedRow): boolean => open.has(parent.n) || this.#parts.search.comesLater(parent);
    const pairAll = (numbers: number[], choose: (contest: Contest) => Pair[]): void => {
      for (const rows of inGroups(
        numbers.filter((n) => open.has(n)),
        groups,
      )) {
        const contest = this.#contest(rows, isOpen);
        for (const [row, record] of contest ? choose(contest) : []) {
          stage.matches.markMatched(row.n, record.id, rounds.current);
          open.delete(row.n);
          matched++;
        }
      }
    };
    for (const generation of generations(parentsByRow)) {
      pairAll(generation, (contest) => pairing.identical(contest, { exactlyOne: !table.matchesFully }));
      if (table.matchesFully)
        pairAll(generation, (contest) =>
          pairing.similar(contest, {
            isProbablyNew: journal.idMap.hasObject(table.describe.name) && contest.rows[0]!.hasRealId,
          }),
        );
      for (const n of generation) open.delete(n);
    }
    matched += await rounds.matchAutoCreated(table);
    if (matched > 0) await rounds.follow();
    return matched;
  }

  /** Decides which rows with an ambiguous key are new after all, and tells of new rows that have a namesake. */
  concludeUnmatched(): void {
    const { stage, diagnostics } = this.#run;
    const table = this.#table;
    const isReferenceData = table.matchesFully && table.entry?.skipExistingRecords;
    const groups = this.#groupsByRow();
    const namesakes: number[][] = [];
    for (const rows of inGroups([...groups.keys()], groups)) {
      const contest = this.#contest(rows, () => false);
      if (contest && contest.sharing === 'key' && !isReferenceData) continue;
      for (const n of rows.numbers) stage.matches.clearAmbiguity(n);
      if (contest && contest.sharing !== 'nothing')
        namesakes.push(rows.numbers.filter((n) => !stage.matches.isFiltered(n)));
    }
    const numbers = namesakes.flat();
    if (numbers.length === 0) return;
    const { line } = stage.staged.get(numbers[0]!);
    diagnostics.info(messages.getMessage('note.namesakeLeftAlone', [placeOf(table), numbers.length, table.path, line]));
  }

  #groupsByRow(): Map<number, string> {
    if (!this.#run.stage.valueCandidates.hasAny(this.#table)) return new Map();
    return new Map(this.#parts.search.groups().map(({ row, group }) => [row.n, JSON.stringify(group)]));
  }

  /** Undefined if no record of the group is free. */
  #contest({ group, numbers }: RowsInGroup, isOpen: (parent: LinkedRow) => boolean): Contest | undefined {
    const { stage } = this.#run;
    const { profiler } = this.#parts;
    const table = this.#table;
    const haveRealIds = hasRealId(stage.staged.get(numbers[0]!));
    const free = stage.valueCandidates
      .idsIn(table, group)
      .filter((id) => this.#isFree(id, haveRealIds && !('key' in group)));
    if (free.length === 0) return undefined;
    // A row that a filter leaves out must not take a record from an identical row that is loaded.
    const loadedFirst = numbers.toSorted(
      (a, b) => Number(stage.matches.isFiltered(a)) - Number(stage.matches.isFiltered(b)),
    );
    const rows = loadedFirst.map((n) => profiler.ofRow(stage.staged.get(n), isOpen));
    const records = free.map((id) => profiler.ofRecord(stage.found.get(table, id)!));
    if ('key' in group) return { rows, records, sharing: 'key' };
    return { rows, records, sharing: group.name ? 'name' : 'nothing' };
  }

  /** With `byId`, a record that an id shows to be another source record's is not free either. */
  #isFree(id: string, byId: boolean): boolean {
    const { stage } = this.#run;
    const holders = stage.matches.rowsMatching(id);
    if (holders.some(({ tableId }) => tableId === this.#table.id)) return false;
    if (!byId) return true;
    const isLoadedEarlier = holders.some(
      (holder) => hasRealId(holder) && this.#earlierTables.includes(stage.tableOf(holder)),
    );
    return !isLoadedEarlier && !stage.matches.isSourceId(id) && !this.#mappedToOthers.has(id);
  }
}

function inGroups(numbers: number[], groups: Map<number, string>): RowsInGroup[] {
  return [...Map.groupBy(numbers, (n) => groups.get(n)!)].map(([group, members]) => ({
    group: JSON.parse(group) as CandidateGroup,
    numbers: members,
  }));
}

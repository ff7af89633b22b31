/** Matches the rows that have no key, or whose key is not unique, by their parents and values. See docs/matching.md. */
import { fullId } from '../../../core/ids.ts';
import { bundle } from '../../../core/messages.ts';
import { namesOf } from '../../../schema/describe.ts';
import type { RecordId, TargetRecord } from '../../model/recordId.ts';
import type { StagedRow } from '../../model/stagedRow.ts';
import { isReferenceData, isWritten, matchesByKey, placeOf, type Table } from '../../model/table.ts';
import type { CheckContext } from '../../target/context.ts';
import type { CandidateGroup } from '../../store/valueCandidates.ts';
import { isMatchedByParent } from '../automationChildren.ts';
import { matchAsEarlierEntries } from '../byId.ts';
import type { KeyRounds } from '../keyRounds.ts';
import { hasRealId, isCopy, type Matching } from '../matching.ts';
import { whereRows } from '../whereRows.ts';
import { CandidateSearch } from './candidateSearch.ts';
import { Pairing, type Contest } from './pairing.ts';
import { Profiler, type IsOpen } from './profile.ts';
import { Relatives, type Pair } from './relatives.ts';
import { generations, parentsFirst } from './tableOrder.ts';

const messages = bundle('load.match');

type ValueMatching = Matching & { profiler: Profiler; candidates: CandidateSearch; pairing: Pairing };

/** The rows that compete for one group of records. */
type Rivals = { numbers: number[]; group: CandidateGroup };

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
  const byTable = tables.filter(matchesByKey).map((table): ValueMatching => {
    const matching = written.get(table)!;
    const profiler = profilers.get(table)!;
    const candidates = new CandidateSearch(matching, profilers);
    return { ...matching, profiler, candidates, pairing: new Pairing(profiler, relatives) };
  });
  // All candidates are read before any is chosen, because children help to choose their parents.
  for (const matching of byTable) await matching.candidates.search();
  let matchedAny = true;
  while (matchedAny) {
    matchedAny = false;
    for (const matching of byTable) {
      if ((await matchRows(matching, rounds)) === 0) continue;
      matchedAny = true;
      await rounds.follow();
    }
  }
  for (const matching of byTable) concludeUnmatched(matching);
}

/** Matches what it can of one table's rows, and returns how many. */
async function matchRows(matching: ValueMatching, rounds: KeyRounds): Promise<number> {
  const { table, candidates, pairing } = matching;
  const { stage, journal } = matching.context;
  const { matches } = stage;
  let matched = table.matchesFully ? await matchAsEarlierEntries(matching, rounds.current) : 0;
  await candidates.search();
  const groups = new Map(candidates.groups());
  const isMapped = journal.idMap.hasObject(table.describe.name);

  const open = new Set(groups.keys());
  const isOpen: IsOpen = (parent) => open.has(parent.n) || candidates.comesLater(parent);
  const pairAll = (generation: number[], choose: (contest: Contest) => Pair[]): void => {
    const unpaired = generation.filter((n) => open.has(n));
    for (const rivals of inGroups(unpaired, groups)) {
      const contest = contestOf(matching, rivals, isOpen);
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
    pairAll(generation, (contest) => pairing.identical(contest, { exactlyOne: !table.matchesFully }));
    if (table.matchesFully)
      pairAll(generation, (contest) =>
        pairing.similar(contest, { isProbablyNew: isMapped && contest.rows[0]!.hasRealId }),
      );
    for (const n of generation) open.delete(n);
  }
  return matched + (await rounds.matchRemainingAutoCreated(matching));
}

/** Decides which rows with an ambiguous key are new after all, and tells of new rows whose name the target has. */
function concludeUnmatched(matching: ValueMatching): void {
  const { context, table, candidates } = matching;
  const { matches, staged } = context.stage;
  const groups = new Map(candidates.groups());
  const withTakenName: number[] = [];
  for (const { numbers, group } of inGroups([...groups.keys()], groups)) {
    const hasFreeRecord = freeRecords(matching, { numbers, group }).length > 0;
    if (hasFreeRecord && 'key' in group && !isReferenceData(table)) continue;
    for (const n of numbers) {
      matches.setMatch(n, null);
      if (hasFreeRecord && sharedIn(group) !== 'nothing' && !matches.stateOf(n).filtered) withTakenName.push(n);
    }
  }
  if (withTakenName.length > 0) noteTakenName(matching, staged.get(withTakenName[0]!), withTakenName.length);
}

function noteTakenName({ context, table, profiler }: ValueMatching, first: StagedRow, count: number): void {
  const nameFields = namesOf(profiler.nameFields(first.data)).toReversed();
  const name = nameFields.flatMap((field) => first.data[field] ?? []).join(' ');
  const place = isCopy(table) ? table.describe.name : placeOf(table);
  const tokens = [place, count, name, whereRows(context, table, first.line), remedyForTakenName(table, nameFields)];
  context.diagnostics.info(messages.getMessage('note.sameNameLeftAlone', tokens));
}

function remedyForTakenName(table: Table, nameFields: string[]): string {
  if (isCopy(table)) return messages.getMessage('remedy.sameCopy');
  // Reference data has its name as its key already, and a subject as the key would match tasks all over the org.
  if (isReferenceData(table) || nameFields.includes('Subject')) return messages.getMessage('remedy.alignValues');
  return messages.getMessage('remedy.matchByName', [nameFields.join(';')]);
}

/** Undefined if no record of the group is free. */
function contestOf(matching: ValueMatching, rivals: Rivals, isOpen: IsOpen): Contest | undefined {
  const { context, table, profiler } = matching;
  const { matches, staged, found } = context.stage;
  const recordOf = (id: RecordId): TargetRecord => found.get(table, id)!;
  const free = profiler.inOrderOfDates(freeRecords(matching, rivals), recordOf);
  if (free.length === 0) return undefined;
  const byDate = profiler.inOrderOfDates(rivals.numbers, (n) => staged.get(n).data);
  // A row that a filter leaves out must not take a record from an identical row that is loaded.
  const loadedFirst = byDate.toSorted((a, b) => matches.stateOf(a).filtered - matches.stateOf(b).filtered);
  return {
    rows: loadedFirst.map((n) => profiler.ofRow(staged.get(n), isOpen)),
    records: free.map((id) => profiler.ofRecord(recordOf(id))),
    sharing: sharedIn(rivals.group),
  };
}

/** The group's records that no row has matched. Without a key, one that belongs to another source id is not free either. */
function freeRecords(matching: Matching, { numbers, group }: Rivals): RecordId[] {
  const { table } = matching;
  const { stage } = matching.context;
  const { matches, staged, valueCandidates } = stage;
  const earlierTables = stage.earlierLoadsOf(table);
  const ids = valueCandidates.idsIn(table, group);
  const comparesIds = ids.length > 0 && !('key' in group) && hasRealId(staged.get(numbers[0]!));
  return ids.filter((id) => {
    if (isMatchedByParent(matching, id, numbers[0]!)) return false;
    const holders = matches.rowsOf(id);
    if (holders.some(({ tableId }) => tableId === table.id)) return false;
    const isLoadedEarlier = holders.some(
      (holder) => hasRealId(holder) && earlierTables.includes(stage.tableOf(holder)),
    );
    return !(comparesIds && (isLoadedEarlier || matches.isSourceId(id) || isMappedToSourceId(matching, id)));
  });
}

function isMappedToSourceId({ context, table }: Matching, id: RecordId): boolean {
  const { idMap } = context.journal;
  const object = table.describe.name;
  return (
    idMap.hasObject(object) && idMap.rowsOf(String(id)).some((row) => row.object === object && fullId(row.identity))
  );
}

function sharedIn(group: CandidateGroup): Contest['sharing'] {
  if ('key' in group) return 'key';
  return group.name ? 'name' : 'nothing';
}

function inGroups(numbers: number[], groups: Map<number, CandidateGroup>): Rivals[] {
  const sameGroup = Map.groupBy(numbers, (n) => JSON.stringify(groups.get(n)));
  return [...sameGroup.values()].map((members) => ({ numbers: members, group: groups.get(members[0]!)! }));
}

/** The ways of matching in which a row's record is known by its id. */
import pMap from 'p-map';
import type { Search } from '../store/rows/matchCandidates.ts';
import type { Guess } from '../store/rows/rowMatches.ts';
import { addCandidate, isLoadedForOtherRow, type Matching } from './matching.ts';

/** Gives each row the record that it is thought to have, if the target has it. Returns how many rows were matched. */
export async function matchGuesses(matching: Matching, pages: Iterable<Guess[]>, round = 0): Promise<number> {
  const { context, table } = matching;
  const search = context.stage.candidates.beginSearch(table);
  await pMap(pages, (guesses) => addGuesses(matching, search, guesses), {
    concurrency: context.stage.pagesAtOnce(table),
  });
  return context.stage.candidates.assign(search, { round, anyWillDo: true });
}

function addGuesses({ context, target }: Matching, search: Search, guesses: Guess[]): Promise<void> {
  const byId = Map.groupBy(guesses, ({ id }) => id);
  return target.byIds([...byId.keys()], (records) => {
    for (const record of records) {
      for (const { n, id } of byId.get(record.Id!) ?? [])
        addCandidate(context, search, n, record, { key: String(id), rank: 0 });
    }
  });
}

export async function matchByIdMap(matching: Matching): Promise<void> {
  const { context, table, target } = matching;
  const { stage, journal } = context;
  const object = table.describe.name;
  const isMapped = journal.idMap.hasObject(object);
  if (!isMapped && !target.hasPendingWrites) return;
  const pages = stage.matches.identities(table).map((page) =>
    page.flatMap((row) => {
      const saved = isMapped ? journal.idMap.get(object, row.identity) : undefined;
      const pending = target.pendingMapping(row.identity);
      // An earlier set that loads the row also writes the fields that its record still lacks.
      if (saved?.deferredFields && !pending) stage.outcomes.setDeferredFields(row.n, saved.deferredFields.split(','));
      const id = pending ?? saved?.target;
      return id && !isLoadedForOtherRow(matching, id, row) ? [{ n: row.n, id }] : [];
    }),
  );
  const matched = await matchGuesses(matching, pages);
  // The records of earlier sets that have yet to run are among those matched, but not in the map.
  const mayLackSome = isMapped && (target.hasPendingWrites || matched < journal.idMap.count(object));
  if (mayLackSome) stage.lackingMappedRecords.add(table);
}

/** A sandbox has its origin's records under the same ids. */
export const matchByOwnId = (matching: Matching): Promise<number> =>
  matchGuesses(matching, matching.context.stage.matches.unmatchedSourceIds(matching.table));

/** Every org has one Organization record, so the source's stands for the target's, whatever the two are called. */
export async function matchOrganization(matching: Matching): Promise<void> {
  const { org, stage } = matching.context;
  const { id } = await org.identity();
  // One at a time, since rows that are paired off together cannot share a record.
  for (const { n } of stage.matches.unmatched(matching.table)) await matchGuesses(matching, [[{ n, id }]]);
}

/** A row that an earlier entry holds too has the same record there. */
export function matchAsEarlierEntries(matching: Matching, round: number): Promise<number> {
  const { context, table } = matching;
  const earlier = context.stage.earlierLoadsOf(table).values();
  const pages = earlier.map((other) => context.stage.matches.matchedInEarlier(table, other));
  return matchGuesses(matching, pages, round);
}

import pMap from 'p-map';
import { matchesByKey } from '../model/table.ts';
import type { KeySearchScope } from '../store/rows/rowMatches.ts';
import { matchByAutoCreatedKey, matchThroughCreators } from './autoCreated.ts';
import { addCandidatesByKey } from './byKey.ts';
import type { Matching } from './matching.ts';
import { keysOf, linksInKeys } from './rowKeys.ts';
import { addSandboxUsers } from './users.ts';

/**
 * Matches rows by key, in rounds. A key may hold a parent's id, as a price's holds its product's, and can be searched
 * for only once that parent is matched. So each round tries the rows whose parent the round before it matched.
 */
export class KeyRounds {
  /** New matches are marked with this number. */
  current = 0;
  readonly #withParentInKey: Matching[];
  readonly #keysForInsert: boolean;

  constructor(matchings: Matching[], keysForInsert: boolean) {
    this.#withParentInKey = matchings.filter(({ table }) => linksInKeys(table).length > 0);
    this.#keysForInsert = keysForInsert;
  }

  /** Runs further rounds until one matches nothing. */
  async follow(): Promise<void> {
    const round = this.current++;
    const counts = await pMap(this.#withParentInKey, (matching) => {
      // Only a record that an earlier set inserts can have a parent that does not exist yet.
      const parent = { links: linksInKeys(matching.table), round, mayBePlaceholder: matching.target.hasPendingWrites };
      return this.match(matching, { parent });
    });
    if (counts.some((matched) => matched > 0)) await this.follow();
  }

  /** For the tables that `prefersValues`: gives the rows that their values did not match any record with their key. */
  async matchRemainingAutoCreated(matching: Matching): Promise<number> {
    if (!prefersValues(matching)) return 0;
    let matched = 0;
    for (const rows of matching.context.stage.matches.toSearchByKey(matching.table, { onlyAutoCreated: true }))
      matched += await matchByAutoCreatedKey(matching, rows, this.current);
    return matched;
  }

  /** Tries the table's rows in the scope, or else all of them. Returns how many it matched. */
  async match(matching: Matching, scope: KeySearchScope = {}): Promise<number> {
    const { table, target } = matching;
    const { stage } = matching.context;
    const round = this.current;
    if (target.isEmpty) return 0;
    const autoCreatedMatches = matchAutoCreated(matching, scope, round);
    const usesPlannedKeys = matchesByKey(table) || this.#keysForInsert;
    if (!usesPlannedKeys && !table.rule.unique) return autoCreatedMatches;
    // Auto-created rows go first, or their records could fill another row's few places for candidates. A single one
    // cannot, so the standard price book shares its API call with the other price books.
    if (stage.matches.countAutoCreated(table) > 1) await autoCreatedMatches;

    const search = stage.candidates.beginSearch(table);
    // Each page's rows are let go as soon as its searches have started. The object keeps pMap from awaiting them in turn.
    const searches = stage.matches.toSearchByKey(table, scope).map((rows) => ({
      done: Promise.all([
        addCandidatesByKey(matching, search, rows, (row) => keysOf(table, row, usesPlannedKeys)),
        table.rule.renamedInSandboxes && addSandboxUsers(matching, search, rows),
      ]),
    }));
    const [matched] = await Promise.all([
      autoCreatedMatches,
      pMap(searches, ({ done }) => done, { concurrency: stage.pagesAtOnce(table) }),
    ]);
    return matched + stage.candidates.assign(search, { round });
  }
}

async function matchAutoCreated(matching: Matching, scope: KeySearchScope, round: number): Promise<number> {
  const { context, table } = matching;
  let matched = 0;
  for (const rows of context.stage.matches.toSearchByKey(table, { ...scope, onlyAutoCreated: true })) {
    if (scope.parent) matched += await matchThroughCreators(matching, rows, round);
    if (!prefersValues(matching)) matched += await matchByAutoCreatedKey(matching, rows, round);
  }
  return matched;
}

/** Two lines for one product have the same auto-created key. Their other values say which is which, so those go first. */
const prefersValues = ({ table }: Matching): boolean =>
  Boolean(table.matchesFully && table.rule.autoCreation?.orInsert);

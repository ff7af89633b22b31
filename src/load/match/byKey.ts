/** Searches the target for the records that have the rows' keys. */
import pMap from 'p-map';
import { bundle } from '../../core/messages.ts';
import type { FieldDescribe } from '../../schema/describe.ts';
import { asStored, type Value } from '../model/storedValues.ts';
import type { TargetRecord } from '../model/recordId.ts';
import type { StagedRow } from '../model/stagedRow.ts';
import { matchesByKey, placeOf } from '../model/table.ts';
import { sharedIdentity } from '../read/identity.ts';
import { join, keyIn, type Key } from '../read/keys.ts';
import type { Search } from '../store/rows/matchCandidates.ts';
import { isMatchedByParent } from './automationChildren.ts';
import { hasOtherIdentifier, identifiersToCheck } from './identifiers.ts';
import { addCandidate, isLoadedForOtherRow, type Matching, type RowIdentity } from './matching.ts';
import { rankOf, type Fit, type RankedKey } from './rowKeys.ts';
import { revealedKey, revealerFor } from './userDigests.ts';

const messages = bundle('load.match');

/**
 * A row that looks for one of its keys. `identifiers` are its values for `identifiersToCheck`. `inFile` is the lookup
 * as the file has it, with a digest in place of a user's name.
 */
export type KeyLookup = RowIdentity & RankedKey & { n: number; identifiers?: Value[]; inFile?: KeyLookup };

/** Adds the records that have one of a row's keys to that row's candidates. */
export function addCandidatesByKey(
  matching: Matching,
  search: Search,
  rows: StagedRow[],
  keysOf: (row: StagedRow) => RankedKey[],
): Promise<void> {
  const identifierFields = identifiersToCheck(matching.table);
  const lookups = rows.flatMap((row) => {
    const { n, sourceId, identity, data } = row;
    const identifiers = identifierFields.map(({ name }) => data[name]);
    return keysOf(row).map(({ key, priority }) => ({ n, sourceId, identity, key, priority, identifiers }));
  });
  return findByKey(matching, lookups, ({ n, key, priority }, record, fit) =>
    addCandidate(matching.context, search, n, record, { key: key.joined, rank: rankOf(priority, fit) }),
  );
}

type OnFound = (lookup: KeyLookup, record: TargetRecord, fit: Fit) => void;

export async function findByKey(matching: Matching, lookups: KeyLookup[], onFound: OnFound): Promise<void> {
  const byKind = Map.groupBy(lookups, ({ key, priority }) => `${priority} ${key.paths.join()}`);
  await pMap(byKind.values(), async (sameKind) => {
    const { paths } = sameKind[0]!.key;
    const fields = await fieldsAt(matching, paths);
    if (fields.length < paths.length || !isSearchable(fields)) return;
    const texts = sameKind.map(({ key }) => key.joined);
    const reveal = await revealerFor(matching, paths, texts);
    const searched = reveal
      ? sameKind.map((lookup) => ({ ...lookup, key: revealedKey(lookup.key, reveal), inFile: lookup }))
      : sameKind;
    const filter = new CandidateFilter(matching, searched, fields, (lookup, ...found) =>
      onFound(lookup.inFile ?? lookup, ...found),
    );
    const keys = searched.map(({ key }) => key);
    await matching.target.byKeys(keys, fields, (records) => records.forEach((record) => filter.add(record)));
    filter.shareAmongIdenticalRows();
  });
}

/**
 * Refuses a key that Salesforce cannot filter on, such as an encrypted name, where nothing else could have found the
 * row. "No match" would be untrue there, since the org was never asked.
 */
export async function checkSearchableKeys(matching: Matching): Promise<void> {
  const { table } = matching;
  const { stage, diagnostics } = matching.context;
  if (!matchesByKey(table)) return;
  const keyFields = await pMap(table.keys, (paths) => fieldsAt(matching, paths));
  const unsearchable = table.keys.filter((_, index) => !isSearchable(keyFields[index]!));
  if (unsearchable.length === 0) return;
  for (const { n, data } of stage.matches.unmatched(table)) {
    const keys = table.keys.filter((paths) => keyIn(data, paths));
    const isNeeded = table.entry !== undefined || stage.links.hasChildren(n);
    if (isNeeded && keys.length > 0 && keys.every((paths) => unsearchable.includes(paths))) {
      const tokens = [placeOf(table), keys[0]!.join(';')];
      diagnostics.error(messages.createError('error.keyNotSearchable', tokens, [table.describe.name]));
      return;
    }
  }
}

const isSearchable = (fields: FieldDescribe[]): boolean =>
  fields.length === 0 || fields.some(({ filterable }) => filterable);

/** The field at the end of each path, without the paths that the target lacks. */
async function fieldsAt({ context, table }: Matching, paths: string[]): Promise<FieldDescribe[]> {
  const ends = await Promise.all(paths.map((path) => context.org.catalog.resolvePath(table.describe, path)));
  return ends.flatMap((end) => end?.field ?? []);
}

/** A query returns more than the rows' keys ask for. This hands each record to just the rows whose key it has. */
class CandidateFilter {
  readonly #matching: Matching;
  readonly #fields: FieldDescribe[];
  readonly #paths: string[];
  readonly #onFound: OnFound;
  /** Whether the org allows only one record with such a key. */
  readonly #isUnique: boolean;
  /** The fields in which a record with the right key must not contradict the row. */
  readonly #identifiers: FieldDescribe[];
  readonly #lookupsByKey: Map<string, KeyLookup[]>;
  /** For each key that only identical rows have, the records found so far. */
  readonly #toShare = new Map<KeyLookup[], Map<unknown, TargetRecord>>();

  /** The lookups all have the same paths and priority. */
  constructor(matching: Matching, lookups: KeyLookup[], fields: FieldDescribe[], onFound: OnFound) {
    const { key, priority } = lookups[0]!;
    this.#matching = matching;
    this.#fields = fields;
    this.#paths = key.paths;
    this.#onFound = onFound;
    this.#isUnique = priority < 0 || fields.some(({ unique }, index) => unique && !key.paths[index]!.includes('.'));
    const isName =
      priority >= 0 && !fields.some(({ type, unique, externalId }) => type === 'id' || unique || externalId);
    this.#identifiers = isName ? identifiersToCheck(matching.table) : [];
    this.#lookupsByKey = Map.groupBy(lookups, (lookup) => this.#textOf(lookup.key).toLowerCase());
    if (matching.table.operation === 'Readonly') return;
    for (const rivals of this.#lookupsByKey.values()) {
      const contents = new Set(rivals.map(({ n, identity }) => (identity ? sharedIdentity(identity) : n)));
      if (rivals.length > 1 && contents.size === 1) this.#toShare.set(rivals, new Map());
    }
  }

  add(record: TargetRecord): void {
    const rivals = this.#lookupsByKey.get(join(this.#keyOf(record)).toLowerCase()) ?? [];
    const toShare = this.#toShare.get(rivals);
    if (toShare && toShare.size <= rivals.length) toShare.set(record.Id, record);
    else for (const lookup of rivals) this.#offer(lookup, record);
  }

  /** Identical rows would give any record the same values, so they take one each. More records than rows are ambiguous. */
  shareAmongIdenticalRows(): void {
    for (const [rivals, records] of this.#toShare) {
      [...records.values()].forEach((record, index) => {
        for (const lookup of records.size > rivals.length ? rivals : [rivals[index]!]) this.#offer(lookup, record);
      });
    }
  }

  #offer(lookup: KeyLookup, record: TargetRecord): void {
    const { sourceId, key, identifiers = [] } = lookup;
    if (!this.#isUnique && isLoadedForOtherRow(this.#matching, record.Id!, lookup)) return;
    if (!this.#fields.some(({ unique }) => unique) && isMatchedByParent(this.#matching, record.Id!, lookup.n)) return;
    const found = this.#keyOf(record);
    const wanted = key.values ? this.#asStored(key.values) : [];
    if (!wanted.every((value, index) => agrees(this.#fields[index]!, value, found[index]!))) return;
    if (record.Id === sourceId) this.#onFound(lookup, record, 'sameId');
    else if (
      !this.#identifiers.some((field, index) =>
        hasOtherIdentifier(field, identifiers[index], record[field.name], record.Id!),
      )
    )
      this.#onFound(lookup, record, this.#textOf(key) === join(found) ? 'exact' : 'loose');
  }

  #keyOf(record: TargetRecord): Array<string | null> {
    return this.#asStored(this.#paths.map((path) => record[path]));
  }

  #textOf({ values, joined }: Key): string {
    return values ? join(this.#asStored(values)) : joined;
  }

  #asStored(values: Value[]): Array<string | null> {
    return values.map((value, index) => asStored(this.#fields[index]!, value));
  }
}

const agrees = ({ caseSensitive, type }: FieldDescribe, a: string | null, b: string | null): boolean =>
  caseSensitive || type === 'id' || type === 'reference' ? a === b : a?.toLowerCase() === b?.toLowerCase();

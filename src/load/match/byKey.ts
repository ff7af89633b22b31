/** Searches the target for the records that have the rows' keys. */
import pMap from 'p-map';
import { bundle } from '../../core/messages.ts';
import type { FieldDescribe } from '../../schema/describe.ts';
import { asKeyPart, asStored, type Value } from '../model/storedValues.ts';
import type { TargetRecord } from '../model/recordId.ts';
import type { StagedRow } from '../model/stagedRow.ts';
import { matchesByKey, placeOf } from '../model/table.ts';
import { sharedIdentity } from '../read/identity.ts';
import { join, keyIn } from '../read/keys.ts';
import type { Search } from '../store/rows/matchCandidates.ts';
import { isMatchedByParent } from './automationChildren.ts';
import { hasOtherIdentifier, identifiersToCheck } from './identifiers.ts';
import { addCandidate, isLoadedForOtherRow, type Matching, type RowIdentity } from './matching.ts';
import { isKnownByNameAlone, sharesOnlyName } from './namesakes.ts';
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
  const { context, table } = matching;
  const identifierFields = identifiersToCheck(table);
  const lookups = rows.flatMap((row) => {
    const { n, sourceId, identity, data } = row;
    const identifiers = identifierFields.map(({ name }) => data[name]);
    return keysOf(row).map(({ key, priority }) => ({ n, sourceId, identity, key, priority, identifiers }));
  });
  const mayBeNamesake = isKnownByNameAlone(table);
  return findByKey(matching, lookups, ({ n, key, priority }, record, fit) => {
    const isByName = mayBeNamesake && priority >= 0 && fit !== 'sameId';
    const isDoubtful = isByName && sharesOnlyName(table, context.stage.staged.get(n), record);
    addCandidate(context, search, n, record, { key: key.joined, rank: rankOf(priority, fit), isDoubtful });
  });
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
    await searchFor(matching, searched, fields, (lookup, ...found) => onFound(lookup.inFile ?? lookup, ...found));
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

/**
 * A query returns more than the rows' keys ask for. This hands each record to just the rows whose key it has.
 * The lookups all have the same paths and priority, and `fields` are the fields at those paths.
 */
async function searchFor(matching: Matching, lookups: KeyLookup[], fields: FieldDescribe[], onFound: OnFound) {
  const { table, target } = matching;
  const { key: firstKey, priority } = lookups[0]!;
  const { paths } = firstKey;
  const isUnique = priority < 0 || fields.some(({ unique }, index) => unique && !paths[index]!.includes('.'));
  const isName = priority >= 0 && !fields.some(({ type, unique, externalId }) => type === 'id' || unique || externalId);
  // A record with the right name must not contradict the row in these fields.
  const identifierFields = isName ? identifiersToCheck(table) : [];
  const textOf = (values: Value[]): string => join(values.map((value, index) => asStored(fields[index]!, value)));
  const wantedText = ({ key }: KeyLookup): string => (key.values ? textOf(key.values) : key.joined);
  const keyOf = (record: TargetRecord): Value[] => paths.map((path) => record[path]);

  function offer(lookup: KeyLookup, record: TargetRecord): void {
    const { sourceId, key, identifiers = [] } = lookup;
    const id = record.Id!;
    if (!isUnique && isLoadedForOtherRow(matching, id, lookup)) return;
    if (!fields.some(({ unique }) => unique) && isMatchedByParent(matching, id, lookup.n)) return;
    const found = keyOf(record);
    const agrees = (value: Value, at: number): boolean =>
      asKeyPart(fields[at]!, value) === asKeyPart(fields[at]!, found[at]);
    if (key.values && !key.values.every(agrees)) return;
    if (id === sourceId) return onFound(lookup, record, 'sameId');
    if (identifierFields.some((field, at) => hasOtherIdentifier(field, identifiers[at], record[field.name], id)))
      return;
    onFound(lookup, record, wantedText(lookup) === textOf(found) ? 'exact' : 'loose');
  }

  const rivalsByKey = Map.groupBy(lookups, (lookup) => wantedText(lookup).toLowerCase());
  // For each key that only identical rows have, the records found so far.
  const toShare = new Map<KeyLookup[], Map<unknown, TargetRecord>>();
  if (table.operation !== 'Readonly')
    for (const rivals of rivalsByKey.values().filter(areIdentical)) toShare.set(rivals, new Map());

  const keys = lookups.map(({ key }) => key);
  await target.byKeys(keys, fields, (records) => {
    for (const record of records) {
      const rivals = rivalsByKey.get(textOf(keyOf(record)).toLowerCase()) ?? [];
      const shared = toShare.get(rivals);
      if (shared && shared.size <= rivals.length) shared.set(record.Id, record);
      else for (const lookup of rivals) offer(lookup, record);
    }
  });

  // Identical rows would give any record the same values, so they take one each. More records than rows are ambiguous.
  for (const [rivals, records] of toShare) {
    [...records.values()].forEach((record, index) => {
      for (const lookup of records.size > rivals.length ? rivals : [rivals[index]!]) offer(lookup, record);
    });
  }
}

const areIdentical = (rows: KeyLookup[]): boolean =>
  rows.length > 1 && new Set(rows.map(({ n, identity }) => (identity ? sharedIdentity(identity) : n))).size === 1;

/** The keys by which a row is looked for in the target. */
import type { Row } from '../../core/row.ts';
import { fieldOf } from '../../schema/describe.ts';
import { CURRENCY } from '../../schema/rules.ts';
import { matchedId } from '../model/recordId.ts';
import type { StagedRow } from '../model/stagedRow.ts';
import { isWritten, type Table } from '../model/table.ts';
import { cellsSoFar } from '../model/textIds.ts';
import { keyIn, staleKeyIn, type Key } from '../read/keys.ts';
import type { Stage } from '../store/stage.ts';
import { hasRealId } from './matching.ts';

/** A lower `priority` is a better key. The table's own keys count from 0, and those that the org keeps unique are negative. */
export type RankedKey = { key: Key; priority: number };

/** The priority of a key that a standard object's rule gives, such as a price's product and price book. */
export const UNIQUE_PRIORITY = -2;

/** How well a record fits a key, the best first. A loose fit differs in letter case, or by a sandbox's suffix. */
const FITS = ['sameId', 'exact', 'loose'] as const;
export type Fit = (typeof FITS)[number];

/** Orders a row's candidates: by the key that found them, and then by how well they fit it. */
export const rankOf = (priority: number, fit: Fit): number => priority * FITS.length + FITS.indexOf(fit);

/** The links whose parents must be matched before the table's rows can be. */
export function linksInKeys(table: Table): string[] {
  const { keys, rule, lookups } = table;
  const parts = [...keys.flat(), ...uniqueFields(table), ...(rule.unique ?? []), ...(rule.autoCreation?.key ?? [])];
  const linking = [...lookups.map(({ field }) => field.name), ...(table.textLinks?.fields ?? [])];
  const inKeys = linking.filter((name) => parts.includes(name));
  return rule.autoCreation ? [...inKeys, 'createdBy'] : inKeys;
}

/** The row's keys. Without `usesPlannedKeys`, as for Insert, it has only those that the org keeps unique. */
export function keysOf(table: Table, row: StagedRow, usesPlannedKeys: boolean): RankedKey[] {
  const { rule, entry } = table;
  const byRule = uniqueRuleParts(table, row);
  const byFields = uniqueFields(table).map((name) => keyOf(table, row, [name]));
  const uniqueKeys = ranked(UNIQUE_PRIORITY - byFields.length, [...byFields, keyOf(table, row, byRule)]);
  // Where a rule says which record this is, one that merely has the same name must not be taken for it.
  const isKnownByRule =
    row.links.createdBy !== undefined || byRule.length > 0 || autoCreatedParts(table, row).length > 0;
  if (!usesPlannedKeys || (entry && (isOnlyAutoCreated(table, row) || (isKnownByRule && !entry.externalId))))
    return uniqueKeys;

  const planned = plannedKeyPaths(table, row).map((paths) => keyOf(table, row, paths));
  const best = planned.find(Boolean);
  const tieBreak = best && rule.tieBreak && row.data[rule.tieBreak] ? [...new Set([...best.paths, rule.tieBreak])] : [];
  return [
    ...uniqueKeys,
    ...ranked(-1, [
      keyOf(table, row, tieBreak),
      // `Name` must not overrule `Name;Type`, which found nothing.
      ...planned.map((key, index) => (isPartOfAny(key, planned.slice(0, index)) ? undefined : key)),
      // A row whose key was edited, and its `$$` cell not, may still have the old key in the target.
      entry && staleKeyIn(row.data, table.keys.at(-1) ?? []),
      // A sandbox has its origin's ids.
      !entry && hasRealId(row) ? keyIn({ Id: row.sourceId }, ['Id']) : undefined,
    ]),
  ];
}

/**
 * Whether the row has a key that says which record it is, so that it is new if that key finds nothing. A key that waits
 * for a parent which this job loads does not count yet.
 */
export function hasKey(stage: Stage, row: StagedRow): boolean {
  const table = stage.tableOf(row);
  const namesMissingParent = (path: string): boolean => {
    const link = row.links[path];
    return link !== undefined && matchedId(link) === null && !isWritten(stage.tableOf(stage.staged.get(link.parent)));
  };
  const keys = [uniqueRuleParts(table, row), ...plannedKeyPaths(table, row)];
  return (
    isOnlyAutoCreated(table, row) || keys.some((paths) => keyOf(table, row, paths) ?? paths.some(namesMissingParent))
  );
}

/** The key by which the record is found that Salesforce creates for this row. */
export const autoCreatedKey = (table: Table, row: StagedRow): Key | undefined =>
  keyOf(table, row, autoCreatedParts(table, row));

/** The row's key in the target's terms. A lookup in it stands for its parent's id, so that parent must be matched. */
export function keyOf(table: Table, row: StagedRow, paths: string[]): Key | undefined {
  const { describe } = table;
  const { links } = row;
  const data = cellsSoFar(table, row);
  const lookups = paths.filter((path) => links[path] ?? (data[path] && fieldOf(describe, path)?.type === 'reference'));
  if (lookups.length === 0) return keyIn(data, paths);
  const cells: Row = { ...data };
  for (const path of lookups) {
    const parent = links[path] && matchedId(links[path]);
    if (!parent) return undefined;
    cells[path] = String(parent);
  }
  return keyIn(cells, paths);
}

const ranked = (firstPriority: number, keys: Array<Key | undefined>): RankedKey[] =>
  keys.flatMap((key, index) => (key ? [{ key, priority: firstPriority + index }] : []));

const isPartOfAny = (key: Key | undefined, others: Array<Key | undefined>): boolean =>
  others.some((other) => other && key?.paths.every((path) => other.paths.includes(path)));

const isOnlyAutoCreated = ({ rule }: Table, row: StagedRow): boolean =>
  Boolean(row.autoCreated) && !rule.autoCreation?.orInsert;

/** The unique fields that full matching tries before the key. One that is the key, and the only one, needs no second search. */
function uniqueFields({ matchesFully, fields, keys }: Table): string[] {
  const names = matchesFully
    ? fields.filter(({ unique, filterable }) => unique && filterable).map(({ name }) => name)
    : [];
  return names.join() === keys.at(-1)?.join() ? [] : names;
}

/** The paths of each of the table's keys, as they apply to this row. */
function plannedKeyPaths(table: Table, row: StagedRow): string[][] {
  // Each org counts for itself, so the same auto-number is the same record only in a sandbox, which has its id too.
  const needsId = (paths: string[]): boolean =>
    !table.entry?.externalId && hasRealId(row) && paths.every((path) => fieldOf(table.describe, path)?.autoNumber);
  const keys = table.keys.map((paths) =>
    needsId(paths) ? [...paths, 'Id'] : paths.filter((path) => path !== CURRENCY || path in row.data),
  );
  // Full matching has tried the row's own id already.
  return keys.filter((paths) => !(table.matchesFully && paths.includes('Id')));
}

/** The parts of a rule's key that the org and the file have, if they are enough to know a row by. */
function availableParts({ describe }: Table, { data, links }: StagedRow, key: string[] = []): string[] {
  const inOrg = key.filter((name) => fieldOf(describe, name));
  const inFile = inOrg.filter((name) => links[name] || data[name] !== undefined);
  return inFile.length >= Math.min(2, inOrg.length) ? inFile : [];
}

/** Of alternatives, such as a campaign member's contact and lead, only the first that the row has counts. */
function uniqueRuleParts(table: Table, row: StagedRow): string[] {
  const { unique, firstOf = [] } = table.rule;
  const first = firstOf.find((name) => row.links[name]);
  return availableParts(table, row, unique).filter((name) => !first || name === first || !firstOf.includes(name));
}

function autoCreatedParts(table: Table, row: StagedRow): string[] {
  const key = table.rule.autoCreation?.key;
  if (!key || !row.autoCreated) return [];
  // Without its parent, the rest of the key would fit records all over the org.
  const lacksParent = fieldOf(table.describe, key[0]!)?.type === 'reference' && !row.links[key[0]!];
  return lacksParent ? [] : availableParts(table, row, key);
}

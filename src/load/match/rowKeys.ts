import { fieldOf } from '../../schema/describe.ts';
import { CURRENCY } from '../../schema/rules.ts';
import type { Row } from '../../core/row.ts';
import { keyIn, staleKeyIn, type Key } from '../read/keys.ts';
import type { Run } from '../run.ts';
import type { Stage, StagedRow } from '../store/stage.ts';
import { isWritten, type Table } from '../model/table.ts';

/** A lower `priority` is a better key. The plan's keys count from 0, and keys that the org keeps unique come before. */
export type RankedKey = { key: Key; priority: number };

/** The links whose parents must be matched before the table's rows can be. */
export function linksInKeys(table: Table): string[] {
  const { keys, rule, lookups } = table;
  const parts = [...keys.flat(), ...uniqueFields(table), ...(rule.unique ?? []), ...(rule.madeByOrg?.key ?? [])];
  const inKeys = lookups.map(({ field }) => field.name).filter((name) => parts.includes(name));
  return rule.madeByOrg ? [...inKeys, 'createdBy'] : inKeys;
}

/** The unique fields that a row is looked for by, although the plan does not name them as its key. */
function uniqueFields({ matchesFully, fields, keys }: Table): string[] {
  const unique = matchesFully ? fields.filter((field) => field.unique && field.filterable) : [];
  return unique.map(({ name }) => name).filter((name) => unique.length > 1 || keys.at(-1)?.join() !== name);
}

/** The keys that the row is looked for by, the best first. `byPlan` adds the table's own to those of the rules. */
export function keysOf(table: Table, row: StagedRow, byPlan: boolean): RankedKey[] {
  const { rule, entry } = table;
  const unique = uniqueParts(table, row);
  const ranked = (first: number, keys: Array<Key | undefined>): RankedKey[] =>
    keys.flatMap((key, index) => (key ? [{ key, priority: first + index }] : []));
  const byUniqueFields = uniqueFields(table).map((name) => keyOf(table, row, [name]));
  const uniqueKeys = ranked(-2 - byUniqueFields.length, [...byUniqueFields, keyOf(table, row, unique)]);
  // Where a rule says which row this is, a namesake must not be taken for it.
  const isTold = row.links.createdBy !== undefined || unique.length > 0 || madeParts(table, row).length > 0;
  const onlyMade = row.made && !rule.madeByOrg?.orInsert;
  if (!byPlan || (entry && (onlyMade || (isTold && !entry.externalId)))) return uniqueKeys;

  const planned = plannedKeys(table, row).map((paths) => keyOf(table, row, paths));
  const best = planned.find(Boolean);
  const withTieBreak =
    best && rule.tieBreak && row.data[rule.tieBreak] && keyOf(table, row, [...new Set([...best.paths, rule.tieBreak])]);
  const otherKeys = ranked(-1, [
    withTieBreak || undefined,
    ...planned.map((key, index) => (isPartOfAny(key, planned.slice(0, index)) ? undefined : key)),
    // A row whose key was edited, and its `$$` cell not, may still have the old key in the target.
    entry && staleKeyIn(row.data, table.keys.at(-1) ?? []),
    // A sandbox keeps its origin's ids.
    !entry && hasRealId(row) ? keyIn({ Id: row.sourceId }, ['Id']) : undefined,
  ]);
  return [...uniqueKeys, ...otherKeys];
}

/** The paths of each of the table's keys, as they apply to this row. */
function plannedKeys(table: Table, row: StagedRow): string[][] {
  // Each org counts for itself, so the same auto-number is the same row only in a copy, which keeps its id too.
  const isCounted = (paths: string[]): boolean =>
    !table.entry?.externalId && hasRealId(row) && paths.every((path) => fieldOf(table.describe, path)?.autoNumber);
  const keys = table.keys.map((paths) =>
    isCounted(paths) ? [...paths, 'Id'] : paths.filter((path) => path !== CURRENCY || path in row.data),
  );
  // Full matching has tried the row's own id already.
  return keys.filter((paths) => !(table.matchesFully && paths.includes('Id')));
}

/**
 * Whether the row has a key that says which record it is, so that it is new if that key finds nothing. A key that waits
 * for a parent of this job does not count yet.
 */
export function hasKey(stage: Stage, row: StagedRow): boolean {
  const table = stage.tableOf(row);
  if (row.made && !table.rule.madeByOrg?.orInsert) return true;
  const isMissingParent = (path: string): boolean => {
    const link = row.links[path];
    return link?.target === null && !isWritten(stage.tableOf(stage.staged.get(link.parent)));
  };
  return [uniqueParts(table, row), ...plannedKeys(table, row)].some(
    (paths) => keyOf(table, row, paths) ?? paths.some(isMissingParent),
  );
}

/** The row's key whose text is `joined`. */
export const ambiguousKeyIn = (table: Table, row: StagedRow, joined: string): Key | undefined =>
  keysOf(table, row, true).find(({ key }) => key.joined === joined)?.key;

export const hasRealId = (row: Pick<StagedRow, 'identity' | 'sourceId'>): boolean =>
  row.sourceId !== null && row.identity === row.sourceId;

/** A looser key must not overrule a fuller one that found nothing. */
const isPartOfAny = (key: Key | undefined, earlier: Array<Key | undefined>): boolean =>
  earlier.some((other) => other && key?.paths.every((path) => other.paths.includes(path)));

/** The parts of a rule's key that the org and the file have, if they are enough to tell a row by. */
function present({ describe }: Table, { data, links }: StagedRow, key: string[] = []): string[] {
  const inOrg = key.filter((name) => fieldOf(describe, name));
  const given = inOrg.filter((name) => links[name] || data[name] !== undefined);
  return given.length >= Math.min(2, inOrg.length) ? given : [];
}

function uniqueParts(table: Table, row: StagedRow): string[] {
  const { unique, firstOf = [] } = table.rule;
  const first = firstOf.find((name) => row.links[name]);
  return present(table, row, unique).filter((name) => !first || name === first || !firstOf.includes(name));
}

/** Without its parent, the rest of such a key would fit rows all over the org. */
function madeParts(table: Table, row: StagedRow): string[] {
  const { key = [] } = table.rule.madeByOrg ?? {};
  const lacksParent = fieldOf(table.describe, key[0] ?? '')?.type === 'reference' && !row.links[key[0]!];
  return row.made && !lacksParent ? present(table, row, key) : [];
}

export const madeKey = (table: Table, row: StagedRow): Key | undefined => keyOf(table, row, madeParts(table, row));

export const spareKey = (table: Table, row: StagedRow): Key | undefined =>
  keyOf(table, row, table.rule.madeByOrg?.spare ?? []);

/** Whether an update can turn a spare row into the file's. */
export function canTakeSpare({ rule, entry, fields }: Table): boolean {
  const { key = [], spare } = rule.madeByOrg ?? {};
  const isSettable = (name: string): boolean => fields.some((field) => field.name === name && field.updateable);
  return Boolean(entry && spare && key.every((name) => spare.includes(name) || isSettable(name)));
}

/** Whether this job, in this run or an interrupted one, inserted or adopted the row. */
export const isNewInJob = ({ journal }: Run, id: string): boolean => journal.undoLog.wasInserted(id);

/** Whether the job inserted the parent that makes such rows, and has loaded none under it in an earlier set. */
export function hasNewParent(run: Run, table: Table, { links }: StagedRow): boolean {
  const parent = links[table.rule.madeByOrg?.key[0] ?? '']?.target;
  const loadedBefore = run.stage.tables.some(
    (other) => other.id < table.id && other.describe === table.describe && isWritten(other),
  );
  return Boolean(parent && !loadedBefore && isNewInJob(run, parent));
}

/** The row's key in the target's terms: a lookup stands for its parent's target id, and so needs one. */
function keyOf({ describe }: Table, { data, links }: StagedRow, paths: string[]): Key | undefined {
  const lookups = paths.filter((path) => links[path] ?? (data[path] && fieldOf(describe, path)?.type === 'reference'));
  if (lookups.length === 0) return keyIn(data, paths);
  const parents: Row = Object.fromEntries(lookups.map((path) => [path, links[path]?.target ?? null]));
  return Object.values(parents).includes(null) ? undefined : keyIn({ ...data, ...parents }, paths);
}

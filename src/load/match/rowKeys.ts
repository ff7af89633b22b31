import { fieldOf } from '../../schema/describe.ts';
import { CURRENCY } from '../../schema/rules.ts';
import type { Row } from '../../core/row.ts';
import { keyIn, staleKeyIn, type Key } from '../read/keys.ts';
import type { Run } from '../run.ts';
import { MAKER, type StagedRow } from '../store/stage.ts';
import { isWritten, type Table } from '../model/table.ts';

/** A row's keys start with the two that rules give, so those of the plan count from 0. */
export const RULE_KEYS = 2;

/** The links whose parents must be matched before the table's rows can be. */
export function linksInKeys({ keys, rule, lookups }: Table): string[] {
  const parts = [...keys.flat(), ...(rule.unique ?? []), ...(rule.madeByOrg?.key ?? [])];
  const inKeys = lookups.map(({ field }) => field.name).filter((name) => parts.includes(name));
  return rule.madeByOrg ? [...inKeys, MAKER] : inKeys;
}

/** The keys that the row is looked for by, the best first. `byPlan` adds the table's own to those of the rules. */
export function keysOf(table: Table, row: StagedRow, byPlan: boolean): Array<Key | undefined> {
  const { rule, entry } = table;
  const unique = uniqueParts(table, row);
  // Where a rule says which row this is, a namesake must not be taken for it.
  const isTold = row.links[MAKER] !== undefined || unique.length > 0 || madeParts(table, row).length > 0;
  const onlyMade = row.made && !rule.madeByOrg?.orInsert;
  if (!byPlan || (entry && (onlyMade || (isTold && !entry.externalId)))) return [keyOf(table, row, unique)];

  const hasRealId = row.sourceId !== null && row.identity === row.sourceId;
  const inFile = (paths: string[]): string[] => paths.filter((path) => path !== CURRENCY || path in row.data);
  // Each org counts for itself, so the same auto-number is the same row only in a copy, which keeps its id too.
  const isCounted = (paths: string[]): boolean =>
    !entry?.externalId && hasRealId && paths.every((path) => fieldOf(table.describe, path)?.autoNumber);
  const planned = table.keys.map((paths) => keyOf(table, row, isCounted(paths) ? [...paths, 'Id'] : inFile(paths)));
  const best = planned.find(Boolean);
  return [
    keyOf(table, row, unique),
    best && rule.tieBreak && row.data[rule.tieBreak]
      ? keyOf(table, row, [...new Set([...best.paths, rule.tieBreak])])
      : undefined,
    ...planned.map((key, index) => (isPartOfAny(key, planned.slice(0, index)) ? undefined : key)),
    // A row whose key was edited, and its `$$` cell not, may still have the old key in the target.
    entry && staleKeyIn(row.data, table.keys.at(-1) ?? []),
    // A sandbox keeps its origin's ids.
    !entry && hasRealId ? keyIn({ Id: row.sourceId }, ['Id']) : undefined,
  ];
}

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

// Stages the parents that rows point at and that no entry loads, such as users and record types.
import type { ObjectDescribe } from '../../schema/describe.ts';
import { referenceKeys } from '../../schema/keys.ts';
import { fullId } from '../../core/ids.ts';
import type { ObjectSet } from '../../plan/plan.ts';
import type { InputFile } from '../../transform/inputFile.ts';
import type { CheckContext } from '../target/context.ts';
import { newTable, type Table } from '../model/table.ts';
import { columnsOf, type Key } from './keys.ts';

/** The text as an id of this object, unless someone made it up. Custom objects' prefixes differ between orgs. */
export function realId(describe: ObjectDescribe, text: string | null | undefined): string | null {
  const id = text ? fullId(text) : undefined;
  return id && (id.startsWith(describe.keyPrefix ?? '') || (describe.custom && /^[a-z]/.test(id))) ? id : null;
}

/** The set's table for the parents of this object that no entry lists. Its rows are pointed at, and never written. */
export function referenceOnlyTable(
  { stage }: CheckContext,
  set: ObjectSet,
  describe: ObjectDescribe,
  input?: InputFile,
): Table {
  const known = stage.tablesOf(set).find((table) => !table.entry && table.describe === describe);
  if (known) return known;
  const table = newTable({ set, describe, operation: 'Readonly' }, input);
  return stage.addTable({ ...table, keys: referenceKeys(describe) });
}

/** Has a reference-only table's rows looked for by this key too: `first`, or else where their usual keys do not decide. */
export function addKey({ keys }: Table, paths: string[], { first }: { first: boolean }): void {
  if (keys.some((known) => known.join() === paths.join())) return;
  if (first) keys.unshift(paths);
  else keys.push(paths);
}

/** The row for a parent that no file holds. It has what the children know of it, and is looked for in the target. */
export function referencedParent(
  { stage }: CheckContext,
  table: Table,
  id: string | null | undefined,
  key?: Key,
): number {
  const data = { ...(key && columnsOf(key)), Id: id ?? null };
  return stage.staged.addReferencedParent(table, { ...data, ...table.rule.infer?.(data) }, realId(table.describe, id));
}

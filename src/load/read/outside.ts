import type { ObjectDescribe } from '../../schema/describe.ts';
import { referenceKeys } from '../../schema/keys.ts';
import { ruleOf } from '../../schema/rules.ts';
import { fullId } from '../../core/ids.ts';
import type { ObjectSet } from '../../plan/plan.ts';
import type { Source } from '../../transform/source.ts';
import type { Run } from '../run.ts';
import type { Table } from '../model/table.ts';
import { columnsOf, type Key } from './keys.ts';

/** The text as an id of this object, unless someone made it up. Custom objects' prefixes differ between orgs. */
export function realId(describe: ObjectDescribe, text: string | null | undefined): string | null {
  const id = text ? fullId(text) : undefined;
  return id && (id.startsWith(describe.keyPrefix ?? '') || (describe.custom && /^[a-z]/.test(id))) ? id : null;
}

/** The set's table for rows of this object that are pointed at and never written. */
export function outsideTable({ stage }: Run, set: ObjectSet, describe: ObjectDescribe, source?: Source): Table {
  return (
    stage.tablesOf(set).find((table) => !table.entry && table.describe === describe) ??
    stage.addTable({
      ...{ set, describe, rule: ruleOf(describe.name), operation: 'Readonly', keys: referenceKeys(describe) },
      ...{ path: source?.path, columns: source?.columns ?? [], fields: [], lookups: [], holds: [] },
    })
  );
}

/** Has an outside table's rows looked for by this key too: `first`, or else where their usual keys do not decide. */
export function addKey({ keys }: Table, paths: string[], { first }: { first: boolean }): void {
  if (keys.some((known) => known.join() === paths.join())) return;
  if (first) keys.unshift(paths);
  else keys.push(paths);
}

/** The row of an outside table that stands for a parent which no file holds. It has what the children know of it. */
export function standIn({ stage }: Run, table: Table, id: string | null | undefined, key?: Key): number {
  const list = `${table.id} stand-ins`;
  const data = { ...(key && columnsOf(key)), Id: id ?? null };
  const name = JSON.stringify(data);
  const known = stage.db.get<{ n: number }>('SELECT n FROM fileKeys WHERE list = ? AND folded = ?', list, name);
  if (known) return known.n;
  const n = stage.addRow(table, { ...data, ...table.rule.infer?.(data) }, { identity: realId(table.describe, id) });
  stage.db.run('INSERT INTO fileKeys VALUES (?, ?, ?, NULL)', list, name, n);
  return n;
}

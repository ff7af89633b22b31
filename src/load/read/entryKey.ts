// Works out the key of a plan's entry in terms of the target and the file, and checks that both have it.
import { defaultKey, referenceKeys } from '../../schema/keys.ts';
import { nearestNames } from '../../schema/nearest.ts';
import { bundle } from '../../core/messages.ts';
import type { CheckContext } from '../target/context.ts';
import { inserts, matchesByKey, type Table } from '../model/table.ts';
import type { EntryTable } from './bindTable.ts';
import { hasColumn } from './keys.ts';

const messages = bundle('load.read');

/** The entry's key in the target's spelling, without the parts that the target lacks. */
export async function plannedKey({ org }: CheckContext, { entry, describe }: EntryTable): Promise<string[]> {
  if (!entry.externalId) return defaultKey(describe);
  const ends = await Promise.all(entry.externalId.map((path) => org.catalog.resolvePath(describe, path)));
  return ends.flatMap((end) => end?.path ?? []);
}

/** The keys by which the table's rows are looked for, the planned one last. */
export function keysOfTable(table: EntryTable, planned: string[]): string[][] {
  const { describe, entry, rule } = table;
  const key = [...new Set(planned.flatMap((path) => asInFile(table, path) ?? []))];
  if (rule.scope && key.length > 0 && !key.includes(rule.scope)) key.push(rule.scope);
  const standard = rule.readonly && !entry.externalId ? referenceKeys(describe) : [];
  return [...standard, key].filter((paths) => paths.length > 0);
}

/** A part of the key in terms of what the file holds. A path with no column is compared by the parent it leads to. */
function asInFile({ columns, lookups }: Table, path: string): string | undefined {
  // The org that owns a custom setting has another name in the target, so the owner is compared by id.
  const isSetupOwner = path.startsWith('SetupOwner.') && lookups.some(({ field }) => field.name === 'SetupOwnerId');
  if (hasColumn(columns, path) && !isSetupOwner) return path;
  return lookups.find(({ field }) => field.name === path || path.startsWith(`${field.relationshipName}.`))?.field.name;
}

/** Reports the parts of the key that the target or the file lacks. */
export async function checkKey(context: CheckContext, table: EntryTable): Promise<void> {
  const { entry, describe, operation } = table;
  // Insert matches nothing by its key, which there only names columns.
  if (!matchesByKey(table)) return;
  const names = describe.fields.map(({ name }) => name);
  for (const path of entry.externalId ?? []) {
    if (await context.org.catalog.resolvePath(describe, path)) continue;
    const nearest = nearestNames(path, names).join(', ');
    context.diagnostics.error(
      messages.createError('error.unknownKeyField', [entry.place, path, describe.name], [nearest]),
    );
  }
  if (operation !== 'Readonly') checkKeyColumns(context, table, await plannedKey(context, table));
}

/** Refuses where rows would be missed or wrongly deleted, and else warns. */
function checkKeyColumns({ diagnostics }: CheckContext, table: EntryTable, planned: string[]): void {
  const { entry, operation } = table;
  const lacking = planned.filter((path) => path !== 'Id' && !asInFile(table, path));
  // An Upsert that names no key can do with the id map.
  if (lacking.length === 0 || (inserts(table) && !entry.externalId)) return;
  const tokens = [table.path, lacking.join(', '), entry.place];
  if (operation === 'DeleteHierarchy' || table.keys.length === 0)
    diagnostics.error(messages.createError('error.keyColumnMissing', tokens));
  else if (entry.externalId) diagnostics.warn(messages.getMessage('warning.keyPartMissing', tokens));
}

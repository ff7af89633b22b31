import type { Diagnostics } from '../core/diagnostics.ts';
import { bundle } from '../core/messages.ts';
import type { Row } from '../core/row.ts';
import { writesRows, type Entry } from '../plan/plan.ts';
import { fieldOf } from '../schema/describe.ts';
import { isEncryptedText, looksMasked } from '../schema/encryptedText.ts';
import type { SourceObject } from '../select/plan/boundSet.ts';
import { needsIds, shownKey } from './csvParts.ts';
import { parentObjectOf, type ParentObject } from './parentObjects.ts';
import type { SetExport } from './setExport.ts';

// What a CSV file cannot carry to another org: such a column is left out with a warning, and such a plan is refused.

const messages = bundle('exportFolder');

/** For a binary field, a query gives only the address of its bytes, which is of no use in another org. */
export function dropBinaryColumns(object: SourceObject, diagnostics: Diagnostics): void {
  const binary = object.columns.filter((column) => fieldOf(object.describe, column)?.type === 'base64');
  for (const column of binary)
    diagnostics.warn(messages.getMessage('warning.binaryField', [object.entries[0].place, `${object.name}.${column}`]));
  object.columns = object.columns.filter((column) => !binary.includes(column));
}

/** Import gives every row of a file to each entry for it, so one entry's records would be deleted or loaded for another's. */
export function checkEntriesShareFile({ name, entries }: SourceObject, diagnostics: Diagnostics): void {
  const effectOf = ({ operation }: Entry): string => (writesRows(operation) ? 'load' : operation);
  const selectionOf = ({ query: { where, limit, offset }, sourceRecordsFilter }: Entry): string =>
    JSON.stringify([where, limit, offset, sourceRecordsFilter]);
  const [first] = entries;
  const other = entries.find(
    (entry) => effectOf(entry) !== effectOf(first) && selectionOf(entry) !== selectionOf(first),
  );
  if (!other) return;
  const tokens = [first.place, first.operation, other.place, other.operation, name];
  diagnostics.error(messages.createError('error.twinsShareFile', tokens));
}

/**
 * A user without View Encrypted Data gets a mask, such as `*****6789`, in place of classic encrypted text. The whole
 * column goes, because an empty cell would clear the target's value.
 */
export async function dropMaskedColumns({ reader, columns }: SetExport, object: SourceObject): Promise<void> {
  const { source, diagnostics } = reader.context;
  const names = columns.get(object)!;
  const encrypted = object.describe.fields.filter((field) => isEncryptedText(field) && names.includes(field.name));
  if (encrypted.length === 0) return;
  const masked = new Set<string>();
  for (const record of reader.cache.records.all(object)) {
    for (const field of encrypted) if (looksMasked(field, record[field.name])) masked.add(field.name);
  }
  if (masked.size === 0 || (await source.hasPermission('ViewEncryptedData'))) return;
  for (const name of masked) diagnostics.warn(messages.getMessage('warning.maskedText', [`${object.name}.${name}`]));
  columns.set(object, [...new Set(names).difference(masked)]);
}

/** For files without ids: import could not find a parent whose key is empty or repeated. */
export function checkParentKeys(exported: SetExport): void {
  const { reader, parents, lookups } = exported;
  const { records, queries } = reader.cache;
  function* keysOf(parent: ParentObject): Generator<{ id: string; key: string }> {
    const parts = shownKey(parent, true);
    const withKey = (record: Row): { id: string; key: string } => ({
      id: record.Id!,
      key: parts.flatMap((part) => record[part] ?? []).join(';'),
    });
    if (parent.listed) yield* records.all(parent.listed).map(withKey);
    yield* exported.recordsOf(parent).outside().map(withKey);
  }
  const unfindable = queries.scratchList();
  for (const parent of parents) unfindable.append(exported.recordsOf(parent).store.idsWithoutOwnKey(keysOf(parent)));

  for (const lookup of lookups.filter((candidate) => !needsIds(records, candidate))) {
    const { child, field } = lookup;
    const { children, parentId } = records.countChildren(child, field.name, unfindable);
    const parent = parentId && parentObjectOf(lookup, parentId);
    if (!parent) continue;
    const tokens = [children, `${child.name}.${field.name}`, parent.describe.name, parent.key.join(';'), parentId];
    reader.context.diagnostics.error(messages.createError('error.keysNotDistinct', tokens, [parent.describe.name]));
  }
}

import { fieldOf } from '../schema/describe.ts';
import type { Context } from '../org/context.ts';
import { hasPermission } from '../org/permissions.ts';
import { isEncryptedText, looksMasked } from '../schema/encryptedText.ts';
import { bundle } from '../core/messages.ts';
import { writesRows, type Entry, type ObjectSet } from '../plan/plan.ts';
import type { SetSelection } from '../select/result.ts';
import { RowStore } from '../select/store.ts';
import { bindSet, type BoundSet, type Table } from '../select/tables.ts';
import { selectSets, type Narrowing } from '../select/walk.ts';
import type { Database } from '../core/database.ts';
import type { ExportMasker, RowMasker } from '../transform/mask/export.ts';
import { Parents } from './parents.ts';
import type { SetRows } from './sheets.ts';

const messages = bundle('exportFolder');

/** Checks a set against the source org, and against what a CSV file can hold. */
export async function bindForExport(context: Context, set: ObjectSet): Promise<BoundSet> {
  const bound = await bindSet(context, set);
  for (const table of bound.tables) {
    dropBinaryColumns(context, table);
    checkTwins(context, table);
  }
  return bound;
}

/** A query gives only the address of such a field's bytes, which is of no use in another org. */
function dropBinaryColumns({ diagnostics }: Context, table: Table): void {
  const binary = table.columns.filter((column) => fieldOf(table.describe, column)?.type === 'base64');
  for (const column of binary)
    diagnostics.warn(messages.getMessage('warning.binaryField', [table.entries[0].place, column]));
  table.columns = table.columns.filter((column) => !binary.includes(column));
}

/**
 * A user without View Encrypted Data gets a mask, such as `*****6789`, in place of classic encrypted text. The whole
 * column goes, because an empty cell would clear the target's value.
 */
async function dropMaskedColumns({ org, diagnostics }: Context, { store, columns }: SetRows): Promise<void> {
  for (const [table, names] of columns) {
    const encrypted = table.describe.fields.filter((field) => isEncryptedText(field) && names.includes(field.name));
    if (encrypted.length === 0) continue;
    const masked = new Set<string>();
    for (const row of store.rows(table)) {
      for (const field of encrypted) if (looksMasked(field, row[field.name])) masked.add(field.name);
    }
    if (masked.size === 0 || (await hasPermission(org, 'ViewEncryptedData'))) continue;
    for (const name of masked) diagnostics.warn(messages.getMessage('warning.maskedText', [`${table.name}.${name}`]));
    columns.set(
      table,
      names.filter((name) => !masked.has(name)),
    );
  }
}

/** Import gives every row of a file to each entry, so one entry's rows must not be deleted or loaded for another's sake. */
function checkTwins({ diagnostics }: Context, { entries }: Table): void {
  const effectOf = ({ operation }: Entry): string => (writesRows(operation) ? 'load' : operation);
  const rowsOf = ({ query: { where, limit, offset }, sourceRecordsFilter }: Entry): string =>
    JSON.stringify([where, limit, offset, sourceRecordsFilter]);
  const [first] = entries;
  const other = entries.find((entry) => effectOf(entry) !== effectOf(first) && rowsOf(entry) !== rowsOf(first));
  if (other)
    diagnostics.error(
      messages.createError('error.twinsShareFile', [first.place, first.operation, other.place, other.operation]),
    );
}

type MaskedSet = SetRows & { maskers: Map<string, RowMasker> };

async function withMasks(
  context: Context,
  db: Database,
  bound: BoundSet,
  exportMasker: ExportMasker,
): Promise<MaskedSet> {
  const masker = exportMasker.of(bound.set);
  const maskers = new Map<string, RowMasker>();
  const columns = new Map<Table, string[]>();
  for (const table of bound.tables) {
    // The result lists a hierarchy's keys, whether or not they are exported.
    const reported = bound.block?.criteria.flatMap((c) =>
      c.table === table && c.hierarchy ? c.hierarchy.key.name : [],
    );
    const ofTable = await masker.bind(table.describe, table.columns, reported);
    maskers.set(table.name, ofTable);
    columns.set(table, table.columns);
    table.columns = [...table.columns, ...ofTable.extras];
  }
  const store = new RowStore(db, bound);
  return { store, parents: new Parents(context, store, masker), masker, maskers, columns };
}

/** Walks every set into `db`, masking each row before it is stored. */
export async function readSets(
  context: Context,
  db: Database,
  bound: BoundSet[],
  masker: ExportMasker,
  narrowing: Narrowing,
): Promise<{ sets: SetRows[]; selections: SetSelection[] }> {
  const sets = await Promise.all(bound.map((set) => withMasks(context, db, set, masker)));
  const [selections] = await Promise.all([
    selectSets(
      context,
      sets.map(({ store }) => store),
      {
        ...narrowing,
        columns: 'all',
        prepare: (set) => (object, row) => sets[bound.indexOf(set)]?.maskers.get(object)?.mask(row) ?? row,
      },
    ),
    ...sets.map(({ parents }) => parents.describe()),
  ]);
  await Promise.all(sets.map((set) => dropMaskedColumns(context, set)));
  // Sequences count in the order of each object's own rows, not in that of the children that repeat their values.
  for (const { store } of masker.counts ? sets : []) {
    for (const table of store.bound.tables) {
      const own = table.columns.filter((column) => fieldOf(table.describe, column)?.createable);
      for (const row of store.rows(table)) for (const column of own) masker.redeem(row[column] ?? '');
    }
  }
  for (const lists of selections.flatMap(({ hierarchies = [] }) => hierarchies)) {
    for (const list of ['initial', 'final'] as const) lists[list] = lists[list].map(masker.redeem).sort();
  }
  return { sets, selections };
}

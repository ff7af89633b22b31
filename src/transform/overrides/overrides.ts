import { bundle } from '../../core/messages.ts';
import type { Row } from '../../core/row.ts';
import { fieldsToWrite, inTarget } from '../../plan/bind.ts';
import { writesRows, type Entry } from '../../plan/plan.ts';
import { fieldAt, fieldOf, namesOf, type FieldDescribe } from '../../schema/describe.ts';
import { parentsOf } from '../../schema/fields.ts';
import { defaultKey } from '../../schema/keys.ts';
import { codeFieldOf } from '../../schema/rules.ts';
import { replaceCell, type FileRow } from '../cellReader.ts';
import type { Column } from '../columns.ts';
import { compileFilter } from '../recordFilters.ts';
import type { ImportContext, ImportFile, ImportStep, RowTransform } from '../rowTransform.ts';
import { readOverride, type FieldOverride } from './readOverride.ts';

const messages = bundle('overrides');

/** This cell says that the lookup's id is that of a record in the target, and holds the name of that record's object. */
export const targetParentColumn = (lookup: FieldDescribe): string => `_targetParentOf${lookup.name}`;

/** An entry's `set`: replaces a field's value in the rows that meet a condition. */
export const overrides: RowTransform = {
  async prepareImport(context) {
    const entries = context.plan.sets
      .flatMap((set) => set.entries)
      .filter((entry) => entry.overrides && writesRows(entry.operation));
    if (entries.length === 0) return undefined;
    const byEntry = new Map<Entry | undefined, FieldOverride[]>();
    for (const entry of entries) byEntry.set(entry, await readOverrides(context, inTarget(entry)));
    return {
      bind(file) {
        refuseParentKeys(context, file, byEntry);
        const own = byEntry.get(file.entry);
        return own && bind(context, file, own);
      },
    };
  },
};

async function readOverrides(context: ImportContext, entry: Entry): Promise<FieldOverride[]> {
  const describe = await context.org.catalog.describe(entry.object);
  if (!describe) return [];
  const all = await Promise.all(entry.overrides!.map((override) => readOverride(context, entry, describe, override)));
  return all.filter((override) => override !== undefined);
}

async function bind(context: ImportContext, file: ImportFile, fieldOverrides: FieldOverride[]): Promise<ImportStep> {
  const rules = await Promise.all(
    fieldOverrides.map(async (override) => ({
      override,
      applies: await conditionOf(context, file, override),
      related: relatedColumns(file, override.field),
    })),
  );
  const fields = [...new Set(fieldOverrides.map(({ field }) => field))];
  // Where `set` does not apply, a field that the entry would not write without it must be left alone.
  const unwritten = fields.filter((field) => !isWrittenWithoutSet(file, field));
  const unwrittenCells = namesOf(
    file.columns.filter(({ field, lookup }) => unwritten.some((other) => other === (lookup ?? field))),
  );
  const added = fields.filter((field) => !file.columns.some(({ name }) => name === field.name));
  const rulesByRow = new WeakMap<FileRow, typeof rules>();
  return {
    addedFields: added,
    optionalColumns: [...namesOf(added), ...unwrittenCells],
    inspect(fileRow) {
      const applying = rules.filter(({ applies }) => applies(fileRow.row));
      rulesByRow.set(fileRow, applying);
    },
    apply(rows) {
      for (const fileRow of rows) {
        for (const name of unwrittenCells) replaceCell(fileRow, name, undefined);
        for (const { override, related } of rulesByRow.get(fileRow)!) setField(fileRow, override, related);
      }
    },
  };
}

function setField(fileRow: FileRow, { field, value, parentObject }: FieldOverride, related: string[]): void {
  for (const name of related) replaceCell(fileRow, name, null);
  replaceCell(fileRow, field.name, value);
  if (field.type === 'reference') fileRow.row[targetParentColumn(field)] = parentObject ?? null;
}

async function conditionOf(
  { diagnostics }: ImportContext,
  file: ImportFile,
  { field, where }: FieldOverride,
): Promise<(row: Row) => boolean> {
  if (!where) return () => true;
  try {
    return await compileFilter(file, where, { ignoreCase: false });
  } catch (error) {
    const tokens = [file.entry?.place, field.name, (error as Error).message];
    diagnostics.error(messages.createError('error.invalidSetCondition', tokens));
    return () => false;
  }
}

/** The columns that would overrule the new value: `Owner.Username` for `OwnerId`, `BillingStateCode` for `BillingState`. */
function relatedColumns({ columns }: ImportFile, field: FieldDescribe): string[] {
  const isRelated = ({ name, lookup }: Column): boolean =>
    lookup === field || name === codeFieldOf(field.name) || codeFieldOf(name) === field.name;
  return namesOf(columns.filter(isRelated));
}

function isWrittenWithoutSet({ entry: planned, describe, set }: ImportFile, field: FieldDescribe): boolean {
  const entry = inTarget(planned!);
  const key = entry.externalId ?? defaultKey(describe);
  if (key.some((path) => fieldAt(describe, path) === field)) return true;
  const hasExcludedParents = field.type === 'reference' && parentsOf(field, entry, set.excludedObjects).length === 0;
  return !hasExcludedParents && fieldsToWrite(entry, describe, key).includes(field);
}

/**
 * Refuses to change a parent's field that a child's file depends on: `Account.Name`, where the file has no `AccountId`
 * or where it is part of the child's key. The child would look for its parent, or for itself, under the old value.
 */
function refuseParentKeys(
  { diagnostics }: ImportContext,
  { entry, describe, columns, path }: ImportFile,
  byEntry: Map<Entry | undefined, FieldOverride[]>,
): void {
  if (!entry) return;
  const inKey = inTarget(entry).externalId?.map((part) => fieldAt(describe, part)) ?? [];
  for (const column of columns) {
    for (const { lookup = column.lookup, origin, field } of column.parts ?? [column]) {
      if (!lookup || !byEntry.get(origin?.entry)?.some((override) => override.field === field)) continue;
      const hasId = columns.some(({ name }) => fieldOf(describe, name) === lookup);
      if (hasId && !inKey.includes(lookup)) continue;
      const tokens = [origin?.entry?.place, field?.name, path, column.written];
      diagnostics.error(messages.createError('error.setOnParentKey', tokens));
    }
  }
}

/** Finds the value of a field or a path in a source folder: in the record's own columns, or in its parents' files. */
import { shortened } from '../../core/format.ts';
import {
  fieldOf,
  lookupOf,
  NAME_PARTS,
  namesOf,
  sameName,
  type FieldDescribe,
  type ObjectDescribe,
} from '../../schema/describe.ts';
import type { ValueKind } from '../conditions/ordering.ts';
import { UnsupportedCondition } from '../conditions/syntax.ts';
import { nearestList } from '../nearestField.ts';
import type { FolderRecord, FolderTable } from './folderTable.ts';
import { PREFIX_OF_NO_ID, type FolderTables } from './folderTables.ts';
import { noParent, seenFromRelative, type Gap, type OnGap } from './gaps.ts';

const MAX_LISTED_LENGTH = 200;

export type FolderObject = { describe: ObjectDescribe; table: FolderTable };
/** A field or a path, as it is read from an `R`. */
type FieldIn<R> = ValueKind & { name: string; valueIn: (from: R, onGap: OnGap) => string | null };
export type FolderField = FieldIn<FolderRecord>;

/** The folder lacks a file or a column. The message says which. */
export class NotInFolder extends UnsupportedCondition {}

export const noFile = (object: string): NotInFolder => new NotInFolder('noFile', object);

/** The object that a path or a subquery leads to. Throws `NotInFolder` if it has no file. */
export async function folderObject(tables: FolderTables, name: string): Promise<FolderObject> {
  const describe = await tables.describe(name);
  const table = describe && (await tables.open(describe));
  if (!describe || !table) throw noFile(name);
  return { describe, table };
}

/** Throws `NotInFolder` if a file or a column on the way is missing. */
export async function folderField(tables: FolderTables, object: FolderObject, path: string): Promise<FolderField> {
  const { describe, table } = object;
  const [step = path, ...rest] = path.split('.');
  const start = rest.length > 0 ? lookupOf(describe, step) : fieldOf(describe, step);
  if (!start) {
    const known =
      rest.length > 0 ? describe.fields.flatMap((field) => field.relationshipName ?? []) : namesOf(describe.fields);
    throw new UnsupportedCondition('unknownField', describe.name, step, nearestList(step, known));
  }
  if (rest.length === 0) return ownField(object, start);
  const end = table.has(path) ? await tables.resolvePath(describe, path) : undefined;
  const ownColumn = end && column(table, path, end.field);
  if (ownColumn && table.hasInEveryFile(path)) return ownColumn;
  try {
    const inParents = await fieldThrough(tables, object, start, rest.join('.'));
    return ownColumn ? withFallback(ownColumn, inParents) : { ...inParents, name: path };
  } catch (error) {
    if (ownColumn && error instanceof NotInFolder) return ownColumn;
    throw error;
  }
}

async function fieldThrough(
  tables: FolderTables,
  object: FolderObject,
  lookup: FieldDescribe,
  path: string,
): Promise<FolderField> {
  const parentIdOf = ownField(object, lookup).valueIn;
  const parentField = await (lookup.referenceTo.length === 1
    ? fieldOfParent(tables, lookup.referenceTo[0]!, path)
    : fieldOfAnyParent(tables, object.table, lookup, path));
  return { ...parentField, valueIn: (record, onGap) => parentField.valueIn(parentIdOf(record, onGap), onGap) };
}

/** A column, and another way to its value for the records whose files lack it. */
const withFallback = (own: FolderField, other: Pick<FolderField, 'valueIn'>): FolderField => ({
  ...own,
  valueIn: (record, onGap) => own.valueIn(record, () => other.valueIn(record, onGap)),
});

function column(table: FolderTable, name: string, field: FieldDescribe): FolderField {
  const { type, caseSensitive, picklistValues } = field;
  const picklist = type === 'picklist' ? picklistValues.map(({ value }) => value) : undefined;
  return { name, type, ignoreCase: !caseSensitive, picklist, valueIn: table.columnReader(name, type) };
}

function ownField({ describe, table }: FolderObject, field: FieldDescribe): FolderField {
  const own = column(table, field.name, field);
  if (field.name === 'Id') return { ...own, valueIn: ({ id }) => id };
  if (field.name === 'IsDeleted') return { ...own, valueIn: ({ isDeleted }) => String(Boolean(isDeleted)) };
  const fromParts = field.name === 'Name' && !field.createable ? nameFromParts(describe, table) : undefined;
  if (table.has(field.name)) return fromParts ? withFallback(own, fromParts) : own;
  if (fromParts) return { ...own, ...fromParts };
  throw new NotInFolder('noColumn', describe.name, field.name);
}

/** Data Export has the parts of a person's name, and not the whole. Undefined unless the table has every part. */
function nameFromParts(describe: ObjectDescribe, table: FolderTable): Pick<FolderField, 'valueIn'> | undefined {
  const names = NAME_PARTS.filter((part) => fieldOf(describe, part));
  if (!names.includes('LastName') || !names.every((part) => table.has(part))) return undefined;
  const parts = names.map((part) => table.columnReader(part, 'string'));
  return { valueIn: (record, onGap) => parts.flatMap((part) => part(record, onGap) ?? []).join(' ') || null };
}

/** A parent's field, by the parent's id. It is empty if the parent is deleted. */
type ParentField = FieldIn<string | null>;

const PARENT_ID: ParentField = { name: 'Id', type: 'id', ignoreCase: false, valueIn: (id) => id };

async function fieldOfParent(tables: FolderTables, name: string, path: string): Promise<ParentField> {
  if (sameName(path, 'Id')) return PARENT_ID;
  const { describe, table } = await folderObject(tables, name);
  const field = await folderField(tables, { describe, table }, path);
  await tables.load(table);
  return {
    ...field,
    valueIn(id, onGap) {
      if (id === null) return null;
      const parent = table.record(id);
      if (!parent) return onGap(noParent(id, describe.name));
      return parent.isDeleted ? null : field.valueIn(parent, (gap) => onGap(seenFromRelative(gap)));
    },
  };
}

/** Through a lookup such as `What`. Only the files of the objects that some record points at are needed. */
async function fieldOfAnyParent(
  tables: FolderTables,
  children: FolderTable,
  lookup: FieldDescribe,
  path: string,
): Promise<ParentField> {
  if (sameName(path, 'Id')) return PARENT_ID;
  await tables.load(children);
  const prefixes = children.prefixesIn(lookup.name);
  const objects = await tables.objects();
  const allParents = objects.filter(({ name }) => lookup.referenceTo.includes(name));
  const parents = allParents.filter(({ keyPrefix }) => keyPrefix && prefixes.has(keyPrefix));
  const text = { name: path, type: 'string', ignoreCase: true };
  const byPrefix = new Map<string | null, ParentField>();
  for (const { name, keyPrefix } of parents) {
    // SOQL calls a group that owns records a queue.
    const type = name === 'Group' && lookup.name === 'OwnerId' ? 'Queue' : name;
    const field = sameName(path, 'Type') ? { ...text, valueIn: () => type } : await nameObjectField(tables, name, path);
    if (field) byPrefix.set(keyPrefix, field);
  }
  const [first = text] = byPrefix.values();
  const knownPrefixes = new Set(objects.map(({ keyPrefix }) => keyPrefix));
  const withoutFile = namesOf(allParents.filter(({ keyPrefix }) => keyPrefix === PREFIX_OF_NO_ID));
  const gapOf = unknownParentGap(withoutFile, path);
  return {
    ...first,
    valueIn(id, onGap) {
      if (id === null) return null;
      const prefix = id.slice(0, 3);
      if (!knownPrefixes.has(prefix)) return onGap(gapOf(id));
      return byPrefix.get(prefix)?.valueIn(id, onGap) ?? null;
    },
  };
}

/** An id with an unknown prefix is of one of the custom objects that have no file, or of an object that the org lacks. */
function unknownParentGap(withoutFile: string[], path: string): (id: string) => Gap {
  const possibleValues = sameName(path, 'Type') ? [...withoutFile, 'an object that the org lacks'] : undefined;
  const files = shortened(withoutFile.map((name) => `${name}.csv`).join(', '), MAX_LISTED_LENGTH) || 'none';
  return (id) => ({ kind: 'unknownParent', tokens: [id, files], possibleValues });
}

/** `Name` stands for any object's name field, such as `CaseNumber`. Undefined if the object has no such field. */
async function nameObjectField(tables: FolderTables, name: string, path: string): Promise<ParentField | undefined> {
  const describe = await tables.describe(name);
  if (!describe) return undefined;
  const nameField = describe.fields.find(({ nameField }) => nameField)?.name;
  const resolved = await tables.resolvePath(describe, sameName(path, 'Name') ? (nameField ?? path) : path);
  return resolved && fieldOfParent(tables, name, resolved.path);
}

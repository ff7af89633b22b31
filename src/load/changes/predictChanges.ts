/** What a checked job will change, record by record and field by field. It must be read before the first write. */
import { pagesOf } from '../../core/chunks.ts';
import type { FieldDescribe } from '../../schema/describe.ts';
import type { Deletion } from '../delete/deletion.ts';
import { isPlaceholder, matchedId, placeholderFor, type RecordId } from '../model/recordId.ts';
import { toUpdate, valueToWrite } from '../model/rowChanges.ts';
import type { StagedRow } from '../model/stagedRow.ts';
import { sameValue, type Value } from '../model/storedValues.ts';
import { isWritten, type Table } from '../model/table.ts';
import { textSoFar } from '../model/textIds.ts';
import type { CheckContext } from '../target/context.ts';
import { shownTargetValue } from './hiddenValues.ts';
import { KeyReader, type Reference } from './keyReader.ts';

export type Change<Text = string> = {
  object: string;
  key: Text;
  action: 'insert' | 'update' | 'delete';
  /** Of an insert, the fields that get a value. Of a delete, none. A lookup shows its parent's key. */
  fields: Array<{ field: string; from: Text | null; to: Text | null }>;
};

/** The work of one step. */
export type StepWork = { tables?: Table[]; deletion?: Deletion };

/** A change in which the keys of some records have yet to be read. */
type Draft = Change<string | Reference> & { targetId?: RecordId | null };

/** In the order of the steps. `targetId` is absent for a record that does not exist yet. */
export async function* predictChanges(
  context: CheckContext,
  steps: StepWork[],
): AsyncGenerator<{ change: Change; targetId?: string }> {
  const keys = new KeyReader(context);
  for (const page of pagesOf(draftsOf(context, steps, keys), sizeOfDraft)) {
    await keys.read(page.flatMap(textsOf).filter((text) => text !== null && typeof text !== 'string'));
    for (const { targetId, ...draft } of page) {
      yield { change: withKeys(draft, keys), targetId: typeof targetId === 'string' ? targetId : undefined };
    }
  }
}

function* draftsOf(context: CheckContext, steps: StepWork[], keys: KeyReader): Generator<Draft> {
  for (const { tables = [], deletion } of steps) {
    for (const table of tables.filter(isWritten)) yield* writesOf(context, table, keys);
    // What DeleteSource removes from the source org is counted, and is no change to the target.
    if (deletion?.context.org === context.org) yield* deletesOf(deletion);
  }
}

function* writesOf(context: CheckContext, table: Table, keys: KeyReader): Generator<Draft> {
  for (const row of context.stage.actions.rowsWith(table, ['insert', 'update', 'matchAfterParent'])) {
    if (row.outcome !== 'inserted' && row.outcome !== 'updated') continue;
    const action = row.outcome === 'inserted' ? 'insert' : 'update';
    const written = action === 'insert' ? table.fields : updatedFields(table, row);
    const fields = written.flatMap((field) => fieldChange(context, table, row, field) ?? []);
    yield { object: table.describe.name, key: keys.ofRow(row), action, fields, targetId: matchedId(row) };
  }
}

function updatedFields(table: Table, row: StagedRow): FieldDescribe[] {
  // A file is compared by its checksum, so the stage does not have its record's fields.
  if (table.fileKind) return [];
  const { record, deferredFields } = toUpdate(table, row);
  return table.fields.filter(({ name }) => name in record || deferredFields.includes(name));
}

/** Undefined if the field keeps its value, or stays empty in a new record. */
function fieldChange(
  context: CheckContext,
  table: Table,
  row: StagedRow,
  field: FieldDescribe,
): Draft['fields'][number] | undefined {
  const from = row.current?.[field.name] ?? null;
  const to = valueToWrite(table, row, field);
  if (to === undefined || (row.current ? sameValue(field, from, to) : to === null)) return undefined;
  if (field.type === 'reference') {
    return {
      field: field.name,
      from: parentOf(field, from),
      to: parentOf(field, newParentId(context, row, field, to)),
    };
  }
  // Text that names a record which does not exist yet is shown with the source's id.
  const shown = (value: RecordId | null): string | null => (isPlaceholder(value) ? textSoFar(row, field.name) : value);
  return { field: field.name, from: shownTargetValue(context.plan, table.describe, field, shown(from)), to: shown(to) };
}

/** A parent that the job loads goes by the key in its file, which its record may not have yet. */
function newParentId({ stage }: CheckContext, row: StagedRow, field: FieldDescribe, id: Value): Value {
  const link = row.links[field.name];
  return link && link.action !== 'keep' && !stage.staged.isFiltered(link.parent) ? placeholderFor(link.parent) : id;
}

const parentOf = ({ referenceTo }: FieldDescribe, id: Value): Reference | null =>
  id ? { id, objects: referenceTo } : null;

/** The deleted records with their cascades, and then the records that stay and lose a parent. */
function* deletesOf({ list }: Deletion): Generator<Draft> {
  for (const { id, object } of list.records()) {
    yield { object, key: { id, objects: [object] }, action: 'delete', fields: [], targetId: id };
  }
  let update: Draft | undefined;
  for (const { object, child, field, parent, parentObject } of list.eachClearedLookup()) {
    if (update && update.targetId !== child) {
      yield update;
      update = undefined;
    }
    update ??= { object, key: { id: child, objects: [object] }, action: 'update', fields: [], targetId: child };
    update.fields.push({ field, from: { id: parent, objects: [parentObject] }, to: null });
  }
  if (update) yield update;
}

const textsOf = ({ key, fields }: Draft): Array<string | Reference | null> => [
  key,
  ...fields.flatMap(({ from, to }) => [from, to]),
];

/** About what the objects around one text take in memory. */
const BYTES_PER_TEXT = 50;

const sizeOfDraft = (draft: Draft): number =>
  textsOf(draft).reduce((bytes, text) => bytes + BYTES_PER_TEXT + (typeof text === 'string' ? text.length : 0), 0);

function withKeys({ object, key, action, fields }: Draft, keys: KeyReader): Change {
  const textOf = (text: string | Reference): string => (typeof text === 'string' ? text : keys.of(text));
  const shownFields = fields.map(({ field, from, to }) => {
    const shown = { field, from: from && textOf(from), to: to && textOf(to) };
    // Two parents may have the same key. The id shows that the lookup does change.
    if (typeof from === 'object' && from && shown.from === shown.to) shown.from += ` (${from.id})`;
    return shown;
  });
  return { object, key: textOf(key), action, fields: shownFields };
}

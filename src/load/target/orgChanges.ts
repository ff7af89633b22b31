// Remembers the values that automation changed during a load. Say the file has the phone number "555 0100" and a trigger
// saves "+1 555 0100". While both stay so, verify reports no failure, and import does not send the value again.

import { bundle } from '../../core/messages.ts';
import type { Row } from '../../core/row.ts';
import type { Plan } from '../../plan/plan.ts';
import type { FieldDescribe } from '../../schema/describe.ts';
import { looksMasked } from '../../schema/encryptedText.ts';
import { isRestamped } from '../../schema/rules.ts';
import { isPlaceholder } from '../model/recordId.ts';
import { toUpdate, valueToWrite } from '../model/rowChanges.ts';
import type { StagedRow } from '../model/stagedRow.ts';
import { asStored, sameValue, type Value } from '../model/storedValues.ts';
import { isWritten, type Table } from '../model/table.ts';
import type { RecordChange } from '../model/undo.ts';
import type { OrgChange } from '../store/journal/orgChanges.ts';
import type { CheckContext } from './context.ts';

const messages = bundle('automation');

const orgChangeOf = (id: string, field: FieldDescribe, inFile: Value, inOrg: Value): OrgChange => ({
  id,
  field: field.name,
  inFile: asStored(field, inFile),
  inOrg: asStored(field, inOrg),
});

/** Whether someone else saved the record last. `sent` holds the values that the import has sent. */
export function isSavedByOther(record: Row, sent: Row, userId: string): boolean {
  const { LastModifiedById: savedBy, LastModifiedDate: savedAt, CreatedDate: createdAt } = record;
  if (!savedBy || savedBy === userId) return false;
  // An import that sets audit fields names a user of the source. An edit by that user shows only in the time.
  if (savedBy !== (sent.LastModifiedById ?? sent.CreatedById)) return true;
  const timeOfInsert = sent.LastModifiedDate ?? (sent.LastModifiedById ? savedAt : createdAt);
  return toSeconds(savedAt) !== toSeconds(timeOfInsert);
}

const toSeconds = (time?: string | null): string | undefined => time?.slice(0, 19);

/** Whether the plan pauses or bypasses any automation. */
export const switchesAutomation = ({ automation: { pause, permissionSets, settings } }: Plan): boolean =>
  pause.length + permissionSets.length + Object.keys(settings).length > 0;

/** Whether the row's record has what automation made of this very value, when an earlier import loaded it. */
export function isChangedByOrg({ journal }: CheckContext, row: StagedRow, field: FieldDescribe, value: Value): boolean {
  if (!row.target || isPlaceholder(value) || journal.idMap.isIgnored) return false;
  return journal.orgChanges.has(orgChangeOf(row.target, field, value, row.current?.[field.name]));
}

/** Says which fields' updates will replace what automation had made of their values, because this import pauses it. */
export function noteValuesSentAgain({ stage, journal, diagnostics }: CheckContext, table: Table): void {
  const { orgChanges } = journal;
  if (!orgChanges.isPausing || orgChanges.isEmpty) return;
  const names = new Set<string>();
  for (const row of stage.actions.rowsWith(table, ['update'])) {
    const { record } = toUpdate(table, row);
    for (const field of table.fields.filter(({ name }) => name in record)) {
      const change = orgChangeOf(row.target!, field, valueToWrite(table, row, field), row.current?.[field.name]);
      if (orgChanges.has(change, { evenIfUnpaused: true })) names.add(`${table.describe.name}.${field.name}`);
    }
  }
  if (names.size > 0) diagnostics.info(messages.getMessage('note.valuesSentAgain', [[...names].sort().join(', ')]));
}

/** Compares the records of a run that is ending with their rows. */
export class OrgChangeFinder {
  readonly #context: CheckContext;
  readonly #userId: string;
  readonly #hasFinished: boolean;
  readonly #tables: Table[];
  readonly #fieldsByObject = new Map<string, FieldDescribe[]>();

  /** A run that has not finished knows only of its inserts that the org has saved them. */
  constructor(context: CheckContext, userId: string, hasFinished: boolean) {
    this.#context = context;
    this.#userId = userId;
    this.#hasFinished = hasFinished;
    this.#tables = context.stage.tables.filter((table) => isWritten(table) && !table.fileKind);
    for (const [object, tables] of Map.groupBy(this.#tables, ({ describe }) => describe.name)) {
      const fields = tables.flatMap((table) => table.fields).filter(({ name }) => !isRestamped(name));
      this.#fieldsByObject.set(object, [...new Set(fields)]);
    }
  }

  /** What `compare` needs of a record. A trigger may also fill a field that the file leaves empty. */
  fieldsToRead(object: string): string[] {
    const fields = this.#fieldsByObject.get(object) ?? [];
    return ['LastModifiedById', ...fields.map(({ name }) => name)];
  }

  /** `after` holds the values that the job has sent. */
  compare({ object, id, before, after }: Pick<RecordChange, 'object' | 'id' | 'before' | 'after'>, record: Row): void {
    const written = this.#fieldsByObject.get(object) ?? [];
    const isAsSent = (field: FieldDescribe): boolean =>
      sameValue(field, after[field.name] ?? null, record[field.name] ?? null);
    const fields = before ? written : written.filter((field) => !isAsSent(field));
    if (fields.length === 0 || isSavedByOther(record, after, this.#userId)) return;

    const { stage } = this.#context;
    const holders = stage.matches.rowsOf(id).filter((holder) => !holder.filtered);
    // Of several entries that give a field a value, the last counts.
    const compared = new Set<FieldDescribe>();
    for (const { n } of holders.toSorted((a, b) => b.tableId - a.tableId)) {
      const row = stage.staged.get(n);
      const table = stage.tableOf(row);
      if (!this.#tables.includes(table)) continue;
      const uncompared = table.fields.filter((field) => fields.includes(field) && !compared.has(field));
      const loaded = this.#isLoaded(row) ? uncompared : [];
      for (const field of loaded) this.#compareField(table, row, field, { before, after }, record[field.name] ?? null);
      if (table.operation !== 'Insert') for (const field of uncompared) compared.add(field);
    }
  }

  /** A trigger may also change a parent that the job did not write, such as an account's count of contacts. */
  async compareUnwrittenParents(): Promise<void> {
    const { org, stage, journal } = this.#context;
    if (!this.#hasFinished || journal.undoLog.isEmpty) return;
    const reads = this.#tables.map((table) => {
      const { name: object, fields: described } = table.describe;
      const wanted = this.fieldsToRead(object);
      const fields = ['Id', ...described.map(({ name }) => name).filter((name) => wanted.includes(name))];
      const ids = stage.matches.keptParentsOfSentRows(table).filter((id) => !journal.undoLog.has(id));
      return org.read.byIds({ object, fields, preferFewerCalls: true }, ids, (records) =>
        journal.transaction(() => {
          for (const record of records) this.compare({ object, id: record.Id!, before: {}, after: {} }, record);
        }),
      );
    });
    await Promise.all(reads);
  }

  #isLoaded({ action, outcome }: StagedRow): boolean {
    return outcome !== 'failed' && outcome !== 'skipped' && (this.#hasFinished || action === 'insert');
  }

  #compareField(
    table: Table,
    row: StagedRow,
    field: FieldDescribe,
    { before, after }: Pick<RecordChange, 'before' | 'after'>,
    saved: string | null,
  ): void {
    const { orgChanges } = this.#context.journal;
    const { name } = field;
    const inFile = valueToWrite(table, row, field);
    if (inFile === undefined || isPlaceholder(inFile) || row.deferredFields.includes(name)) return;
    if (sameValue(field, inFile, saved) || looksMasked(field, saved)) return;

    // The org has changed the value only if the record had the file's, or what the org had made of it earlier.
    const wasMatched = before !== undefined || row.action === 'matchAfterParent';
    const unsent = wasMatched ? row.current?.[name] : null;
    const previous = name in after ? after[name] : unsent;
    const wasRight =
      sameValue(field, inFile, previous) || orgChanges.has(orgChangeOf(row.target!, field, inFile, previous));
    // A record that automation created keeps automation's value in a field that cannot be updated.
    const isFixedByAutomation = row.action === 'matchAfterParent' && !before && !field.updateable;
    if (wasRight || isFixedByAutomation) orgChanges.add(orgChangeOf(row.target!, field, inFile, saved));
  }
}

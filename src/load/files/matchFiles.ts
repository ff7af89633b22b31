import type { SfError } from '@salesforce/core/sfError';
import { fullId } from '../../core/ids.ts';
import { bundle } from '../../core/messages.ts';
import type { Row } from '../../core/row.ts';
import { DOCUMENT, LINK, operationOnFiles, VERSION } from '../../plan/files.ts';
import type { Entry, ObjectSet } from '../../plan/plan.ts';
import { fieldOf } from '../../schema/describe.ts';
import { positionOf } from '../model/plannedSteps.ts';
import type { StagedRow } from '../model/stagedRow.ts';
import { isEmpty, toUpdate } from '../model/rowChanges.ts';
import type { Stage } from '../store/stage.ts';
import type { CheckContext } from '../target/context.ts';
import type { FileParent } from '../store/rows/fileRows.ts';
import type { TargetFile } from '../store/targetFiles.ts';
import {
  DOCUMENT_ID,
  documentTableOf,
  entryOf,
  fileTableOf,
  fileTablesOf,
  parentRowsOf,
  type FileTable,
} from './fileTables.ts';
import { downloadChecksums, isInScope, queryTargetFiles } from './queryTargetFiles.ts';

const messages = bundle('files');

const FIRST_PARENT = 'FirstPublishLocationId';

/** A row with what matching needs to know of it. `parents` are the rows that it belongs to and that are loaded. */
type FileRow = { table: FileTable; row: StagedRow; entry: Entry; checksum: string; parents: FileParent[] };

const mayInsert = ({ entry }: FileRow): boolean => operationOnFiles(entry) !== 'Update';
const mayUpdate = ({ entry }: FileRow): boolean => operationOnFiles(entry) !== 'Insert';

/** Whether the row has a record, or is going to get one. */
const willExist = ({ target, action, error }: FileParent): boolean => target !== null || (action !== 'none' && !error);

/** The values in which a file in the target differs from its row. */
export const changedValues = (table: FileTable, row: StagedRow, { record }: TargetFile): Row =>
  toUpdate(table, { ...row, current: record }).record;

/**
 * Queries the target's files, and decides what to do with each row of the set's file tables, or of `only` one.
 * Returns an error for each row that fits several files.
 */
export async function matchFiles(context: CheckContext, set: ObjectSet, only?: FileTable): Promise<SfError[]> {
  const { stage } = context;
  const tables = fileTablesOf(stage, set);
  const versions = fileTableOf(stage, set, VERSION);
  await queryTargetFiles(context, {
    entries: set.entries,
    parentIds: () => stage.files.parentRecordIds(tables),
    documentIds: versions && stage.staged.unfiltered(versions).flatMap((row) => mappedIds(context, versions, row)),
  });
  const errors: SfError[] = [];
  for (const table of only ? [only] : tables) {
    await downloadChecksums(context, table);
    matchTable(context, table, errors);
  }
  return errors;
}

/** The file that the row became in an earlier run, if any. The id map knows a version by its document. */
function mappedIds({ journal }: CheckContext, { fileKind }: FileTable, { identity }: StagedRow): string[] {
  const mapped = identity && fullId(identity) && journal.idMap.get(fileKind.fileObject, identity);
  return mapped ? [mapped.target] : [];
}

function matchTable(context: CheckContext, table: FileTable, errors: SfError[]): void {
  const { stage } = context;
  stage.files.forgetDecisions(table);
  if (table.fileKind === VERSION) stage.files.forgetDecisions(documentTableOf(stage, table.set)!);
  // Every row gets its surest match before any row gets a weaker one.
  for (const find of table.fileKind === LINK ? [byDocument] : [byIdMap, byContent, byKey]) {
    for (const file of undecided(context, table)) {
      const match = find(context, file, errors);
      if (match) markMatched(context, file, match);
    }
  }
  for (const file of undecided(context, table)) markUnmatched(context, file);
}

function undecided(context: CheckContext, table: FileTable): IteratorObject<FileRow> {
  const { stage } = context;
  return stage.staged
    .unfiltered(table)
    .filter(({ action }) => !action)
    .map((row) => ({
      table,
      row: withoutFailedLookups(context, table, row),
      entry: entryOf(stage, table, row),
      checksum: stage.files.contentOf(row.n).checksum,
      parents: parentRowsOf(stage, table, row).filter(({ filtered }) => !filtered),
    }));
}

/** A file is loaded even if the row that one of its custom lookups points at has failed. */
function withoutFailedLookups({ stage }: CheckContext, table: FileTable, row: StagedRow): StagedRow {
  for (const { name, custom } of table.fields) {
    if (!custom || !row.links[name] || willExist(stage.files.parentOf(row.n, name)!)) continue;
    stage.links.remove(row.n, name);
    delete row.links[name];
  }
  return row;
}

function byDocument(context: CheckContext, file: FileRow): TargetFile | undefined {
  const documentId = file.row.links[DOCUMENT_ID]!.target;
  return filesOnParents(context, file).find(({ record }) => record[DOCUMENT_ID] === documentId);
}

function byIdMap(context: CheckContext, file: FileRow): TargetFile | undefined {
  const match = context.stage.targetFiles.get(mappedIds(context, file.table, file.row)[0]);
  if (!match || !isFree(context, file, match)) return undefined;
  if (filesOnParents(context, file).some(({ id }) => id === match.id)) return match;
  // A document outlives the records that it was linked to. Linking it again keeps each refresh from storing another copy.
  const isReusable = file.table.fileKind === VERSION && mayInsert(file) && file.parents.some(willExist);
  return isReusable && (mayUpdate(file) || match.checksum === file.checksum) ? match : undefined;
}

function byContent(context: CheckContext, file: FileRow): TargetFile | undefined {
  const { name } = file.table.fileKind;
  return filesOnParents(context, file)
    .filter(({ checksum, record }) => checksum === file.checksum && record[name] === file.row.data[name])
    .filter((match) => isInScope(context, file.entry, match) || context.journal.undoLog.wasInserted(match.id))
    .find((match) => isFree(context, file, match));
}

function byKey(context: CheckContext, file: FileRow, errors: SfError[]): TargetFile | undefined {
  const { fileKind, describe } = file.table;
  const plannedKey = fileKind === VERSION ? file.entry.files?.externalId : undefined;
  const key = fieldOf(describe, plannedKey ?? fileKind.name)?.name ?? fileKind.name;
  const value = file.row.data[key];
  if (!value || !mayUpdate(file)) return undefined;
  const matches = filesOnParents(context, file)
    .filter(({ record }) => record[key]?.toLowerCase() === value.toLowerCase())
    .filter((match) => isFree(context, file, match) && isInScope(context, file.entry, match));
  const ids = [...new Set(matches.map(({ id }) => id))];
  if (ids.length < 2) return matches[0];
  const error = messages.createError('error.ambiguousFile', [file.entry.place, describe.name, value, ids.join(', ')]);
  errors.push(error);
  context.stage.files.decide(file.row.n, { action: 'none', outcome: 'failed', error: error.message });
  return undefined;
}

function markMatched(context: CheckContext, file: FileRow, match: TargetFile): void {
  const { stage, journal } = context;
  const { row } = file;
  const kind = file.table.fileKind;
  const hasOtherContent = kind !== LINK && match.checksum !== file.checksum;
  const differs = hasOtherContent || !isEmpty(changedValues(file.table, row, match));
  // The org gives a new document's first link its own ShareType, which even Insert corrects.
  const updates = differs && (mayUpdate(file) || (kind === LINK && journal.undoLog.wasInserted(match.id)));
  if (kind === VERSION) {
    stage.links.remove(row.n, FIRST_PARENT);
    stage.files.decide(row.links[DOCUMENT_ID]!.parent, { action: 'keep', outcome: 'unchanged', target: match.id });
  }
  if (kind === VERSION && updates && hasOtherContent) {
    // A version's bytes cannot change, so the document gets a new version.
    stage.files.decide(row.n, { action: 'insert', outcome: 'updated', uploads: true });
    return;
  }
  const target = match.record.Id!;
  stage.found.save(file.table, match.record);
  // The first link of a document that this run has uploaded counts as inserted, although the org created it.
  const isNew = kind === LINK && versionOfLink(stage, file)?.outcome === 'inserted';
  const outcome = updates ? 'updated' : 'unchanged';
  stage.files.decide(row.n, {
    action: updates ? 'update' : 'keep',
    outcome: isNew ? 'inserted' : outcome,
    target,
    uploads: updates && hasOtherContent,
  });
}

function markUnmatched({ stage }: CheckContext, file: FileRow): void {
  const { fileKind } = file.table;
  const { n, links } = file.row;
  const parent = file.parents.find(willExist);
  const version = fileKind === LINK ? versionOfLink(stage, file) : undefined;
  const awaitsDocument = version?.action === 'insert' && !version.target && !version.error;
  const hasDocument = fileKind !== LINK || Boolean(links[DOCUMENT_ID]!.target) || awaitsDocument;
  if (!mayInsert(file) || !parent || !hasDocument) {
    const keptOut = [...file.parents, version].find((other) => other?.error);
    const error = keptOut && messages.getMessage('parentFailed', [keptOut.error]);
    const failedParent = keptOut && (stage.totals.failureOf(keptOut.n).failedParent ?? keptOut.n);
    stage.files.decide(n, { action: 'none', outcome: 'skipped', error, failedParent });
    return;
  }
  stage.files.decide(n, { action: 'insert', outcome: 'inserted', uploads: true });
  if (fileKind !== VERSION) return;
  // A new document is published to its first record, where it can be found if the response is lost.
  stage.links.remove(n, FIRST_PARENT);
  stage.links.addLookupTo(n, FIRST_PARENT, parent.n);
}

function versionOfLink(stage: Stage, { table, row }: FileRow): FileParent | undefined {
  const versions = fileTableOf(stage, table.set, VERSION);
  return versions && stage.files.versionOf(row.links[DOCUMENT_ID]!.parent, versions);
}

function filesOnParents({ stage: { targetFiles } }: CheckContext, { table, parents }: FileRow): TargetFile[] {
  return parents.flatMap(({ target }) => (target ? targetFiles.onParent(table.describe.name, target) : []));
}

/** Whether no other row of the set has matched the file, and no earlier step deletes it. */
function isFree({ stage }: CheckContext, file: FileRow, { id }: TargetFile): boolean {
  const { set } = file.table;
  const isTaken = stage.matches.rowsOf(id).some((row) => {
    const table = stage.tableOf(row);
    return table === file.table || (table.set === set && table.fileKind === DOCUMENT);
  });
  return !isTaken && !stage.deletes.isDeletedBefore(id, positionOf(set, 'load'));
}

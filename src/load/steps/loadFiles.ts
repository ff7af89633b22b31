import { bundle } from '../../core/messages.ts';
import { assertAllowance } from '../../org/callCost.ts';
import { ATTACHMENT, LINK, NOTE, VERSION } from '../../plan/files.ts';
import type { ObjectSet } from '../../plan/plan.ts';
import { storageBytes } from '../../schema/rules.ts';
import { DOCUMENT_ID, fileTableOf, fileTablesOf, matchOf, type FileTable } from '../files/fileTables.ts';
import { matchFiles } from '../files/matchFiles.ts';
import { noteNewDocuments } from '../files/newDocuments.ts';
import { deleteUnneededCopies, keepEarlierBytes } from '../files/replacedFiles.ts';
import { stageFileRows } from '../files/stageFiles.ts';
import type { CheckContext, WriteContext } from '../target/context.ts';
import { Scheduler } from '../write/scheduler.ts';
import type { Forecast, Step, StepResult } from './step.ts';

const messages = bundle('files');

const MB = 1024 * 1024;

/** Loads the files, attachments and notes of one set, once the records that they belong to are in the org. */
export class LoadFiles implements Step {
  readonly id: string;
  readonly set: ObjectSet;
  readonly #skipStorageCheck: boolean;

  constructor(set: ObjectSet, skipStorageCheck: boolean) {
    this.id = `${set.number}:files`;
    this.set = set;
    this.#skipStorageCheck = skipStorageCheck;
  }

  async check(context: CheckContext): Promise<Forecast> {
    const { stage, diagnostics } = context;
    await stageFileRows(context, this.set);
    for (const error of await matchFiles(context, this.set)) diagnostics.error(error);
    await checkUploads(context, this.#skipStorageCheck);
    const notes = fileTableOf(stage, this.set, NOTE);
    const newNotes = notes ? stage.totals.withAction(notes, 'insert') : 0;
    return { tables: fileTablesOf(stage, this.set), storageBytes: newNotes * storageBytes(NOTE.object, {}) };
  }

  async run(context: WriteContext): Promise<StepResult> {
    const { stage } = context;
    const tables = fileTablesOf(stage, this.set);
    const links = fileTableOf(stage, this.set, LINK);
    // An interrupted run may have uploaded versions.
    await noteNewDocuments(context);
    await matchFiles(context, this.set);
    const changedOrg = tables.some((table) => stage.totals.withAction(table, 'insert', 'update') > 0);
    // Once this import changes something, the import before it is no longer the one to undo.
    if (changedOrg) await deleteUnneededCopies(context);
    const others = tables.filter((table) => table !== links);
    await write(context, others);

    // The org creates a document and its first link along with a first version, so links are matched again afterwards.
    await noteNewDocuments(context, (versionId, documentId) => stage.files.setDocumentOf(versionId, documentId));
    for (const table of others) addToIdMap(context, table);
    if (links && changedOrg) {
      await matchFiles(context, this.set, links);
      await write(context, [links]);
    }
    return { changedOrg };
  }
}

/** Writes the tables' rows as any others are written, after keeping for undo the bytes that they replace. */
async function write(context: WriteContext, tables: FileTable[]): Promise<void> {
  const { stage } = context;
  for (const table of tables) {
    for (const row of stage.staged.unfiltered(table)) {
      const replaced = stage.files.uploadOf(row.n, table) && matchOf(stage, table, row);
      if (replaced) await keepEarlierBytes(context, table.fileKind, replaced, stage.files.contentOf(row.n).checksum);
    }
  }
  await new Scheduler(context, tables, []).writeAll();
  for (const table of tables) stage.files.keepPredictedOutcomes(table);
}

/** The id map knows a file by the record that stands for all of it, which for a version is its document. */
function addToIdMap({ stage, journal }: WriteContext, table: FileTable): void {
  for (const row of stage.staged.unfiltered(table)) {
    const id = table.fileKind === VERSION ? row.links[DOCUMENT_ID]!.target : row.target;
    if (id && row.identity) journal.idMap.set(table.fileKind.fileObject, row.identity, id, []);
  }
}

/** Each upload takes an API call and file storage. This counts the sets so far, each as if the earlier ones had run. */
async function checkUploads({ org, stage, diagnostics }: CheckContext, skipStorageCheck: boolean): Promise<void> {
  const uploads = stage.files.uploadTotals();
  await assertAllowance(org, uploads.count);
  const freeMegabytes = (await org.limits()).FileStorageMB?.Remaining ?? Infinity;
  if (skipStorageCheck || uploads.bytes <= Math.max(0, freeMegabytes) * MB) return;

  let freedByDeletes = 0;
  for (const { fileObject: object, bytes } of [VERSION, ATTACHMENT]) {
    const ids = stage.deletes.idsOf(object);
    await org.read.byIds({ object, fields: ['Id', bytes.size] }, ids, (records) => {
      for (const record of records) freedByDeletes += Number(record[bytes.size]);
    });
  }
  if (uploads.bytes - freedByDeletes > freeMegabytes * MB) {
    diagnostics.error(
      messages.createError('error.tooLittleFileStorage', [(uploads.bytes / MB).toFixed(2), freeMegabytes]),
    );
  }
}

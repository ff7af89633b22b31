// A set's files are staged as ordinary rows, in one table for each CSV file of `core:ExportFiles`:
//
//   Attachment, Note     --ParentId-->           a row of the set
//   ContentDocumentLink  --LinkedEntityId-->     a row of the set
//   ContentDocumentLink  --ContentDocumentId-->  ContentDocument
//   ContentVersion       --ContentDocumentId-->  ContentDocument
//
// ContentDocument has no CSV file and is never written. The org creates a document along with its first version.

import { DOCUMENT, FILE_KINDS, VERSION, type FileKind } from '../../plan/files.ts';
import type { Entry, ObjectSet } from '../../plan/plan.ts';
import type { StagedRow } from '../model/stagedRow.ts';
import type { Table } from '../model/table.ts';
import type { FileParent } from '../store/rows/fileRows.ts';
import type { Stage } from '../store/stage.ts';
import type { TargetFile } from '../store/targetFiles.ts';

export type FileTable = Table & { fileKind: FileKind };

export const DOCUMENT_ID = 'ContentDocumentId';

/** A kind has no table if the target lacks its object, or the folder its CSV file. */
export const fileTableOf = (stage: Stage, set: ObjectSet, kind: FileKind): FileTable | undefined =>
  stage.tables.find((table): table is FileTable => table.set === set && table.fileKind === kind);

/** The tables of the set's CSV files. A version comes before its links. */
export const fileTablesOf = (stage: Stage, set: ObjectSet): FileTable[] =>
  FILE_KINDS.flatMap((kind) => fileTableOf(stage, set, kind) ?? []);

export const documentTableOf = (stage: Stage, set: ObjectSet): FileTable | undefined =>
  fileTableOf(stage, set, DOCUMENT);

/** The rows that a file belongs to. A document belongs to the rows of all its links. */
export function parentRowsOf({ files }: Stage, { fileKind }: FileTable, row: StagedRow): FileParent[] {
  if (fileKind === VERSION) return files.parentsOfDocument(row.links[DOCUMENT_ID]!.parent);
  return [files.parentOf(row.n, fileKind.parent)!];
}

/** The entry whose add-on copies a file: that of the first row that the file belongs to. */
export const entryOf = (stage: Stage, table: FileTable, row: StagedRow): Entry =>
  stage.tableOf(parentRowsOf(stage, table, row)[0]!).entry!;

/** The file in the target that a row has matched. */
export const matchOf = (stage: Stage, { fileKind }: FileTable, row: StagedRow): TargetFile | undefined =>
  stage.targetFiles.get(fileKind === VERSION ? row.links[DOCUMENT_ID]!.target : row.target);

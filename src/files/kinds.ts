import type { Entry, FilesAddOn, Operation } from '../plan/plan.ts';

/** One of the objects that `core:ExportFiles` moves. Its CSV file has the same name and SFDMU's columns. */
export type FileKind = {
  object: string;
  columns: string[];
  /** The lookup to the row that it belongs to. */
  parent: string;
  /** The column that holds the path of its bytes, and the org's field for their number. */
  bytes?: { field: string; size: string };
};

export const VERSION = {
  object: 'ContentVersion',
  columns: ['ContentDocumentId', 'Title', 'Description', 'PathOnClient', 'VersionData', 'ContentUrl'],
  parent: 'ContentDocumentId',
  bytes: { field: 'VersionData', size: 'ContentSize' },
} satisfies FileKind;

export const LINK: FileKind = {
  object: 'ContentDocumentLink',
  columns: ['LinkedEntityId', 'ContentDocumentId', 'ShareType', 'Visibility'],
  parent: 'LinkedEntityId',
};

export const ATTACHMENT = {
  object: 'Attachment',
  columns: ['ParentId', 'Name', 'Body', 'ContentType', 'Description', 'IsPrivate'],
  parent: 'ParentId',
  bytes: { field: 'Body', size: 'BodyLength' },
} satisfies FileKind;

export const NOTE: FileKind = {
  object: 'Note',
  columns: ['ParentId', 'Title', 'Body', 'IsPrivate'],
  parent: 'ParentId',
};

export const FILE_KINDS: FileKind[] = [VERSION, LINK, ATTACHMENT, NOTE];

export const operationOnFiles = (entry: Entry, files: FilesAddOn): Operation => files.operation ?? entry.operation;

/** The entry's add-on, if it puts files into the target. */
export function filesToCopy(entry: Entry): FilesAddOn | undefined {
  const { files } = entry;
  return files && ['Insert', 'Update', 'Upsert'].includes(operationOnFiles(entry, files)) ? files : undefined;
}

/** The objects that `core:ExportFiles` moves, and what an entry's add-on does with them. */
import { writesRows, type ApiSettings, type Entry, type FilesAddOn, type ObjectSet, type Operation } from './plan.ts';

/** One of the objects that `core:ExportFiles` moves. Its CSV file has the same name and SFDMU's columns. */
export type FileKind = {
  object: string;
  /** The object that stands for the whole file in an org, and is deleted to remove it. */
  fileObject: string;
  columns: string[];
  /** The lookup by which its records are queried. */
  parent: string;
  /** The field that tells a record from the others with the same parent. */
  name: string;
  /** The column that holds the path of its bytes, and the org's field for their number. */
  bytes?: { field: string; size: string };
};

export const VERSION = {
  object: 'ContentVersion',
  fileObject: 'ContentDocument',
  columns: ['ContentDocumentId', 'Title', 'Description', 'PathOnClient', 'VersionData', 'ContentUrl'],
  parent: 'ContentDocumentId',
  name: 'Title',
  bytes: { field: 'VersionData', size: 'ContentSize' },
} satisfies FileKind;

export const LINK: FileKind = {
  object: 'ContentDocumentLink',
  fileObject: 'ContentDocumentLink',
  columns: ['LinkedEntityId', 'ContentDocumentId', 'ShareType', 'Visibility'],
  parent: 'LinkedEntityId',
  name: 'ContentDocumentId',
};

export const ATTACHMENT = {
  object: 'Attachment',
  fileObject: 'Attachment',
  columns: ['ParentId', 'Name', 'Body', 'ContentType', 'Description', 'IsPrivate'],
  parent: 'ParentId',
  name: 'Name',
  bytes: { field: 'Body', size: 'BodyLength' },
} satisfies FileKind;

export const NOTE: FileKind = {
  object: 'Note',
  fileObject: 'Note',
  columns: ['ParentId', 'Title', 'Body', 'IsPrivate'],
  parent: 'ParentId',
  name: 'Title',
};

/** It has no CSV file. The org creates a document along with its first version. */
export const DOCUMENT: FileKind = {
  object: 'ContentDocument',
  fileObject: 'ContentDocument',
  columns: [],
  parent: 'Id',
  name: 'Title',
};

/** A document comes before its links. */
export const FILE_KINDS: FileKind[] = [VERSION, LINK, ATTACHMENT, NOTE];

/** Bulk refuses some of these objects. */
export const OVER_REST: ApiSettings = { queryApi: 'rest' };

export const kindNamed = (object: string): FileKind => FILE_KINDS.find((kind) => kind.object === object) ?? NOTE;

export const operationOnFiles = (entry: Entry): Operation | undefined =>
  entry.files && (entry.files.operation ?? entry.operation);

/** The entry's add-on, if it puts files into the target. */
export const filesToCopy = (entry: Entry): FilesAddOn | undefined =>
  writesRows(operationOnFiles(entry)) ? entry.files : undefined;

export const copiesFiles = (set: ObjectSet): boolean => set.entries.some(filesToCopy);

/** Whether the add-on first removes the files of the target's rows. */
export function deletesFiles(entry: Entry): boolean {
  const operation = operationOnFiles(entry);
  if (operation === 'Delete' || operation === 'HardDelete' || operation === 'DeleteHierarchy') return true;
  return filesToCopy(entry) !== undefined && (entry.files?.deleteOldData ?? entry.deleteOldData);
}

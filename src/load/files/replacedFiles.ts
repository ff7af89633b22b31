// Before import gives a file other bytes, it copies the earlier ones into the state folder, for undo.

import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Row } from '../../core/row.ts';
import { downloadBlob } from '../../org/blobs.ts';
import { VERSION, type FileKind } from '../../plan/files.ts';
import type { CheckContext } from '../target/context.ts';
import type { TargetFile } from '../store/targetFiles.ts';

export async function pathOfCopy({ state, org }: CheckContext, id: string): Promise<string> {
  const folder = state.path(`replaced-${(await org.identity()).id}`);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return join(folder, id);
}

/** `checksum` is that of the new bytes. */
export async function keepEarlierBytes(
  context: CheckContext,
  kind: FileKind,
  { id, record }: TargetFile,
  checksum: string,
): Promise<void> {
  const { undoLog } = context.journal;
  if (record.ContentUrl || undoLog.wasInserted(id) || undoLog.noteReplacedAgain(id, checksum)) return;
  const blob = { object: kind.object, field: kind.bytes!.field };
  await downloadBlob(context.org, blob, record.Id!, await pathOfCopy(context, id));
  undoLog.noteReplacedFile({
    object: kind.fileObject,
    id,
    checksum,
    record: kind === VERSION ? asNewVersion(record) : { Id: id },
  });
}

/** The values with which undo saves a version's bytes again. */
function asNewVersion(version: Row): Row {
  const isCopied = (field: string): boolean => field.endsWith('__c') || VERSION.columns.includes(field);
  const values = Object.entries(version).filter(([field, value]) => isCopied(field) && value !== null);
  return { PathOnClient: version.Title!, ...Object.fromEntries(values) };
}

/** Deletes the copies that no undo will need. */
export async function deleteUnneededCopies(context: CheckContext): Promise<void> {
  const { undoLog } = context.journal;
  for (const { id } of undoLog.replacedFiles()) {
    if (undoLog.has(id)) continue;
    rmSync(await pathOfCopy(context, id), { force: true });
    undoLog.forgetReplacedFile(id);
  }
}

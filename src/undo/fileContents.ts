// Gives back their earlier bytes to the files that the import replaced.
import { createReadStream } from 'node:fs';
import { checksumOf } from '../load/files/contents.ts';
import { deleteUnneededCopies, pathOfCopy } from '../load/files/replacedFiles.ts';
import { readBlob, type BlobField } from '../org/blobs.ts';
import { quote } from '../org/soql.ts';
import { errorText } from '../org/writer.ts';
import { ATTACHMENT, VERSION } from '../plan/files.ts';
import type { UndoContext } from './context.ts';

function blobOf(object: string): BlobField {
  const kind = object === VERSION.fileObject ? VERSION : ATTACHMENT;
  return { object: kind.object, field: kind.bytes.field };
}

/** Adds to undo's restores the files that still have the import's bytes. Any other is someone's newer work. */
export async function planContentRestores(context: UndoContext): Promise<void> {
  const { org, journal, undoPlan } = context;
  await deleteUnneededCopies(context);
  for (const { object, id, checksum } of journal.undoLog.replacedFiles()) {
    const blob = blobOf(object);
    const where =
      object === VERSION.fileObject ? `ContentDocumentId = ${quote(id)} AND IsLatest = true` : `Id = ${quote(id)}`;
    const [latest] = await org.read.all({ object: blob.object, fields: ['Id'], where });
    if (!latest?.Id) continue;
    const checksumNow = await readBlob(org, blob, latest.Id, checksumOf);
    if (checksumNow === checksum) {
      if (!undoPlan.hasRestore(id)) undoPlan.setRestore({ object, id, values: {} });
    } else if (checksumNow !== (await checksumOf(createReadStream(await pathOfCopy(context, id))))) {
      undoPlan.keep({ object, id, cause: 'changed' });
    }
  }
}

/** A version cannot be deleted, so a document gets its earlier bytes back as one more version. */
export async function restoreContents(context: UndoContext): Promise<void> {
  const { undoPlan } = context;
  for (const { object, id, record } of context.journal.undoLog.replacedFiles()) {
    if (!undoPlan.hasRestore(id) || undoPlan.isKept(id)) continue;
    const describe = (await context.org.catalog.describe(blobOf(object).object))!;
    const { error } = await context.writer.upload(describe, record, await pathOfCopy(context, id));
    if (error) undoPlan.markRestoreFailed(id, errorText(error));
  }
}

import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { isNewInJob } from '../match/rowKeys.ts';
import type { Run } from '../run.ts';
import { downloadBlob } from '../../org/blobs.ts';
import type { Row } from '../../core/row.ts';
import { ATTACHMENT, VERSION } from '../../plan/files.ts';
import type { Item } from './items.ts';
import type { Found } from './survey.ts';

export const blobOf = (object: string): { object: string; field: string } => {
  const kind = object === VERSION.whole ? VERSION : ATTACHMENT;
  return { object: kind.object, field: kind.bytes.field };
};

export async function copyOf({ state, org }: Run, id: string): Promise<string> {
  const folder = state.path(`replaced-${(await org.identity()).id}`);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return join(folder, id);
}

/** Call before replacing a file's bytes: undo needs the earlier ones. */
export async function keepReplaced(run: Run, { kind, checksum }: Item, { id, data }: Found): Promise<void> {
  const { org, journal } = run;
  if (data.ContentUrl || isNewInJob(run, id)) return;
  if (journal.undoLog.noteReplacedAgain(id, checksum)) return;
  await downloadBlob(org, blobOf(kind.whole), data.Id!, await copyOf(run, id));
  const { Title = null, Description = null, PathOnClient } = data;
  const version = { ContentDocumentId: id, Title, Description, PathOnClient: PathOnClient ?? Title };
  const record: Row = kind === VERSION ? { ...customValuesOf(data), ...version } : { Id: id };
  journal.undoLog.noteReplacedFile({ object: kind.whole, id, checksum, record });
}

const customValuesOf = (record: Row): Row =>
  Object.fromEntries(Object.entries(record).filter(([name, value]) => name.endsWith('__c') && value !== null));

/** Drops the copies that belong to an import which can no longer be undone. */
export async function forgetReplaced(run: Run): Promise<void> {
  const { undoLog } = run.journal;
  for (const { id } of undoLog.replacedFiles()) {
    if (undoLog.has(id)) continue;
    rmSync(await copyOf(run, id), { force: true });
    undoLog.forgetReplacedFile(id);
  }
}

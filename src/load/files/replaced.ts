import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { isNewInJob } from '../match/rowKeys.ts';
import type { Run } from '../run.ts';
import { downloadBlob, readBlob, uploadBlob } from '../../org/blobs.ts';
import { quote } from '../../org/soql.ts';
import type { Row } from '../../core/row.ts';
import { ATTACHMENT, VERSION } from '../../plan/files.ts';
import { checksumOf } from './contents.ts';
import type { Item } from './items.ts';
import type { Found } from './survey.ts';
import { openFileTables } from './tables.ts';

/** A file whose bytes an import replaced with those of `checksum`. `record` goes with the earlier bytes. */
type Replaced = { n: number; object: string; id: string; checksum: string; record: string };

const blobOf = (object: string): { object: string; field: string } => {
  const kind = object === VERSION.whole ? VERSION : ATTACHMENT;
  return { object: kind.object, field: kind.bytes.field };
};

async function copyOf({ state, org }: Run, id: string): Promise<string> {
  const folder = state.path(`replaced-${(await org.identity()).id}`);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return join(folder, id);
}

/** Call before replacing a file's bytes: undo needs the earlier ones. */
export async function keepReplaced(run: Run, { kind, checksum }: Item, { id, data }: Found): Promise<void> {
  const { org, journal } = run;
  if (data.ContentUrl || isNewInJob(run, id)) return;
  if (journal.db.run('UPDATE replacedFiles SET checksum = ? WHERE id = ?', checksum, id) > 0) return;
  await downloadBlob(org, blobOf(kind.whole), data.Id!, await copyOf(run, id));
  const { Title, Description, PathOnClient } = data;
  const record =
    kind === VERSION ? { ContentDocumentId: id, Title, Description, PathOnClient: PathOnClient ?? Title } : { Id: id };
  journal.db.transaction(() => {
    journal.undoLog.noteUpdate(kind.whole, id, {}, {});
    journal.db.run(
      'INSERT INTO replacedFiles VALUES (NULL, ?, ?, ?, ?)',
      kind.whole,
      id,
      checksum,
      JSON.stringify(record),
    );
  });
}

/** Drops the copies that belong to an import which can no longer be undone. */
export async function forgetReplaced(run: Run): Promise<void> {
  const { db } = run.journal;
  openFileTables(run);
  for (const { n, id } of db.all<Replaced>('SELECT * FROM replacedFiles WHERE id NOT IN (SELECT id FROM changes)')) {
    rmSync(await copyOf(run, id), { force: true });
    db.run('DELETE FROM replacedFiles WHERE n = ?', n);
  }
}

/** Adds to undo's restores the files that still have the import's bytes. Any other is someone's newer work. */
export async function planContentRestores(run: Run): Promise<void> {
  const { org, journal, stage } = run;
  await forgetReplaced(run);
  for (const { object, id, checksum } of journal.db.all<Replaced>('SELECT * FROM replacedFiles')) {
    const blob = blobOf(object);
    const where =
      object === VERSION.whole ? `ContentDocumentId = ${quote(id)} AND IsLatest = true` : `Id = ${quote(id)}`;
    const [now] = await org.read.all({ object: blob.object, fields: ['Id'], where });
    if (!now?.Id) continue;
    if ((await readBlob(org, blob, now.Id, checksumOf)) !== checksum) {
      stage.db.run("INSERT OR IGNORE INTO kept VALUES (?, ?, 'changed')", id, object);
    } else stage.db.run("INSERT OR IGNORE INTO restores (object, id, record) VALUES (?, ?, '{}')", object, id);
  }
}

/** A version cannot be deleted, so a document gets its earlier bytes back as one more version. */
export async function restoreContents(run: Run): Promise<void> {
  const { org, journal, stage } = run;
  for (const { n, object, id, record } of journal.db.all<Replaced>('SELECT * FROM replacedFiles')) {
    if (!stage.db.get('SELECT 1 FROM restores WHERE id = ?1 AND ?1 NOT IN (SELECT id FROM kept)', id)) continue;
    const copy = await copyOf(run, id);
    const { error } = await uploadBlob(org, blobOf(object), JSON.parse(record) as Row, copy);
    if (error) {
      stage.db.run('UPDATE restores SET done = 0, error = ? WHERE id = ?', `${error.code}: ${error.message}`, id);
      continue;
    }
    journal.db.run('DELETE FROM replacedFiles WHERE n = ?', n);
    rmSync(copy);
  }
}

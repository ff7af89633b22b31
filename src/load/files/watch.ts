import { setTimeout as sleep } from 'node:timers/promises';
import type { Run } from '../run.ts';
import { bundle } from '../../core/messages.ts';
import { LONGEST_CALL_MS, quietTime } from '../../org/patience.ts';
import { quote } from '../../org/soql.ts';
import type { ObjectSet } from '../../plan/plan.ts';
import { kindNamed, LINK, VERSION, type FileKind } from '../../plan/files.ts';
import { firstParentOf, openItems, type Item } from './items.ts';
import { fillChecksums, foundOn, survey } from './survey.ts';

const messages = bundle('load.recover');

/**
 * An insert with no answer yet. A file is known by its row, its name and its checksum. Of those like it, the ones that
 * are not `earlier` are ours, and any beyond the `wanted` number are doubles.
 */
type Watch = Pick<Item, 'n' | 'name' | 'checksum' | 'size'> & {
  object: string;
  parent: string;
  earlier: string;
  wanted: number;
};

/** Gives, for an item to insert, the number with its name and content that its row lacks. */
export function countAlike(run: Run, set: ObjectSet, kind: FileKind): (item: Item) => number {
  const { db } = run.stage;
  const likeness = (item: Item): string => JSON.stringify([firstParentOf(run, item), item.name, item.checksum]);
  db.exec('DELETE FROM alikeFiles');
  for (const item of openItems(run, set, kind, "r.action = 'insert'").flatMap((page) => page)) {
    db.run('INSERT INTO alikeFiles VALUES (?, 1) ON CONFLICT DO UPDATE SET items = items + 1', likeness(item));
  }
  return (item) => db.number('SELECT items FROM alikeFiles WHERE likeness = ?', likeness(item));
}

/** Call before sending. */
export function watch(run: Run, item: Item, parent: string, wanted: number): number {
  const earlier = JSON.stringify(foundOn(run, item.kind, parent, item).map(({ id }) => id));
  const values = [item.kind.object, parent, item.name, item.checksum, item.size, earlier, wanted, Date.now()];
  return run.journal.db.number('INSERT INTO sentFiles VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING n', ...values);
}

export function unwatch({ journal }: Run, n: number | null): void {
  journal.db.run('DELETE FROM sentFiles WHERE n = ?', n);
}

/** Notes a new file for the next run and for undo, which tells a document's own link from a share by its `owner`. */
export function noteNew({ journal }: Run, kind: FileKind, id: string, owner: string, identity?: string | null): void {
  journal.remember(kind.whole, identity ?? `#${id}`, id, []);
  journal.undoLog.noteInsert(kind.whole, id, kind === VERSION ? { OwnerId: owner } : {});
}

/** Looks for what unanswered inserts have made. It takes over the files that are wanted, and deletes the doubles. */
export async function settleWatches(run: Run): Promise<void> {
  const { journal, org, progress } = run;
  const watches = journal.db.all<Watch>('SELECT * FROM sentFiles ORDER BY n');
  if (watches.length === 0) return;
  progress.detail(messages.getMessage('progress.settling'));
  const expired = Date.now() - LONGEST_CALL_MS;
  if (journal.db.get('SELECT 1 FROM sentFiles WHERE sentAt >= ?', expired)) await sleep(quietTime());
  await survey(run, [], () => new Set(watches.map(({ parent }) => quote(parent))));
  await fillChecksums(run, (object, size) => watches.some((sent) => sent.object === object && sent.size === size));
  const { userId } = await org.identity();
  const likeness = ({ object, parent, name, checksum }: Watch): string =>
    JSON.stringify([object, parent, name, checksum]);
  for (const alike of Map.groupBy(watches, likeness).values()) await settle(run, alike, userId);
  journal.db.run('DELETE FROM sentFiles WHERE sentAt < ?', expired);
}

async function settle(run: Run, alike: Watch[], owner: string): Promise<void> {
  const { journal, org, diagnostics } = run;
  const first = alike[0]!;
  const kind = kindNamed(first.object);
  const earlier = JSON.parse(first.earlier) as string[];
  const ours = foundOn(run, kind, first.parent, first).flatMap(({ id }) => (earlier.includes(id) ? [] : id));
  const unheard = ours.filter(
    (id) => !journal.db.get('SELECT 1 FROM map WHERE object = ? AND target = ?', kind.whole, id),
  );
  let lacking = first.wanted - (ours.length - unheard.length);
  for (const id of unheard.slice(0, alike.length)) {
    if (lacking-- > 0) {
      // Publishing a document to a row makes their link.
      const link = foundOn(run, LINK, first.parent).find(({ name }) => name === id);
      if (link) noteNew(run, LINK, link.id, owner);
      noteNew(run, kind, id, owner);
    } else {
      const [result] = await org.write.delete([id]);
      if (result?.error && result.error.code !== 'ENTITY_IS_DELETED')
        throw messages.createError('error.doublesRemain', [kind.whole, id]);
      diagnostics.info(messages.getMessage('warning.doublesRemoved', [1, kind.whole]));
    }
    unwatch(run, alike.pop()!.n);
  }
}

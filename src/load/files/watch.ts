import { setTimeout as sleep } from 'node:timers/promises';
import type { Run } from '../run.ts';
import { bundle } from '../../core/messages.ts';
import { LONGEST_CALL_MS, quietTime } from '../../org/patience.ts';
import { quote } from '../../org/soql.ts';
import { fieldOf } from '../../schema/describe.ts';
import type { ObjectSet } from '../../plan/plan.ts';
import { kindNamed, LINK, OVER_REST, VERSION, type FileKind } from '../../plan/files.ts';
import { firstParentOf, openItems, type Item } from './items.ts';
import { fillChecksums, foundOn, survey } from './survey.ts';
import { openFileTables } from './tables.ts';
import type { LateDuplicate } from '../target/recover/errors.ts';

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
  sentAt: number;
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
  journal.idMap.set(kind.whole, identity ?? `#${id}`, id, []);
  journal.undoLog.noteInsert(kind.whole, id, kind === VERSION ? { OwnerId: owner } : {});
}

/** What became of the uploads of one file to one record that got no response. */
type Outcome = {
  uploads: Watch[];
  /** The copies that a response named. */
  known: string[];
  /** The copies that the uploads may have created and that are still needed, and those beyond that number. */
  needed: string[];
  surplus: string[];
};

/** Adopts the files that uploads with no response have created, as far as they are still needed. */
export async function settleWatches(run: Run): Promise<void> {
  const { org, journal } = run;
  let outcomes = await findOutcomes(run);
  const mayYetArrive = ({ uploads, known, needed }: Outcome): boolean =>
    known.length + needed.length < uploads[0]!.wanted && deadlineOf(run, uploads) > org.http.orgTime();
  if (outcomes.some(mayYetArrive)) {
    await sleep(quietTime());
    outcomes = await findOutcomes(run);
  }
  const { userId } = await org.identity();
  journal.transaction(() => {
    for (const { uploads, needed } of outcomes) {
      const { object, parent } = uploads[0]!;
      for (const id of needed) {
        // Publishing a document to a record creates their link.
        const link = foundOn(run, LINK, parent).find(({ name }) => name === id);
        if (link) noteNew(run, LINK, link.id, userId);
        noteNew(run, kindNamed(object), id, userId);
        unwatch(run, uploads.pop()!.n);
      }
    }
  });
}

/** Changes nothing. `deadlines` says for each object until when, by the org's clock, an upload can still be saved. */
export async function findDuplicateFiles(
  run: Run,
): Promise<{ duplicates: LateDuplicate[]; deadlines: Map<string, number> }> {
  const duplicates: LateDuplicate[] = [];
  const deadlines = new Map<string, number>();
  for (const { uploads, known, needed, surplus } of await findOutcomes(run)) {
    const { object, name } = uploads[0]!;
    const kind = kindNamed(object);
    // The org refuses a second link between the same two records.
    if (kind === LINK) continue;
    const duplicateOf = known[0] ?? needed[0];
    for (const id of surplus) duplicates.push({ object: kind.whole, id, duplicateOf, name: name ?? id });
    deadlines.set(kind.whole, deadlineOf(run, uploads));
  }
  return { duplicates, deadlines };
}

/** Forgets the uploads whose deadline is before this time of the org. */
export function forgetUploads(run: Run, before: number): void {
  for (const upload of pendingUploads(run)) if (deadlineOf(run, [upload]) < before) unwatch(run, upload.n);
}

function pendingUploads(run: Run): Watch[] {
  openFileTables(run);
  return run.journal.db.all<Watch>('SELECT * FROM sentFiles ORDER BY n');
}

const deadlineOf = ({ org }: Run, uploads: Watch[]): number =>
  uploads.at(-1)!.sentAt + LONGEST_CALL_MS + org.http.orgTime() - Date.now();

async function findOutcomes(run: Run): Promise<Outcome[]> {
  const { journal, progress } = run;
  const watches = pendingUploads(run);
  if (watches.length === 0) return [];
  progress.detail(messages.getMessage('progress.reconciling'));
  await survey(run, [], () => new Set(watches.map(({ parent }) => quote(parent))));
  await fillChecksums(run, (object, size) => watches.some((sent) => sent.object === object && sent.size === size));
  const sameFile = ({ object, parent, name, checksum }: Watch): string =>
    JSON.stringify([object, parent, name, checksum]);
  const outcomes = Map.groupBy(watches, sameFile)
    .values()
    .map(async (uploads): Promise<Outcome> => {
      const first = uploads[0]!;
      const kind = kindNamed(first.object);
      const earlier = JSON.parse(first.earlier) as string[];
      const copies = foundOn(run, kind, first.parent, first).flatMap(({ id }) => (earlier.includes(id) ? [] : id));
      const known = copies.filter((id) => journal.accountsFor(id));
      const unaccounted = copies.filter(
        (id) => !known.includes(id) && journal.pendingWrites.verdictOn(id) !== 'notOurs',
      );
      const ours = (await createdByUploads(run, uploads, unaccounted)).slice(0, uploads.length);
      const lacking = Math.max(0, first.wanted - known.length);
      return { uploads, known, needed: ours.slice(0, lacking), surplus: ours.slice(lacking) };
    });
  return Promise.all(outcomes);
}

/** Those of the files that the running user created while the uploads could be saved. */
async function createdByUploads(run: Run, uploads: Watch[], ids: string[]): Promise<string[]> {
  const { org } = run;
  const describe = await org.catalog.describe(kindNamed(uploads[0]!.object).whole);
  const auditFields = ['CreatedById', 'CreatedDate'];
  if (!describe || !auditFields.every((name) => fieldOf(describe, name))) return ids;
  const { userId } = await org.identity();
  const deadline = deadlineOf(run, uploads);
  const isWindowOpen = org.http.orgTime() <= deadline;
  const ours = new Set<unknown>();
  const query = { object: describe.name, fields: ['Id', ...auditFields], api: OVER_REST };
  await org.read.eachIn(query, 'Id', ids.map(quote), (files) => {
    for (const { Id, CreatedById, CreatedDate } of files) {
      if (CreatedById === userId && (isWindowOpen || Date.parse(CreatedDate!) <= deadline)) ours.add(Id);
    }
  });
  return ids.filter((id) => ours.has(id));
}

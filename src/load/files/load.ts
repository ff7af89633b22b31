import type { Run } from '../run.ts';
import { bundle } from '../../core/messages.ts';
import { assertAllowance } from '../../org/allowance.ts';
import { quote } from '../../org/soql.ts';
import type { ObjectSet } from '../../plan/plan.ts';
import { ATTACHMENT, copiesFiles, FILE_KINDS, NOTE, VERSION } from '../../plan/files.ts';
import { itemsOf, openItems } from './items.ts';
import { matchItems } from './match.ts';
import { FileSender } from './send.ts';
import { stageItems } from './stage.ts';
import { fillChecksums, literalsOf, survey } from './survey.ts';
import { openFileTables } from './tables.ts';
import { settleWatches } from './watch.ts';

const messages = bundle('files');
const loadMessages = bundle('load.recover');

const MB = 1024 * 1024;
const NOTE_BYTES = 2048;
const MAX_UNANSWERED_ROUNDS = 5;

export async function surveyAndMatch(run: Run, set: ObjectSet, foreseeing: boolean): Promise<void> {
  const { stage, journal } = run;
  const parents = `SELECT p.n, p.target AS id FROM rows p WHERE p.target NOT LIKE '(%'
    AND p.n IN (SELECT parent FROM fileParents WHERE n IN ${itemsOf(set)})`;
  const mapped = (identity: string | null): string[] => {
    const known = identity ? journal.idMap.get(VERSION.whole, identity) : undefined;
    return known ? [quote(known.target)] : [];
  };
  const documents = stage.db
    .pages<{ n: number; identity: string | null }>(
      `SELECT n, identity FROM rows WHERE n IN ${itemsOf(set, `object = '${VERSION.object}'`)}`,
    )
    .flatMap((page) => page.flatMap(({ identity }) => mapped(identity)));
  await survey(run, set.entries, () => literalsOf(run, parents), documents);
  await fillChecksums(
    run,
    (object, size) => stage.db.get('SELECT 1 FROM fileItems WHERE object = ? AND size = ?', object, size) !== undefined,
  );
  await matchItems(run, set, { foreseeing });
}

/** Checks a set's files once its rows are matched, changing nothing. Returns the data storage that new notes take. */
export async function checkFiles(run: Run, set: ObjectSet): Promise<number> {
  if (!copiesFiles(set)) return 0;
  const { stage, org, diagnostics } = run;
  openFileTables(run);
  await stageItems(run, set);
  await surveyAndMatch(run, set, true);
  // This counts the sets so far, each as if the earlier ones had run.
  const uploads = `FROM fileItems f JOIN rows r ON r.n = f.n WHERE f.path IS NOT NULL AND r.action IN ('insert', 'update')`;
  await assertAllowance(org, stage.db.number(`SELECT count(*) ${uploads}`));
  const free = (await org.limits()).FileStorageMB?.Remaining ?? Infinity;
  const needed = stage.db.number(`SELECT total(f.size) ${uploads}`);
  if (needed > Math.max(0, free) * MB && needed - (await bytesFreed(run)) > free * MB) {
    diagnostics.error(messages.createError('error.tooLittleFileStorage', [(needed / MB).toFixed(2), free]));
  }
  return (
    NOTE_BYTES *
    stage.db.number(
      `SELECT count(*) FROM rows WHERE action = 'insert' AND n IN ${itemsOf(set, `object = '${NOTE.object}'`)}`,
    )
  );
}

async function bytesFreed(run: Run): Promise<number> {
  let freed = 0;
  for (const { whole: object, bytes } of [VERSION, ATTACHMENT]) {
    const ids = literalsOf(run, `SELECT n, id FROM doomed WHERE object = '${object}'`);
    await run.org.read.eachIn({ object, fields: ['Id', bytes.size] }, 'Id', ids, (rows) => {
      for (const row of rows) freed += Number(row[bytes.size]);
    });
  }
  return freed;
}

/**
 * Loads a set's files once its rows are in the target, and says whether it sent any. It goes in rounds, each of which
 * sends what the target is seen to lack, so neither a lost answer nor a second run can double a file.
 */
export async function loadFiles(run: Run, set: ObjectSet): Promise<boolean> {
  if (!copiesFiles(set)) return false;
  const { org, stage, journal } = run;
  const { userId } = await org.identity();
  let [changed, unansweredRounds] = [false, 0];
  for (let sent = 1; sent > 0; changed ||= sent > 0) {
    await settleWatches(run);
    await surveyAndMatch(run, set, false);
    sent = 0;
    let unanswered: string | undefined;
    for (const kind of FILE_KINDS) {
      for (const items of openItems(run, set, kind, 'r.target IS NOT NULL AND r.identity IS NOT NULL')) {
        journal.transaction(() =>
          items.forEach(({ identity, target }) => journal.idMap.set(kind.whole, identity!, target!, [])),
        );
      }
      const describe = await org.catalog.describe(kind.object);
      const sender = describe && new FileSender(run, kind, describe, userId);
      await sender?.sendAll(set);
      sent += sender?.counts.sent ?? 0;
      if (sender?.counts.unanswered) unanswered = kind.object;
    }
    if (unanswered && ++unansweredRounds === MAX_UNANSWERED_ROUNDS)
      throw loadMessages.createError('error.keepsGoingUnanswered', [unanswered]);
  }
  // A link is never sent for a document that the org does not show.
  const unsent = `UPDATE rows SET outcome = 'skipped', error = ? WHERE action = 'insert' AND n IN ${itemsOf(set)}`;
  stage.db.run(unsent, messages.getMessage('vanished'));
  stage.db.run(`UPDATE fileItems SET done = 1 WHERE setNumber = ?`, set.number);
  return changed;
}

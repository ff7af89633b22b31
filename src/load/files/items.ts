import type { Run } from '../run.ts';
import type { Action, Outcome } from '../store/stage.ts';
import type { Row } from '../../core/row.ts';
import type { Entry, ObjectSet } from '../../plan/plan.ts';
import { kindNamed, operationOnFiles, type FileKind } from '../../plan/files.ts';

/** A document, link, attachment or note of the CSV files. */
export type Item = {
  n: number;
  line: number;
  action: Action;
  kind: FileKind;
  entry: Entry;
  data: Row;
  /** Its real id in the source org, if it has one. */
  identity: string | null;
  /** With `checksum`, what makes it the same as one in the target. A link's is its document's id there. */
  name: string | null;
  checksum: string;
  size: number;
  path: string | null;
  /** For a document, that of the ContentDocument. */
  target: string | null;
  /** A link's document, as it fares. */
  document?: { target: string | null; outcome: Outcome; error: string | null };
};

/** A row that an item belongs to. */
export type ItemParent = { target: string | null; action: Action; error: string | null };

export const mayInsert = ({ entry }: Item): boolean => operationOnFiles(entry) !== 'Update';
export const mayUpdate = ({ entry }: Item): boolean => operationOnFiles(entry) !== 'Insert';

/** SQL for the stage's numbers of a set's items. */
export const itemsOf = ({ number }: ObjectSet, condition = 'true'): string =>
  `(SELECT n FROM fileItems WHERE setNumber = ${number} AND ${condition})`;

/** The items of one kind that are still open and meet a condition on their row `r`, a page at a time. */
export function* openItems(
  { stage }: Run,
  set: ObjectSet,
  { object }: FileKind,
  condition = 'true',
): Generator<Item[]> {
  type Stored = Omit<Item, 'entry' | 'data' | 'document'> & {
    object: string;
    entry: number;
    data: string;
    document: number | null;
  };
  const sql = `SELECT f.*, r.line, r.action, r.identity, r.target, c.data FROM fileItems f JOIN rows r ON r.n = f.n JOIN content c ON c.n = f.n
    WHERE f.setNumber = ? AND +f.object = ? AND NOT f.done AND ${condition}`;
  for (const page of stage.db.pages<Stored>(sql, set.number, object)) {
    yield page.map((stored) => {
      const [kind, data] = [kindNamed(stored.object), JSON.parse(stored.data) as Row];
      const document = stage.db.get<Item['document']>(
        'SELECT target, outcome, error FROM rows WHERE n = ?',
        stored.document,
      );
      const name = document ? document.target : (data[kind.name] ?? null);
      return { ...stored, kind, entry: set.entries[stored.entry]!, data, document, name };
    });
  }
}

export const parentsOf = ({ stage }: Run, { n }: Item): ItemParent[] =>
  stage.db.all(
    'SELECT target, action, error FROM fileParents f JOIN rows p ON p.n = f.parent WHERE f.n = ? AND NOT p.filtered',
    n,
  );

/** The target row that an item is sent to. A document reaches its others through links. */
export const firstParentOf = (run: Run, item: Item): string =>
  parentsOf(run, item).find(({ target }) => target)?.target ?? '';

/** `done` items are never matched or sent again in this run. */
export function record(
  { stage }: Run,
  { n }: Pick<Item, 'n'>,
  fate: { action: Action; outcome: Outcome; target?: string | null; error?: string | null; done?: boolean },
): void {
  const { action, outcome, target = null, error = null, done } = fate;
  stage.db.run(
    'UPDATE rows SET action = ?, outcome = ?, target = ?, error = ? WHERE n = ?',
    action,
    outcome,
    target,
    error,
    n,
  );
  if (done) stage.db.run('UPDATE fileItems SET done = 1 WHERE n = ?', n);
}

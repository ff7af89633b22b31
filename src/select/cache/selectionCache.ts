import { Database } from '../../core/database.ts';
import type { TraversalPlan } from '../plan/traversalPlan.ts';
import { QueryCache } from './queryCache.ts';
import { RecordStore } from './recordStore.ts';
import { Rejections } from './rejections.ts';
import { Selection } from './selection.ts';
import { SetTables } from './setTables.ts';

/** The stores of one set. All but `selection` outlast an interrupted export, so that its rerun reads nothing twice. */
export type SetCache = {
  queries: QueryCache;
  records: RecordStore;
  rejections: Rejections;
  selection: Selection;
  transaction: <T>(work: () => T) => T;
};

/** The database that selection works in. All sets of a plan share it. */
export class SelectionCache {
  readonly #db: Database;

  /** Without a database, the cache is scratch space that vanishes with the process. */
  constructor(db = new Database()) {
    this.#db = db;
    // The temporary tables need no rollback, since any failure ends the selection.
    db.exec('PRAGMA temp.cache_size = -16000; PRAGMA temp.journal_mode = OFF');
  }

  forSet(plan: TraversalPlan): SetCache {
    const db = this.#db;
    const tables = new SetTables(plan);
    return db.transaction(() => {
      const rejections = new Rejections(db, tables);
      return {
        queries: new QueryCache(db, tables),
        records: new RecordStore(db, tables, plan.bound.objects, rejections),
        rejections,
        selection: new Selection(db, tables),
        transaction: (work) => db.transaction(work),
      };
    });
  }

  close(): void {
    this.#db.close();
  }
}

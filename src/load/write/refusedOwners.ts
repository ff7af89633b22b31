import { bundle } from '../../core/messages.ts';
import type { WriteResult } from '../../org/writer.ts';
import type { Table } from '../model/table.ts';
import type { CheckContext } from '../target/context.ts';
import { wasRolledBack } from '../target/rowErrors.ts';
import type { RowWrite } from './rowWrite.ts';

const messages = bundle('load.write');

/** The owner may not read the object, or has a licence that cannot own its records. The check cannot see either. */
const OWNER_REFUSED = new Set(['TRANSFER_REQUIRES_READ', 'OP_WITH_INVALID_USER_TYPE_EXCEPTION']);

type Refusals = { inserts: number; updates: number; firstOwner: string };

/** Deals with rows whose owner the org refuses. A new record goes to the fallback owner, and an existing one keeps its own. */
export class RefusedOwners {
  readonly #context: CheckContext;
  readonly #byTable = new Map<Table, Refusals>();

  constructor(context: CheckContext) {
    this.#context = context;
  }

  /** Takes the refused owners off their rows. Returns those rows' writes, and the others that `allOrNone` rolled back. */
  writesToResend(table: Table, results: Array<[RowWrite, WriteResult]>): Set<RowWrite> {
    const { stage, journal } = this.#context;
    const refused: RowWrite[] = [];
    const rolledBack: RowWrite[] = [];
    for (const [write, { error }] of results) {
      const owner = write.record.OwnerId;
      if (error && wasRolledBack(error)) rolledBack.push(write);
      if (!error || !OWNER_REFUSED.has(error.code) || !owner) continue;
      // If the fallback owner itself was refused, there is no other to try.
      if (!stage.outcomes.markOwnerRefused(write.n, owner)) continue;
      journal.refusedOwners.add(table.describe.name, owner);
      const refusals = this.#byTable.get(table) ?? { inserts: 0, updates: 0, firstOwner: owner };
      refusals[write.id ? 'updates' : 'inserts']++;
      this.#byTable.set(table, refusals);
      refused.push(write);
    }
    return new Set(refused.length > 0 ? [...refused, ...rolledBack] : []);
  }

  /** Counts and warns of the refusals since the last report. */
  report(): void {
    const { diagnostics, plan, org } = this.#context;
    for (const [table, { inserts, updates, firstOwner }] of this.#byTable) {
      const object = table.describe.name;
      if (inserts > 0) {
        table.ownersReplaced = (table.ownersReplaced ?? 0) + inserts;
        const fallback = plan.fallbackOwner ?? org.username;
        diagnostics.warn(messages.getMessage('warning.ownerRefusedOnInsert', [object, inserts, firstOwner, fallback]));
      }
      if (updates > 0)
        diagnostics.warn(messages.getMessage('warning.ownerRefusedOnUpdate', [object, updates, firstOwner]));
    }
    this.#byTable.clear();
  }
}

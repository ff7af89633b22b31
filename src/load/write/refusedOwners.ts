import { bundle } from '../../core/messages.ts';
import type { WriteResult } from '../../org/writer.ts';
import type { Table } from '../model/table.ts';
import type { Run } from '../run.ts';
import { wasRolledBack } from '../target/deliver.ts';
import type { Item } from './send.ts';

const messages = bundle('load.write');

/** The owner may not read the object, or has a licence that cannot own its records. The check cannot see either. */
const OWNER_REFUSED = new Set(['TRANSFER_REQUIRES_READ', 'OP_WITH_INVALID_USER_TYPE_EXCEPTION']);

type Refusals = { inserts: number; updates: number; firstOwner: string };

/** Deals with rows whose owner the org refuses. A new record goes to the fallback owner, and an existing one keeps its own. */
export class RefusedOwners {
  readonly #run: Run;
  readonly #byTable = new Map<Table, Refusals>();

  constructor(run: Run) {
    this.#run = run;
  }

  /** Takes the refused owners off their rows, and returns the numbers of the rows to send again. */
  rowsToResend(table: Table, results: Array<[Item, WriteResult]>): number[] {
    const resend: number[] = [];
    const rolledBack: number[] = [];
    for (const [{ n, id, record }, { error }] of results) {
      if (error && wasRolledBack(error)) rolledBack.push(n);
      if (!error || !OWNER_REFUSED.has(error.code) || !record.OwnerId) continue;
      // If the fallback owner itself was refused, there is no other to try.
      if (!this.#run.stage.outcomes.markOwnerRefused(n, record.OwnerId)) continue;
      const refusals = this.#byTable.get(table) ?? { inserts: 0, updates: 0, firstOwner: record.OwnerId };
      refusals[id ? 'updates' : 'inserts']++;
      this.#byTable.set(table, refusals);
      resend.push(n);
    }
    return resend.length > 0 ? [...resend, ...rolledBack] : [];
  }

  /** Counts and warns of the refusals since the last report. */
  report(): void {
    const { diagnostics, plan, org } = this.#run;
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

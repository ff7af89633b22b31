import { sameName, type ObjectDescribe } from '../../schema/describe.ts';
import type { Context } from '../../org/context.ts';
import type { Row } from '../../core/row.ts';
import type { ObjectSet } from '../../plan/plan.ts';
import type { State } from '../../core/state.ts';
import { hasMasks, planMasks } from './plan.ts';
import { redeemIn, treated, treatmentsOf } from './row.ts';
import { originOf } from './rules.ts';
import { secretNeeded } from './value.ts';

/** How one object's rows are masked on their way out of the org. */
export type RowMasker = {
  /** Columns to read as well. `mask` uses them and then empties them. */
  extras: string[];
  origins: string[];
  /** Runs before a row reaches any disk. */
  mask(this: void, row: Row): Row;
  /** Runs as the row is written, and fills in the values that depend on other rows. */
  redeem(this: void, row: Row): void;
};

/** `others` are fields that some rows have besides the `columns`. */
export type SetMasker = { bind(object: ObjectDescribe, columns: string[], others?: string[]): Promise<RowMasker> };

export type ExportMasker = {
  /** Changes with the secret, and does not give it away. */
  fingerprint?: string;
  /** Whether any mask depends on the order in which rows are redeemed. */
  counts: boolean;
  redeem(this: void, cell: string): string;
  of(set: ObjectSet): SetMasker;
};

const NOTHING_DONE = new Set<string>();
const UNMASKED: RowMasker = { extras: [], origins: [], mask: (row) => row, redeem: () => {} };

/** Checks the plan's masks against the source org. Call `diagnostics.refuseIfAny` before using the result. */
export async function exportMasker(context: Context, state: State): Promise<ExportMasker> {
  if (!hasMasks(context))
    return { counts: false, redeem: (cell) => cell, of: () => ({ bind: () => Promise.resolve(UNMASKED) }) };
  const masks = await planMasks(context, state, (entry) => ({
    entry,
    onUnknown: (_name, error) => context.diagnostics.error(error),
  }));
  for (const mask of masks.ofKeys) {
    if (mask.pattern.type === 'generator' && !masks.secret.isGiven) context.diagnostics.error(secretNeeded(mask));
  }
  const bind = async (
    set: ObjectSet,
    object: ObjectDescribe,
    columns: string[],
    others: string[] = [],
  ): Promise<RowMasker> => {
    const treatments = await masks.describes.complete(() => treatmentsOf(masks, set, object, [...columns, ...others]));
    const extras = [...new Set(treatments.flatMap(([, { needs }]) => needs))].filter((need) => !columns.includes(need));
    const own = set.entries.filter((entry) => sameName(entry.object, object.name));
    const usesSecret = treatments.some(([, one]) => one.masks.some(({ pattern }) => pattern.type === 'generator'));
    return {
      extras,
      origins: [
        ...own.flatMap((entry) => entry.masks.map((mask) => originOf(entry, mask))),
        ...treatments.flatMap(([, treatment]) => treatment.masks.map(({ origin }) => origin)),
        ...(usesSecret ? [masks.secret.fingerprint] : []),
      ],
      mask(row) {
        const masked = treated(row, treatments, NOTHING_DONE);
        for (const extra of extras) if (extra !== 'Id') masked[extra] = null;
        return masked;
      },
      redeem: (row) => redeemIn(row, masks),
    };
  };
  return {
    fingerprint: masks.secret.digest('\0fingerprint').toString('hex'),
    counts: !masks.ledger.isEmpty,
    redeem: (cell) => masks.ledger.redeem(cell),
    of: (set) => ({ bind: (...subject) => bind(set, ...subject) }),
  };
}

import { bundle } from '../core/messages.ts';
import { fullId } from '../core/ids.ts';
import type { Origin } from './itinerary.ts';
import type { ChainLink } from './result.ts';
import type { RowStore } from './store.ts';

const messages = bundle('select');

/** Why a record is in the subset, or is not. */
export type Explanation = {
  id: string;
  /** The first set that holds the record. Unset if none does. */
  set?: number;
  /** From a starting row to the record. Empty if no set holds it. */
  chain: ChainLink[];
  /** Why no set holds it. */
  reason?: string;
};

/** The 18-character form of an id that a user gave. */
export function recordId(text: string): string {
  const id = fullId(text.trim());
  if (!id) throw messages.createError('error.badId', [text], [], 2);
  return id;
}

export function explain(id: string, stores: RowStore[]): Explanation {
  for (const store of stores) {
    const chain = chainTo(id, store);
    if (chain.length > 0) return { id, set: store.bound.set.number, chain };
  }
  const table = stores
    .flatMap(({ bound }) => bound.tables)
    .find(({ describe }) => describe.keyPrefix === id.slice(0, 3));
  const bar = stores.map(({ ledger }) => ledger.barOf(id)).find(Boolean);
  const reason = table
    ? messages.getMessage(`why.${bar ?? 'unreached'}`, [table.name])
    : messages.getMessage('why.unlisted');
  return { id, chain: [], reason };
}

const placeOf = (origin: Origin | undefined): string | undefined =>
  origin && ('entry' in origin ? origin.entry.place : origin.criteria.map(({ place }) => place).join(' AND '));

function chainTo(id: string, store: RowStore): ChainLink[] {
  const { marks, bound, itinerary } = store;
  const streamed = [...store.streamed].find((table) =>
    store.db.get(`SELECT 1 FROM ${store.held(table)} AND id = ?`, id),
  );
  if (streamed) return [{ object: streamed.name, id, origin: streamed.entries[0].place }];
  const chain: ChainLink[] = [];
  for (let mark = marks.first(id); mark; mark = mark.source === null ? undefined : marks.at(mark.source)) {
    const step = itinerary?.steps[mark.step ?? -1];
    const way = step
      ? { relationship: step.name, direction: step.direction }
      : { origin: placeOf(itinerary?.origins[mark.origin]) };
    chain.push({ object: bound.tables[mark.tbl]?.name ?? '', id: mark.id, ...way });
  }
  return chain.reverse();
}

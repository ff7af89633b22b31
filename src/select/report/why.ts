import { fullId } from '../../core/ids.ts';
import { bundle } from '../../core/messages.ts';
import type { StartingPoint } from '../plan/traversalPlan.ts';
import type { SetReader } from '../run/setReader.ts';
import type { ChainLink } from './result.ts';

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

/** Answers `estimate --why`. */
export function explain(id: string, readers: SetReader[]): Explanation {
  for (const reader of readers) {
    const chain = chainTo(id, reader);
    if (chain.length > 0) return { id, set: reader.bound.set.number, chain };
  }
  const object = readers
    .flatMap(({ bound }) => bound.objects)
    .find(({ describe }) => describe.keyPrefix === id.slice(0, 3));
  if (!object) return { id, chain: [], reason: messages.getMessage('why.unlisted') };
  const rejection = readers.map(({ cache }) => cache.rejections.reasonFor(id)).find(Boolean);
  return { id, chain: [], reason: messages.getMessage(`why.${rejection ?? 'unreached'}`, [object.name]) };
}

function chainTo(id: string, { plan, cache }: SetReader): ChainLink[] {
  const { selection, records } = cache;
  const { objects } = plan.bound;
  const whole = objects.find((object) => selection.isWhole(object) && records.has(object, id));
  if (whole) return [{ object: whole.name, id, origin: whole.entries[0].place }];
  return selection.chainTo(id).map((arrival) => {
    const record = { object: objects[arrival.object]!.name, id: arrival.id };
    if (arrival.step === null) return { ...record, origin: placeOf(plan.startingPoints[arrival.startingPoint!]!) };
    const { name, direction } = plan.steps[arrival.step]!;
    return { ...record, relationship: name, direction };
  });
}

const placeOf = (point: StartingPoint): string =>
  point.kind === 'entry' ? point.entry.place : point.criteria.map(({ place }) => place).join(' AND ');

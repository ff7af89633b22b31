// Chooses a few candidates that between them have every value. This reads nothing from the source.
import { cached } from '../../core/cached.ts';
import type { FieldDescribe } from '../../schema/describe.ts';

/** One value of one field. There is one such object for each, so they are compared by identity. */
export type FieldValue = { isBlank: boolean };

/** A child that a cap must keep, because a value is in it or below it. */
export type CappedChild = { lookup: FieldDescribe; cap: number; parent: string; child: string };

/** A starting record, with its values and the capped children that each of them needs. */
export type Candidate = { id: string; values: Map<FieldValue, CappedChild[]> };

/** A chosen record, with the values that it was chosen for. */
export type ChosenRecord = { id: string; values: FieldValue[]; children: CappedChild[] };

/** The first attempt nearly always finds all values. If not, the search goes on for this many steps. */
const MAX_EXTRA_STEPS = 500;

/** At most `limit` records, and fewer if those have all values. A record of `huge` is taken only if a value needs it. */
export function chooseCovering(candidates: Candidate[], limit: number, huge: Set<string>): ChosenRecord[] {
  const holders = new Map<FieldValue, Candidate[]>();
  for (const candidate of candidates) {
    for (const value of candidate.values.keys()) cached(holders, value, () => []).push(candidate);
  }
  const rarestFirst = [...holders].sort(([, a], [, b]) => a.length - b.length).map(([value]) => value);
  const required = rarestFirst.filter(({ isBlank }) => !isBlank);

  let best = search(holders, required, limit, huge);
  if (best.missing.length > 0 && huge.size > 0) {
    const withHuge = search(holders, required, limit, new Set());
    if (withHuge.missing.length < best.missing.length) best = withHuge;
  }
  const { chosen, missing } = best;
  const chosenHolder = (value: FieldValue): Candidate | undefined =>
    holders.get(value)!.find((holder) => chosen.some(({ id }) => id === holder.id));

  // If no other record can bring a value, a parent gets more children than its cap.
  for (const value of missing) {
    const holder = chosenHolder(value);
    chosen.find(({ id }) => id === holder?.id)?.children.push(...holder!.values.get(value)!);
  }
  // A record with no value in a field is worth testing with too, where there is room for it.
  for (const blank of rarestFirst.filter(({ isBlank }) => isBlank)) {
    const holder = holders.get(blank)!.find(({ id }) => !huge.has(id));
    if (holder && chosen.length < limit && !chosenHolder(blank)) chosen.push(take(holder, [blank]));
  }
  return chosen;
}

type Attempt = { chosen: ChosenRecord[]; missing: FieldValue[] };

/** Takes, for the rarest missing value, the record that brings the most, and so on. It tries others if that falls short. */
function search(
  holders: Map<FieldValue, Candidate[]>,
  values: FieldValue[],
  limit: number,
  huge: Set<string>,
): Attempt {
  let best: Attempt = { chosen: [], missing: values };
  let stepsLeft = Math.min(limit, values.length) + MAX_EXTRA_STEPS;

  function optionsFor({ chosen, missing }: Attempt): ChosenRecord[] {
    const taken = new Set(chosen.map(({ id }) => id));
    for (const value of missing) {
      const options = holders
        .get(value)!
        .filter(({ id }) => !taken.has(id))
        .map((holder) => take(holder, missing))
        .filter((option) => option.values.length > 0)
        .sort((a, b) => Number(huge.has(a.id)) - Number(huge.has(b.id)) || b.values.length - a.values.length);
      // Of the records that bring the same values, only the first is worth trying.
      const byValues = Map.groupBy(options, (option) => option.values.map((one) => missing.indexOf(one)).join());
      if (options.length > 0) return [...byValues.values()].map(([first]) => first!);
    }
    return [];
  }

  function extend(attempt: Attempt): void {
    if (attempt.missing.length < best.missing.length) best = attempt;
    if (attempt.chosen.length === limit) return;
    for (const option of optionsFor(attempt)) {
      if (best.missing.length === 0 || stepsLeft === 0) return;
      stepsLeft--;
      const missing = attempt.missing.filter((value) => !option.values.includes(value));
      extend({ chosen: [...attempt.chosen, option], missing });
    }
  }

  extend(best);
  return best;
}

/** The candidate with as many of the wanted values as its caps have room for. */
function take(candidate: Candidate, wanted: FieldValue[]): ChosenRecord {
  const record: ChosenRecord = { id: candidate.id, values: [], children: [] };
  const hasRoomFor = ({ lookup, cap, parent, child }: CappedChild): boolean => {
    const siblings = record.children.filter((other) => other.lookup === lookup && other.parent === parent);
    return new Set([child, ...siblings.map((sibling) => sibling.child)]).size <= cap;
  };
  for (const value of wanted) {
    const children = candidate.values.get(value);
    if (!children?.every(hasRoomFor)) continue;
    record.values.push(value);
    record.children.push(...children);
  }
  return record;
}

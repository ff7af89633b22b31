/** A gap is a value that a source folder does not hold for one record. It must not pass for an empty field. */
import type { SfError } from '@salesforce/core/sfError';
import { bundle } from '../../core/messages.ts';

const messages = bundle('sourceFolder');

/** `kind` names the messages `gap.<kind>`, which takes the `tokens`, and `remedy.<kind>`. */
export type Gap = {
  /**
   * - `noCell`: some file of the object has the column, but none that holds this record.
   * - `onlyKeys`: the same, for a record that an earlier export has listed only because others point at it.
   */
  kind: 'noCell' | 'onlyKeys';
  tokens: string[];
  /** What asked for the value, and where the plan has that. */
  askedBy?: Clause;
};

export type Clause = { place: string; text: string };

/** Hears of a gap, and gives the value to use in its place. */
export type OnGap = (gap: Gap) => string | null;

/** Whether a record meets a condition. With a `gap` that is not certain, and `passes` takes the missing value for empty. */
export type Verdict = { passes: boolean; gap?: Gap };

export const PASSES: Verdict = { passes: true };
export const FAILS: Verdict = { passes: false };

/** AND, or OR. A gap in one part does not matter if another part decides the whole. */
export function joined<R>(kind: 'and' | 'or', parts: Array<(record: R) => Verdict>): (record: R) => Verdict {
  const [decisive, otherwise] = kind === 'and' ? [FAILS, PASSES] : [PASSES, FAILS];
  return (record) => {
    let whole = otherwise;
    for (const part of parts) {
      const verdict = part(record);
      const isDecisive = verdict.passes === decisive.passes;
      if (verdict.gap) whole = { passes: isDecisive ? verdict.passes : whole.passes, gap: whole.gap ?? verdict.gap };
      else if (isDecisive) return decisive;
    }
    return whole;
  };
}

/** Another record that depends on the value may well be wanted, even if the record with only keys is not. */
export const seenFromRelative = (gap: Gap): Gap => (gap.kind === 'onlyKeys' ? { ...gap, kind: 'noCell' } : gap);

export const reasonFor = ({ kind, tokens }: Gap): string => messages.getMessage(`gap.${kind}`, tokens);

export function gapError(id: string, gap: Gap, { place, text }: Clause): SfError {
  const reason = messages.getMessage('reason.gap', [id, reasonFor(gap)]);
  const error = messages.createError('error.notInSourceFolder', [place, text, reason]);
  error.actions = [messages.getMessage(`remedy.${seenFromRelative(gap).kind}`)];
  return error;
}

/** For a value that cannot be done without. */
export const refusing =
  (id: string, clause: Clause): OnGap =>
  (gap) => {
    throw gapError(id, gap, clause);
  };

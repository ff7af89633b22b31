/** A gap is a value that a source folder does not hold for one record. It must not pass for an empty field. */
import type { SfError } from '@salesforce/core/sfError';
import { bundle } from '../../core/messages.ts';

const messages = bundle('sourceFolder');

/** `kind` names the messages `gap.<kind>`, which takes the `tokens`, and `remedy.<kind>`. */
export type Gap = {
  /**
   * - `noCell`: some file of the object has the column, but none that holds this record.
   * - `onlyKeys`: the same, for a record that an earlier export has listed only because others point at it.
   * - `noParent`: the parent is not in its file. A zip may be missing, but a whole Data Export has such lookups too.
   * - `unknownParent`: a lookup such as `WhatId` has an id of an object that has no file, and so no known prefix.
   */
  kind: 'noCell' | 'onlyKeys' | 'noParent' | 'unknownParent';
  tokens: string[];
  /** Set if the value is known to be one of these. */
  possibleValues?: string[];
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
      // A missing parent may be let pass, so any other gap comes first.
      const gap = whole.gap && whole.gap.kind !== 'noParent' ? whole.gap : verdict.gap;
      if (verdict.gap) whole = { passes: isDecisive ? verdict.passes : whole.passes, gap };
      else if (isDecisive) return decisive;
    }
    return whole;
  };
}

/** Another record that depends on the value may well be wanted, even if the record with only keys is not. */
export const seenFromRelative = (gap: Gap): Gap => (gap.kind === 'onlyKeys' ? { ...gap, kind: 'noCell' } : gap);

export const noParent = (id: string, object: string): Gap => ({ kind: 'noParent', tokens: [id, object] });

export const reasonFor = ({ kind, tokens }: Gap): string => messages.getMessage(`gap.${kind}`, tokens);

export function gapError(id: string, gap: Gap, { place, text }: Clause): SfError {
  const reason = messages.getMessage('reason.gap', [id, reasonFor(gap)]);
  const error = messages.createError('error.notInSourceFolder', [place, text, reason]);
  error.actions = [messages.getMessage(`remedy.${seenFromRelative(gap).kind}`)];
  return error;
}

/** For a value that cannot be done without. The fields of a missing parent are empty, as an org gives those of a hidden one. */
export const refusing =
  (id: string, clause: Clause): OnGap =>
  (gap) => {
    if (gap.kind === 'noParent') return null;
    throw gapError(id, gap, clause);
  };

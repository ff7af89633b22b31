// The org's error often names the record, or repeats one of its values. Rows that failed for one reason then have as
// many texts as there are rows. A cause is the error with those parts left out.
import { fullId } from '../../core/ids.ts';

const OMITTED = '…';

/** Salesforce's own texts that name records or hold a part of a value. The first group is kept. */
const VARYING_PARTS = [
  /(data value too large: ).*(?= \(max length)/s,
  /(Your attempt to delete ).*?(?= could not be completed)/s,
  /(could not be completed because [^:]*: )[^[]*[^[\s]/,
  /(Error ?ID:? )\d+-\d+(?: \(-?\d+\))?/i,
];

/** Three characters for the object, two for the instance and a zero. No word of that length has a zero there. */
const ID = /\b[a-zA-Z0-9]{5}0[a-zA-Z0-9]{9}(?:[A-Z0-5]{3})?\b|\b\d[a-zA-Z0-9]{14}(?:[A-Z0-5]{3})?\b/g;
const WORD_CHARACTER = /[\p{L}\p{N}_]/u;
const INTRODUCES_VALUE = /(?:["'“‘]|: |=)$/;

export type RowValues = {
  /** The row's name and the values of the fields at fault. These are left out wherever they stand. */
  likely: string[];
  /** These are left out only after a quote or a colon. "Phone is required" is no mention of a case's origin, Phone. */
  others: string[];
};

export function causeOf(error: string, { likely, others }: RowValues = { likely: [], others: [] }): string {
  const code = /^[A-Z_]+: /.exec(error)?.[0] ?? '';
  let message = error.slice(code.length);
  for (const part of VARYING_PARTS) message = message.replace(part, `$1${OMITTED}`);
  message = message.replace(ID, (id) => (fullId(id) ? OMITTED : id));
  // The longest goes first, since "Acme" may be a part of "Acme East".
  for (const value of [...likely, ...others].sort((a, b) => b.length - a.length)) {
    message = withoutValue(message, value, likely.includes(value));
  }
  return code + message;
}

function withoutValue(message: string, value: string, isLikely: boolean): string {
  if (!value) return message;
  return message.replaceAll(value, (_, start: number) => {
    const isWhole = !WORD_CHARACTER.test(message.charAt(start - 1) + message.charAt(start + value.length));
    // A value such as "a" or "1" could as well be a word of the message.
    const isMention = (isLikely && value.length > 2) || INTRODUCES_VALUE.test(message.slice(0, start));
    return isWhole && isMention ? OMITTED : value;
  });
}

import { plainNumber } from '../core/numbers.ts';

export type DecimalMark = '.' | ',';

/** The whole part, the fraction and the exponent. The whole part may be grouped as `1,234,567` or, in India, `12,34,567`. */
const SPELLINGS: Record<DecimalMark, RegExp> = {
  '.': /^(\d*|[1-9]\d{0,2}(?:[, '’]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.(\d*))?(e[+-]?\d{1,2})?$/i,
  ',': /^(\d*|[1-9]\d{0,2}(?:[. '’]\d{3})+)(?:,(\d*))?(e[+-]?\d{1,2})?$/i,
};

/** The number as a plain decimal, if it is one where `mark` is the decimal mark. Spreadsheets add the field's unit. */
export function readNumber(text: string, mark: DecimalMark, type: string): string | undefined {
  let bare = text.replace(/\s/g, ' ').replace('−', '-');
  if (type === 'currency') bare = bare.replace(/ ?\p{Sc} ?/u, '');
  if (type === 'percent') bare = bare.replace(/ ?%$/, '');
  // Accountants write a negative number as `(20)` or `20-`.
  bare = bare.replace(/^\((.*)\)$|^(.*)-$/, '-$1$2');
  const [, whole, fraction = '', exponent = ''] = SPELLINGS[mark].exec(bare.replace(/^[+-]/, '')) ?? [];
  if (whole === undefined) return undefined;
  return plainNumber(`${bare.startsWith('-') ? '-' : ''}${whole.replace(/\D/g, '')}.${fraction}${exponent}`);
}

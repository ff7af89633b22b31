import { plainNumber } from '../core/numbers.ts';

export type DecimalMark = '.' | ',';

const SPELLINGS: Record<DecimalMark, RegExp> = {
  '.': /^(\d*|[1-9]\d{0,2}(?:[, '’]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.(\d*))?(e[+-]?\d{1,2})?$/i,
  ',': /^(\d*|[1-9]\d{0,2}(?:[. '’]\d{3})+)(?:,(\d*))?(e[+-]?\d{1,2})?$/i,
};

/** The number as a plain decimal, if it is one where `mark` is the decimal mark. Spreadsheets add the field's unit. */
export function readNumber(text: string, mark: DecimalMark, type: string): string | undefined {
  let bare = text.replace(/\s/g, ' ').replace('−', '-');
  if (type === 'currency') bare = bare.replace(/ ?\p{Sc} ?/u, '');
  if (type === 'percent') bare = bare.replace(/ ?%$/, '');
  bare = bare.replace(/^\((.*)\)$|^(.*)-$/, '-$1$2');
  const [, whole, fraction = '', exponent = ''] = SPELLINGS[mark].exec(bare.replace(/^[+-]/, '')) ?? [];
  if (whole === undefined) return undefined;
  return plainNumber(`${bare.startsWith('-') ? '-' : ''}${whole.replace(/\D/g, '')}.${fraction}${exponent}`);
}

/** Recognises cells that a spreadsheet has damaged or would run as a formula, and escapes such text. */

/** Besides an empty cell, the one text that reads as no value. */
export const NULL_CELL = '#N/A';

/** The numbers of the sets that a row belongs to, where several sets share a file. */
export const SETS_COLUMN = '_sets';
/** The masks that a row has been through, so that import applies none of them again. */
export const MASKED_COLUMN = '_masked';

const FORMULA = /^(?:[\t\r]|\s*[=+\-@＝＋－＠])/;
const NUMBER_OR_PHONE = /^[+-][ (.]*\d[\d ()./-]*(?:(?:x|ext\.?) ?\d+)?$/i;
const ROUNDED_BY_EXCEL = /^-?\d(?:[.,]\d+)?E\+0?(?:1[1-9]|[2-9]\d)$/i;
/** Excel shortens a number of 12 digits in any column, and one of 9 in a column of the usual width. */
const ROUNDED_TO_FIT = /^-?\d(?:[.,]\d{1,5})?E\+(?:0[89]|10)$/;
/** The later bytes of a UTF-8 character, as Windows-1252 shows them. Closing quotes follow real capitals too. */
const TRAIL = '[\u0080-¿€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘“•–—˜™š›œžŸ]';
const GARBLED = new RegExp(
  `[ÂÃ]${TRAIL}|[a-z][ÄÅ]${TRAIL}|(?:[Î-Ù]${TRAIL}){2}|(?:[à-í]${TRAIL}{2}){2}|â€|â‚¬|ðŸ|ï»¿|\uFFFD`,
);

export const isBlank = (cell: string): boolean => cell.trim() === '';

/** Whether the text is what Excel leaves of a long number or of `-text`, or what JavaScript prints for an object. */
export const isLostValue = (text: string): boolean =>
  ROUNDED_BY_EXCEL.test(text) || ROUNDED_TO_FIT.test(text) || text === '#NAME?' || text === '[object Object]';

/** Whether the text was once read in the wrong encoding, which leaves `Ã©` for `é`, or a replacement character. */
export const isGarbled = (text: string): boolean => /[Â-ð\uFFFD]/.test(text) && GARBLED.test(text);

/** What a text cell seems to have suffered, as the name of a message. */
export function damageOf(text: string): 'lostValue' | 'garbledText' | undefined {
  if (isLostValue(text)) return 'lostValue';
  return isGarbled(text) ? 'garbledText' : undefined;
}

const wouldBeMisread = (text: string): boolean =>
  text === NULL_CELL || damageOf(text) !== undefined || (FORMULA.test(text) && !NUMBER_OR_PHONE.test(text));

// Text that already looks escaped gains an apostrophe too, which is what makes the escape reversible.
const needsEscape = (text: string): boolean => wouldBeMisread(text.startsWith("'") ? text.replace(/^'+/, '') : text);

/** Puts an apostrophe before text that a spreadsheet would run, or that would not read back as itself. */
export const escapeCell = (text: string): string => (needsEscape(text) ? `'${text}` : text);

export const unescapeCell = (text: string): string =>
  text.startsWith("'") && needsEscape(text) ? text.slice(1) : text;

/** Whether a row looks like the sums that a spreadsheet puts below its records. */
export function isTotal(cells: Array<string | null>): boolean {
  const [label = '', ...sums] = cells.flatMap((cell) => cell?.trim() || []);
  return (
    /^((grand )?totals?|sum):?$/i.test(label) &&
    sums.length > 0 &&
    sums.every((sum) => /^[\d\s.,()\p{Sc}-]+$/u.test(sum))
  );
}

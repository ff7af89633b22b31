/** Besides an empty cell, the one text that reads as no value. */
export const NULL_CELL = '#N/A';

const FORMULA = /^(?:[\t\r]|\s*[=+\-@＝＋－＠])/;
const NUMBER_OR_PHONE = /^[+-][ (.]*\d[\d ()./-]*$/;
const ROUNDED_BY_EXCEL = /^-?\d(?:[.,]\d+)?E\+(?:1[1-9]|[2-9]\d)$/;

/** Whether the text is what Excel leaves of a long number, or JavaScript of an object. The value itself is gone. */
export const isRemnant = (text: string): boolean => ROUNDED_BY_EXCEL.test(text) || text === '[object Object]';

const isMisread = (text: string): boolean =>
  text === NULL_CELL || isRemnant(text) || (FORMULA.test(text) && !NUMBER_OR_PHONE.test(text));

// Text that already looks escaped gains an apostrophe too, which is what makes the escape reversible.
const needsEscape = (text: string): boolean => isMisread(text.startsWith("'") ? text.replace(/^'+/, '') : text);

/** Puts an apostrophe before text that a spreadsheet would run, or that would not read back as itself. */
export const escapeCell = (text: string): string => (needsEscape(text) ? `'${text}` : text);

export const unescapeCell = (text: string): string =>
  text.startsWith("'") && needsEscape(text) ? text.slice(1) : text;

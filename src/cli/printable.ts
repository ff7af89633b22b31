/** Controls other than the line feed, and the marks that reorder text. */
const CONTROL = /[^\P{Cc}\n]|\p{Bidi_Control}/gu;

/** Replaces control characters, since an org's records and errors can hold escape sequences that a terminal would run. */
export const printable = (text: string): string =>
  text.replace(/\r\n/g, '\n').replace(CONTROL, (control) => (control === '\t' ? ' ' : '\uFFFD'));

export const printableLine = (text: string): string => printable(text).replace(/\n/g, ' ');

/** The flags that lead the next command to the same plan. */
export function planArguments({ dir, plan }: { dir: string; plan?: string }): string {
  return (dir === '.' ? '' : ` --dir ${argument(dir)}`) + (plan ? ` --plan ${argument(plan)}` : '');
}

/** Text as one argument of a command line that the user may copy. */
export const argument = (text: string): string => (/^[\w@./:\\-]+$/.test(text) ? text : `"${text}"`);

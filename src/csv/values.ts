/** Reads a cell by the type of its field, however a spreadsheet has spelt it. */
import { fullId, withLetterCase } from '../core/ids.ts';
import { isNumeric, plainNumber } from '../core/numbers.ts';
import { isLostValue } from './cells.ts';
import { readDate, readDateTime, readTime, type DateOrder } from './dates.ts';
import { readNumber, type DecimalMark } from './numbers.ts';

/** Why a cell has no certain value. It names the message `error.<problem>`. */
export type CellProblem = {
  problem:
    | 'lostValue'
    | 'notNumber'
    | 'notDate'
    | 'notDateTime'
    | 'notTime'
    | 'notBoolean'
    | 'ambiguousNumber'
    | 'ambiguousDate'
    | 'wrongDateOrder';
};

type Spelling = DecimalMark | DateOrder;

const TRUE = /^(true|1|yes|y|on|wahr|vrai|verdadero|verdadeiro|vero|waar|sant)$/i;
const FALSE = /^(false|0|no|n|off|falsch|faux|falso|onwaar|falskt)$/i;
// Cells as export writes them take a fast path. `1.234` is not among them: it may be a thousand and more.
const CLEAN_NUMBER = /^(?!-?[1-9]\d{0,2}\.\d{3}$)-?\d+(?:\.\d+)?$/;
/** Any day that every year has. */
const CLEAN_DAY = String.raw`[1-9]\d{3}-(?!02-(?:29|3)|(?:0[469]|11)-31)(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01])`;
const CLEAN_DATE = new RegExp(`^${CLEAN_DAY}$`);
const CLEAN_DATETIME = new RegExp(String.raw`^${CLEAN_DAY}T(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d\.\d{3}\+0000$`);

/** Whether a field holds free text, which is read as it is. */
export const isText = (type: string): boolean =>
  !isNumeric(type) && !['boolean', 'date', 'datetime', 'time', 'id', 'reference'].includes(type);

/** What a cell means under each of the two spellings that its type has. */
function readings(text: string, type: string): Array<{ spelling: Spelling; value: string }> {
  const values: Array<[Spelling, string | undefined]> = isNumeric(type)
    ? (['.', ','] as const).map((mark) => [mark, readNumber(text, mark, type)])
    : (['day', 'month'] as const).map((order) => [order, (type === 'date' ? readDate : readDateTime)(text, order)]);
  return values.flatMap(([spelling, value]) => (value === undefined ? [] : [{ spelling, value }]));
}

export type FileStyle = {
  /** What the plan says of dates. It beats what the file shows. */
  dayFirst?: boolean;
  /** Whether the file is of a kind that has decimal points, unless it shows otherwise. */
  expectsPoint: boolean;
  /** Goes through the whole file again. Called only when a cell can be read in two ways. */
  typedCells: () => Iterable<{ text: string; type: string }>;
};

/** Turns one file's cells into canonical values. Where a cell has two readings, the rest of the file must decide. */
export class ValueReader {
  readonly #style: FileStyle;
  /** The spellings that the file's other cells prove. */
  #shown?: Set<Spelling>;
  /** Once `1.234` has been read with a decimal point on trust, a later `2,5` puts that in doubt. */
  #assumedPoint = false;
  #sawComma = false;

  constructor(style: FileStyle) {
    this.#style = style;
  }

  /** `text` is trimmed and not empty. */
  read(text: string, type: string): string | CellProblem {
    if (isNumeric(type)) return (CLEAN_NUMBER.test(text) && plainNumber(text)) || this.#number(text, type);
    switch (type) {
      case 'id':
      case 'reference':
        return fullId(text) ?? idWithCaseRestored(text) ?? (isLostValue(text) ? { problem: 'lostValue' } : text);
      case 'boolean':
        if (TRUE.test(text)) return 'true';
        return FALSE.test(text) ? 'false' : { problem: 'notBoolean' };
      case 'date':
        return CLEAN_DATE.test(text) ? text : this.#date(text, type);
      case 'datetime':
        return CLEAN_DATETIME.test(text) ? text : this.#date(text, type);
      case 'time':
        return readTime(text) ?? { problem: 'notTime' };
      default:
        return text;
    }
  }

  #number(text: string, type: string): string | CellProblem {
    if (isLostValue(text)) return { problem: 'lostValue' };
    const [first, second] = readings(text, type);
    if (!first) return { problem: 'notNumber' };
    if (second?.value === first.value) return first.value;
    if (!second) {
      this.#sawComma ||= first.spelling === ',';
      return first.spelling === ',' && this.#assumedPoint ? { problem: 'ambiguousNumber' } : first.value;
    }
    if (this.#style.expectsPoint && !this.#sawComma && text.includes('.')) {
      this.#assumedPoint = true;
      return first.value;
    }
    return this.#decide([first, second]) ?? { problem: 'ambiguousNumber' };
  }

  #date(text: string, type: string): string | CellProblem {
    const all = readings(text, type);
    const [first, second] = all;
    const { dayFirst } = this.#style;
    if (!first) return { problem: type === 'date' ? 'notDate' : 'notDateTime' };
    if (dayFirst !== undefined)
      return (
        all.find(({ spelling }) => spelling === (dayFirst ? 'day' : 'month'))?.value ?? { problem: 'wrongDateOrder' }
      );
    if (!second || second.value === first.value) return first.value;
    return this.#decide(all) ?? { problem: 'ambiguousDate' };
  }

  #decide(candidates: ReturnType<typeof readings>): string | undefined {
    const shown = (this.#shown ??= this.#provenSpellings());
    const [only, ...others] = candidates.filter(({ spelling }) => shown.has(spelling));
    return others.length === 0 ? only?.value : undefined;
  }

  /** The spellings of the cells that can be read in one way only. */
  #provenSpellings(): Set<Spelling> {
    const shown = new Set<Spelling>();
    for (const { text, type } of this.#style.typedCells()) {
      const [first, second] = isNumeric(type) || type.startsWith('date') ? readings(text, type) : [];
      if (first && !second) shown.add(first.spelling);
    }
    return shown;
  }
}

/** An 18-character id that was put all in one letter case. Its last three characters say which letters are capitals. */
function idWithCaseRestored(text: string): string | undefined {
  const isInOneCase = /^(?:[a-z0-9]{15}[a-z0-5]{3}|[A-Z0-9]{15}[A-Z0-5]{3})$/.test(text);
  return isInOneCase ? fullId(withLetterCase(text)) : undefined;
}

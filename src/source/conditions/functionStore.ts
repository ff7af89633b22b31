/** The functions and the arithmetic of conditions. SQLite computes them, one call at a time. */
import { Database } from '../../core/database.ts';
import { isNumeric, plainNumber } from '../../core/numbers.ts';
import type { Operand } from './comparison.ts';
import { UnsupportedCondition } from './syntax.ts';

/** Without `sql`, SQLite has a function of the same name. Without `type`, the result is one of the parameters. */
type Definition = { sql?: string; type?: string; takesDate?: true };

const arithmetic = (sql: string): Definition => ({ sql, type: 'double' });
const datePart = (sql: string): Definition => ({ sql, type: 'int', takesDate: true });

const FUNCTIONS: Record<string, Definition> = {
  '+': arithmetic('? + ?'),
  '-': arithmetic('? - ?'),
  '*': arithmetic('? * ?'),
  '/': arithmetic('? * 1.0 / ?'),
  '%': arithmetic('? % ?'),
  '||': { sql: '? || ?', type: 'string' },
  ABS: { type: 'double' },
  ROUND: { type: 'double' },
  COALESCE: {},
  IFNULL: {},
  DATE: { type: 'date' },
  INSTR: { type: 'int' },
  LEN: { sql: 'LENGTH(?)', type: 'int' },
  LENGTH: { type: 'int' },
  LOWER: { type: 'string' },
  UPPER: { type: 'string' },
  SUBSTR: { type: 'string' },
  SUBSTRING: { type: 'string' },
  TRIM: { type: 'string' },
  CALENDAR_YEAR: datePart("strftime('%Y', ?)"),
  CALENDAR_QUARTER: datePart("(strftime('%m', ?) + 2) / 3"),
  CALENDAR_MONTH: datePart("strftime('%m', ?)"),
  DAY_IN_MONTH: datePart("strftime('%d', ?)"),
  DAY_IN_WEEK: datePart("strftime('%w', ?) + 1"),
  HOUR_IN_DAY: datePart("strftime('%H', ?)"),
  DAY_ONLY: { sql: 'DATE(?)', type: 'date', takesDate: true },
};

let engine: Database | undefined;

/**
 * The type of a value that is one of several, such as the branches of a CASE. Beside a checkbox or a comparison, 1 and 0
 * stand for true and false, as in `CASE WHEN IsWon THEN Amount > 100 ELSE 1 END`.
 */
export function commonType<R>(alternatives: Array<Operand<R>>): string {
  const types = alternatives.map(({ type }) => type).filter((type) => type !== 'null');
  return types.includes('boolean') && types.some(isNumeric) ? 'boolean' : (types[0] ?? 'null');
}

/** The operand's value where a `type` is expected. This turns a number into true or false, and those into 1 or 0. */
export function valueAs<R>(type: string, operand: Operand<R>, record: R): string | null {
  const value = operand.valueIn(record);
  if (value === null) return null;
  if (type === 'boolean' && isNumeric(operand.type)) return String(Number(value) !== 0);
  if (isNumeric(type) && operand.type === 'boolean') return value === 'true' ? '1' : '0';
  return value;
}

export function applyFunction<R>(written: string, parameters: Array<Operand<R>>): Operand<R> {
  const name = written.toUpperCase();
  const first = parameters[0]!;
  if (!FUNCTIONS[name]) throw new UnsupportedCondition('unknownFunction', written);
  const {
    sql = `${name}(${parameters.map(() => '?').join()})`,
    type = commonType(parameters),
    takesDate,
  } = FUNCTIONS[name];
  if (takesDate && !first.type.startsWith('date')) throw new UnsupportedCondition('notADateField', first.name);
  if (sql.split('?').length - 1 !== parameters.length) throw new UnsupportedCondition('parameters', written);

  const db = (engine ??= new Database(':memory:'));
  const query = `SELECT CAST(${sql} AS TEXT)`;
  // Has SQLite refuse a wrong number of parameters before any record is read.
  db.value(query);
  const ignoreCase = parameters.some((parameter) => parameter.ignoreCase);
  const valueIn = (record: R): string | null => {
    const values = parameters.map((parameter) => valueAs(type, parameter, record));
    // SQLite does not know the zone +0000, and takes a time without a zone for UTC.
    if (takesDate ?? name === 'DATE') values[0] &&= values[0].replace('+0000', '');
    const result = db.value(query, ...values) ?? null;
    return result && isNumeric(type) ? (plainNumber(result) ?? result) : result;
  };
  return { name: `${name}(${first.name})`, type, ignoreCase, valueIn };
}

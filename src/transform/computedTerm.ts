/**
 * Translates a term of a record filter that SOQL cannot express, such as `LEN(Name) > 3`, into a SQLite expression. The
 * expression is rebuilt from a closed list of tokens, so all that it can do is to say whether one row passes.
 */
import { bundle } from '../core/messages.ts';
import { isNumeric } from '../core/numbers.ts';
import { isText, ValueReader } from '../csv/values.ts';
import { unquote } from '../source/conditions/comparison.ts';
import type { Column } from './columns.ts';
import { columnNameIn } from './filterSyntax.ts';

const messages = bundle('transform');

const KEPT_AS_IS =
  /^(?:[-+*/%<>(),]|[<>]=|\|\||AND|OR|NOT|IN|IS|LIKE|ESCAPE|BETWEEN|CASE|WHEN|THEN|ELSE|END|\d*\.?\d+)$/;
const FUNCTION = /^(?:ABS|COALESCE|DATE|IFNULL|INSTR|LEN|LENGTH|LOWER|ROUND|SUBSTR|SUBSTRING|TRIM|UPPER)$/;
const EQUALS = /^={1,3}$/;
const DIFFERS = /^(?:!==?|<>)$/;
const REWRITES: Record<string, string> = { '&&': 'AND', TRUE: "'true'", FALSE: "'false'" };
/**
 * For an empty field, a value that fails the comparison: below every number, or above every text. SQLite's null would
 * fail `NOT Amount > 5` too, which in SOQL an empty field passes.
 */
const FAILING_VALUE: Record<string, string> = {
  '>': '-9e999',
  '>=': '-9e999',
  BETWEEN: '-9e999',
  '<': "X''",
  '<=': "X''",
};

const literals = new ValueReader({ expectsPoint: true, typedCells: () => [] });

/** The constructor throws an error whose message says what is wrong with the filter. */
export class ComputedTerm {
  readonly sql: string;
  /** The column for each `?` of the SQL. */
  readonly parameters: Column[] = [];
  /** The columns whose value counts, and not just whether they have one. */
  readonly compared: Column[] = [];

  readonly #tokens: string[];
  readonly #findColumn: (name: string) => Column;
  readonly #ignoreCase: boolean;
  readonly #openBrackets: Array<'group' | 'list' | 'call'> = [];
  #position = 0;
  /** The type of the last column, by which the literals after it are read. */
  #type = 'string';

  constructor(tokens: string[], findColumn: (name: string) => Column, { ignoreCase }: { ignoreCase: boolean }) {
    this.#tokens = tokens;
    this.#findColumn = findColumn;
    this.#ignoreCase = ignoreCase;
    const translated = this.#tokens.map((token, position) => {
      this.#position = position;
      return this.#translate(token);
    });
    this.sql = translated.join(' ');
  }

  /** The token so many places before or after the present one, in capitals. Empty beyond either end of the filter. */
  #word(offset: number): string {
    return this.#tokens[this.#position + offset]?.toUpperCase() ?? '';
  }

  #translate(token: string): string {
    const word = this.#word(0);
    const isCall = this.#word(1) === '(';
    if (/^['"][^]/.test(token)) return this.#literal(unquote(token));
    if (/^\d{4}-/.test(token) || (this.#type === 'boolean' && /^[01]$/.test(token))) return this.#literal(token);
    if (token === '(') this.#openBrackets.push(this.#kindOfBracket());
    if (token === ')') this.#closeBracket();
    // To SOQL and to SFDMU an empty field differs from any value, as it does for SQLite's IS and not for its =.
    if (EQUALS.test(word)) return 'IS';
    if (DIFFERS.test(word)) return 'IS NOT';
    if (word === 'NULL') return this.#openBrackets.at(-1) === 'list' ? "''" : word;
    if (isCall && FUNCTION.test(word)) return word === 'LEN' ? 'LENGTH' : word;
    if (KEPT_AS_IS.test(word)) return word;
    if (REWRITES[word]) return REWRITES[word];
    const name = columnNameIn(token);
    if (name !== undefined && !isCall) return this.#column(name);
    throw new Error(messages.getMessage('filter.token', [token]));
  }

  #kindOfBracket(): 'group' | 'list' | 'call' {
    if (this.#word(-1) === 'IN') return 'list';
    return /^(|\W+|AND|OR|NOT|WHEN)$/.test(this.#word(-1)) ? 'group' : 'call';
  }

  #closeBracket(): void {
    const kind = this.#openBrackets.pop();
    if (!kind) throw new Error(messages.getMessage('filter.token', [')']));
    if (kind === 'call') this.#type = 'string';
  }

  #column(name: string): string {
    const column = this.#findColumn(name);
    const type = column.field?.type ?? 'string';
    this.#type = type;
    this.parameters.push(column);

    const next = this.#word(1);
    const beginsCondition =
      /^(|\(|AND|&&|OR|NOT|WHEN)$/.test(this.#word(-1)) &&
      this.#word(-3) !== 'BETWEEN' &&
      (this.#openBrackets.at(-1) ?? 'group') === 'group';
    // A column alone means "has a value", or "is true".
    if (beginsCondition && /^(|\)|AND|&&|OR|THEN)$/.test(next))
      return type === 'boolean' ? "(? IS 'true')" : '(? IS NOT NULL)';
    const asksIfEmpty = /^(?:=+|!=+|<>|IS|IS NOT) (?:NULL|''|"") /.test(`${next} ${this.#word(2)} ${this.#word(3)} `);
    if (!asksIfEmpty) this.compared.push(column);

    const collation = this.#ignoreCase && isText(type) ? ' COLLATE NOCASE' : '';
    if (/^(NOT|IN|LIKE)$/.test(next))
      return isNumeric(type) ? "IFNULL(CAST(? AS NUMERIC), '')" : `CAST(IFNULL(?, '') AS TEXT)${collation}`;
    const value = `CAST(? AS ${isNumeric(type) ? 'NUMERIC' : 'TEXT'})`;
    const failing = beginsCondition && FAILING_VALUE[next];
    return (failing ? `IFNULL(${value}, ${failing})` : value) + collation;
  }

  /** A literal gets the canonical spelling that the values of the column before it have. */
  #literal(text: string): string {
    const operator = this.#word(-1);
    if (operator === 'LIKE') return this.#word(1) === 'ESCAPE' ? quote(text) : `${quote(text)} ESCAPE '\\'`;
    if (!text) return EQUALS.test(operator) || DIFFERS.test(operator) ? 'NULL' : "''";
    const value = literals.read(text.replaceAll('\\\\', '\\'), this.#type);
    if (typeof value !== 'string') return quote(text);
    return isNumeric(this.#type) ? value : quote(value);
  }
}

const quote = (text: string): string => `'${text.replaceAll("'", "''")}'`;

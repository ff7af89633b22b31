/**
 * Reads a condition into its syntax tree. The language is that of SOQL's WHERE, and what SFDMU's record filters add to it
 * from SQL: arithmetic, functions, CASE, BETWEEN, IS NULL and a field on its own.
 */
import { bundle } from '../../core/messages.ts';

const messages = bundle('sourceFolder');

/** `=` with several values is IN. `!=`, NOT IN and EXCLUDES are a `not` around their opposite. */
export type Operator = '=' | '<' | '<=' | '>' | '>=' | 'LIKE' | 'INCLUDES';

/** Such as `SELECT AccountId FROM Case WHERE …`, in `Id IN (…)`. */
export type Subquery = { field: string; object: string; where?: Expression };

export type Expression =
  | { kind: 'and' | 'or'; parts: Expression[] }
  | { kind: 'not'; part: Expression }
  | { kind: 'comparison'; left: Expression; operator: Operator; right: Expression[] }
  | { kind: 'semiJoin'; left: Expression; subquery: Subquery }
  /** A field, a path such as `Account.Name`, or a relative date. */
  | { kind: 'name'; name: string }
  | { kind: 'literal'; text: string | null; type: string }
  /** A function, or an operator such as `+`. */
  | { kind: 'call'; name: string; parameters: Expression[] }
  | { kind: 'case'; when: Expression; value: Expression; otherwise: Expression };

/** A condition cannot be evaluated. The message is a phrase for an error that names the condition's place. */
export class UnsupportedCondition extends Error {
  constructor(reason: string, ...tokens: Array<string | number>) {
    super(messages.getMessage(`reason.${reason}`, tokens));
  }
}

const TOKEN = new RegExp(
  [
    /'(?:[^'\\]|\\[^]|'')*'|"(?:[^"\\]|\\[^])*"/, // text
    /\[[^\]]*\]|`[^`]*`/, // a quoted name
    /\d{4}-\d\d-\d\d(?:T[\d:.]+(?:Z|[+-][\d:]+)?)?|\d\d:[\d:.]+Z|\d*\.?\d+/, // a date, a time or a number
    /[A-Za-z_$][\w.$]*(?:\s*:\s*\d+)?/, // a name or a keyword, such as Account.Name or LAST_N_DAYS:30
    /[=!]==?|[<>]=|<>|&&|\|\||--|\/\*|\S/, // an operator, or something to refuse
  ]
    .map(({ source }) => source)
    .join('|'),
  'g',
);
const SYNONYMS: Record<string, string> = { '==': '=', '===': '=', '!==': '!=', '<>': '!=', '&&': 'AND' };

/** The type of a literal without quotes. The first that matches counts. */
const LITERAL_TYPES = Object.entries({
  datetime: /^\d{4}-.*T/,
  date: /^\d{4}-/,
  time: /^\d\d:/,
  double: /^\.?\d/,
  boolean: /^(?:true|false)$/i,
});

/** From the operators that bind least to those that bind most. */
const ARITHMETIC = [['+', '-'], ['*', '/', '%'], ['||']];

/** Far deeper than anyone writes, and far from the depth at which the call stack would overflow. */
const MAX_DEPTH = 200;
/** SOQL's own limit. A much longer pattern would be too large for a regular expression. */
const MAX_PATTERN_LENGTH = 4000;

const NULL: Expression = { kind: 'literal', text: null, type: 'null' };
const ZERO: Expression = { kind: 'literal', text: '0', type: 'double' };

const not = (part: Expression): Expression => ({ kind: 'not', part });

export const parseCondition = (text: string): Expression => new Parser(text).whole();

/** Each method reads one part of the grammar, and leaves the tokens after it. */
class Parser {
  readonly #tokens: string[];
  #position = 0;
  /** How many brackets, NOTs and arithmetic operators are around the present token. */
  #depth = 0;

  constructor(text: string) {
    this.#tokens = text.match(TOKEN) ?? [];
  }

  whole(): Expression {
    const condition = this.#or();
    if (this.#position < this.#tokens.length) throw new UnsupportedCondition('unexpected', this.#next());
    return condition;
  }

  #or(): Expression {
    const parts = this.#separated('OR', () => this.#and());
    return parts.length === 1 ? parts[0]! : { kind: 'or', parts };
  }

  #and(): Expression {
    const parts = this.#separated('AND', () => this.#not());
    return parts.length === 1 ? parts[0]! : { kind: 'and', parts };
  }

  #not(): Expression {
    return this.#take('NOT') ? not(this.#nested(() => this.#not())) : this.#comparison(this.#sum());
  }

  /** What follows the `left` side. If that is no operator, the left side stands alone. */
  #comparison(left: Expression): Expression {
    const compare = (operator: Operator, right = [this.#sum()]): Expression => ({
      kind: 'comparison',
      left,
      operator,
      right,
    });
    const operator = this.#take('=', '<', '<=', '>', '>=', 'LIKE');
    if (operator) return compare(operator);
    if (this.#take('!=')) return not(compare('='));
    if (this.#take('IS')) return this.#take('NOT') ? not(compare('=')) : compare('=');
    if (/^(?:IN|LIKE|BETWEEN)$/.test(this.#peek(1)) && this.#take('NOT')) return not(this.#comparison(left));
    if (this.#take('INCLUDES')) return compare('INCLUDES', this.#list());
    if (this.#take('EXCLUDES')) return not(compare('INCLUDES', this.#list()));
    if (this.#take('BETWEEN')) {
      const from = compare('>=');
      this.#expect('AND');
      return { kind: 'and', parts: [from, compare('<=')] };
    }
    if (!this.#take('IN')) return left;
    if (this.#peek(1) === 'SELECT') return { kind: 'semiJoin', left, subquery: this.#subquery() };
    return compare('=', this.#list({ mayBeEmpty: true }));
  }

  #subquery(): Subquery {
    this.#expect('(');
    this.#expect('SELECT');
    const field = this.#next();
    if (!this.#take('FROM')) throw new UnsupportedCondition('semiJoin');
    const object = this.#next();
    const where = this.#take('WHERE') && this.#or();
    if (!this.#take(')')) throw new UnsupportedCondition('semiJoin');
    return { field, object, where };
  }

  #sum(level = 0): Expression {
    const operators = ARITHMETIC[level];
    if (!operators) return this.#nested(() => this.#value());
    const continueFrom = (left: Expression): Expression => {
      const name = this.#take(...operators);
      if (!name) return left;
      return this.#nested(() => continueFrom({ kind: 'call', name, parameters: [left, this.#sum(level + 1)] }));
    };
    return continueFrom(this.#sum(level + 1));
  }

  #value(): Expression {
    const sign = this.#take('-', '+');
    if (sign && /^\.?\d/.test(this.#peek())) return { kind: 'literal', text: sign + this.#next(), type: 'double' };
    if (sign) return { kind: 'call', name: sign, parameters: [ZERO, this.#nested(() => this.#value())] };
    if (this.#take('NULL')) return NULL;
    if (this.#take('CASE')) return this.#branches(this.#peek() === 'WHEN' ? undefined : this.#sum());
    if (this.#take('(')) {
      const inner = this.#or();
      this.#expect(')');
      return inner;
    }
    const isPattern = this.#peek(-1) === 'LIKE';
    const token = this.#next();
    if (isPattern && token.length - "''".length > MAX_PATTERN_LENGTH)
      throw new UnsupportedCondition('longPattern', MAX_PATTERN_LENGTH);
    if (/^['"][^]/.test(token)) return { kind: 'literal', text: unquote(token, isPattern), type: 'string' };
    const [type] = LITERAL_TYPES.find(([, form]) => form.test(token)) ?? [];
    if (type) return { kind: 'literal', text: type === 'boolean' ? token.toLowerCase() : token, type };
    if (!/^(?:[A-Za-z_$]|[[`].)/.test(token)) throw new UnsupportedCondition('unexpected', token);
    if (this.#peek() === '(') return { kind: 'call', name: token, parameters: this.#list() };
    return { kind: 'name', name: token.replace(/^[[`]|[\]`]$/g, '') };
  }

  /** The rest of a CASE. In `CASE Type WHEN 'A' THEN …`, `Type` is the `subject`. */
  #branches(subject?: Expression): Expression {
    if (!this.#take('WHEN')) {
      const otherwise = this.#take('ELSE') ? this.#or() : NULL;
      this.#expect('END');
      return otherwise;
    }
    const written = this.#or();
    const when: Expression = subject ? { kind: 'comparison', left: subject, operator: '=', right: [written] } : written;
    this.#expect('THEN');
    return { kind: 'case', when, value: this.#or(), otherwise: this.#branches(subject) };
  }

  #nested(read: () => Expression): Expression {
    if (++this.#depth > MAX_DEPTH) throw new UnsupportedCondition('tooDeep', MAX_DEPTH);
    const expression = read();
    this.#depth--;
    return expression;
  }

  #list({ mayBeEmpty = false } = {}): Expression[] {
    this.#expect('(');
    if (mayBeEmpty && this.#take(')')) return [];
    const items = this.#separated(',', () => this.#or());
    this.#expect(')');
    return items;
  }

  #separated(separator: string, readItem: () => Expression): Expression[] {
    const items = [readItem()];
    while (this.#take(separator)) items.push(readItem());
    return items;
  }

  /** The next token, or one so many places from it, in capitals. Empty beyond either end. */
  #peek(offset = 0): string {
    const word = this.#tokens[this.#position + offset]?.toUpperCase() ?? '';
    return SYNONYMS[word] ?? word;
  }

  /** Moves past the next token if it is one of the words. */
  #take<Word extends string>(...words: Word[]): Word | undefined {
    const word = words.find((one) => one === this.#peek());
    if (word) this.#position++;
    return word;
  }

  #expect(word: string): void {
    if (!this.#take(word)) throw new UnsupportedCondition('unexpected', this.#next());
  }

  #next(): string {
    const token = this.#tokens[this.#position++];
    if (token === undefined) throw new UnsupportedCondition('incomplete');
    return token;
  }
}

const ESCAPES: Record<string, string> = { n: '\n', r: '\r', t: '\t', b: '\b', f: '\f' };

/** The text of a quoted literal. In the pattern of a LIKE, `\%`, `\_` and `\\` stay escaped. */
function unquote(quoted: string, isPattern: boolean): string {
  return quoted.slice(1, -1).replace(/\\(u[0-9a-f]{4}|[^])|''/gi, (pair, escaped?: string) => {
    if (escaped === undefined) return quoted.startsWith("'") ? "'" : pair;
    if (escaped.length > 1) return String.fromCharCode(Number.parseInt(escaped.slice(1), 16));
    return isPattern && '\\%_'.includes(escaped) ? pair : (ESCAPES[escaped.toLowerCase()] ?? escaped);
  });
}

import { ApiError } from '../errors.ts';

export type Token = {
  type: 'string' | 'datetime' | 'date' | 'time' | 'number' | 'word' | 'symbol' | 'end';
  text: string;
  at: number;
};

const TYPES = ['string', 'datetime', 'date', 'time', 'number', 'word', 'symbol'] as const;
const TOKEN =
  /\s*(?:('(?:[^'\\\n\r]|\\.)*')|(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:?\d\d))|(\d{4}-\d\d-\d\d)|(\d\d:\d\d:\d\d(?:\.\d+)?Z)|([+-]?\d+(?:\.\d+)?)|([A-Za-z_][\w.]*)|(!=|<>|<=|>=|\S))/y;

/** An error that points at a place in the statement, in Salesforce's layout. */
export function errorAt(soql: string, at: number, code: string, message: string) {
  const start = Math.max(0, at - 30);
  return new ApiError(
    code,
    `\n${soql.slice(start, at + 40)}\n${' '.repeat(at - start)}^\nERROR at Row:1:Column:${at + 1}\n${message}`,
  );
}

export class Tokens {
  soql: string;
  #tokens: Token[] = [];
  #position = 0;

  constructor(soql: string) {
    this.soql = soql;
    TOKEN.lastIndex = 0;
    for (let match = TOKEN.exec(soql); match; match = TOKEN.exec(soql)) {
      const group = match.findIndex((text, index) => index > 0 && text !== undefined);
      this.#tokens.push({ type: TYPES[group - 1], text: match[group], at: TOKEN.lastIndex - match[group].length });
    }
  }

  peek(ahead = 0): Token {
    return this.#tokens[this.#position + ahead] ?? { type: 'end', text: '<EOF>', at: this.soql.length };
  }

  next(type?: Token['type']) {
    const token = this.peek();
    if (type && token.type !== type) throw this.unexpected();
    this.#position++;
    return token;
  }

  sees(...words: string[]) {
    return words.every((word, index) => this.peek(index).text.toUpperCase() === word);
  }

  /** Steps over these words if they come next. */
  take(...words: string[]) {
    if (!this.sees(...words)) return false;
    this.#position += words.length;
    return true;
  }

  expect(...words: string[]) {
    if (!this.take(...words)) throw this.unexpected();
  }

  list<T>(item: () => T) {
    const items = [item()];
    while (this.take(',')) items.push(item());
    return items;
  }

  unexpected() {
    const { text, at } = this.peek();
    if (at === 0) return new ApiError('MALFORMED_QUERY', `unexpected token: ${text}`);
    return errorAt(this.soql, at, 'MALFORMED_QUERY', `unexpected token: '${text}'`);
  }
}

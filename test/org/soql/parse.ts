import { ApiError } from '../errors.ts';
import { Tokens } from './tokens.ts';

const RESERVED =
  /^(AND|ASC|DESC|EXCLUDES|FIRST|FROM|GROUP|HAVING|IN|INCLUDES|LAST|LIKE|LIMIT|NOT|NULL|NULLS|OR|SELECT|WHERE|WITH)$/i;
const CLAUSES = /^(ORDER|OFFSET|FOR|USING)$/i;

function name(tokens: Tokens) {
  if (RESERVED.test(tokens.peek().text)) throw tokens.unexpected();
  return tokens.next('word');
}

function alias(tokens: Tokens) {
  const { type, text } = tokens.peek();
  return type === 'word' && !RESERVED.test(text) && !CLAUSES.test(text) ? tokens.next().text : undefined;
}

/** A field path, or a function of one. */
function term(tokens: Tokens) {
  const { text, at } = name(tokens);
  if (!tokens.take('(')) return { path: text, at };
  const path = tokens.sees(')') ? undefined : name(tokens).text;
  tokens.expect(')');
  return { fn: text.toUpperCase(), path, at };
}

function typeOf(tokens: Tokens) {
  const { text, at } = name(tokens);
  const cases = [];
  while (tokens.take('WHEN')) {
    const type = tokens.next('word').text;
    tokens.expect('THEN');
    cases.push({ type, terms: tokens.list(() => term(tokens)) });
  }
  const otherwise = tokens.take('ELSE') ? tokens.list(() => term(tokens)) : [];
  tokens.expect('END');
  return { typeOf: text, cases, otherwise, at };
}

function parenthesized(tokens: Tokens, inner) {
  tokens.expect('(');
  const result = inner(tokens);
  tokens.expect(')');
  return result;
}

function selectItem(tokens: Tokens) {
  if (tokens.sees('(')) return { subquery: parenthesized(tokens, query) };
  if (tokens.take('TYPEOF')) return typeOf(tokens);
  return { ...term(tokens), alias: alias(tokens) };
}

function literal(tokens: Tokens) {
  if (/symbol|end/.test(tokens.peek().type)) throw tokens.unexpected();
  const token = tokens.next();
  return token.type === 'word' && tokens.take(':') ? { ...token, count: Number(tokens.next('number').text) } : token;
}

function comparison(tokens: Tokens) {
  if (tokens.take('NOT')) return { not: comparison(tokens) };
  if (tokens.sees('(')) return parenthesized(tokens, condition);
  const left = term(tokens);
  const listed = [['NOT', 'IN'], ['IN'], ['INCLUDES'], ['EXCLUDES']].find((words) => tokens.take(...words))?.join(' ');
  if (listed && tokens.sees('(', 'SELECT')) return { left, operator: listed, subquery: parenthesized(tokens, query) };
  if (listed)
    return { left, operator: listed, values: parenthesized(tokens, () => tokens.list(() => literal(tokens))) };
  const operator = ['=', '!=', '<>', '<', '<=', '>', '>=', 'LIKE'].find((symbol) => tokens.take(symbol));
  if (!operator) throw tokens.unexpected();
  return { left, operator: operator === '<>' ? '!=' : operator, values: [literal(tokens)] };
}

/** SOQL has no precedence: AND and OR cannot be mixed without parentheses. */
function condition(tokens: Tokens) {
  const parts = [comparison(tokens)];
  const join = ['AND', 'OR'].find((word) => tokens.sees(word));
  while (join && tokens.take(join)) parts.push(comparison(tokens));
  return join ? { join, parts } : parts[0];
}

function ordering(tokens: Tokens) {
  const by = term(tokens);
  const descending = !tokens.take('ASC') && tokens.take('DESC');
  return { by, descending, nullsLast: !tokens.take('NULLS', 'FIRST') && tokens.take('NULLS', 'LAST') };
}

function wholeNumber(tokens: Tokens) {
  if (!/^\d+$/.test(tokens.peek().text)) throw tokens.unexpected();
  return Number(tokens.next().text);
}

function query(tokens: Tokens) {
  const clause = (words: string, read) => (tokens.take(...words.split(' ')) ? read(tokens) : undefined);
  tokens.expect('SELECT');
  const select = tokens.list(() => selectItem(tokens));
  tokens.expect('FROM');
  return {
    select,
    from: tokens.next('word'),
    alias: alias(tokens),
    scope: clause('USING SCOPE', name)?.text.toLowerCase(),
    where: clause('WHERE', condition),
    mode: clause('WITH', name),
    groupBy: clause('GROUP BY', () => tokens.list(() => term(tokens))),
    having: clause('HAVING', condition),
    orderBy: clause('ORDER BY', () => tokens.list(() => ordering(tokens))),
    limit: clause('LIMIT', wholeNumber),
    offset: clause('OFFSET', wholeNumber),
    tracking: tokens.take('FOR', 'VIEW') || tokens.take('FOR', 'REFERENCE'),
  };
}

export function parse(soql: string) {
  if (soql.length > 100_000)
    throw new ApiError('MALFORMED_QUERY', 'SOQL statements can not be longer than 100000 characters');
  const tokens = new Tokens(soql);
  const parsed = query(tokens);
  tokens.next('end');
  return parsed;
}

import { fullId } from '../ids.ts';
import { decimal } from '../numbers.ts';
import { ignoresCase, isAscii } from '../store.ts';
import { dateText, datetimeText, parseValue } from '../values.ts';
import { dateRange } from './dates.ts';
import { quote, type Scope, type Statement } from './scope.ts';
import { comparable, compileTerm } from './terms.ts';

const ESCAPES = { n: '\n', r: '\r', t: '\t', b: '\b', f: '\f', '"': '"', "'": "'", '\\': '\\' };
const BAD_OPERATOR = 'INVALID_QUERY_FILTER_OPERATOR';

function unescape(statement: Statement, { text, at }, isPattern: boolean) {
  const value = text.slice(1, -1).replace(/\\(u[0-9a-fA-F]{4}|.)/g, (sequence, code) => {
    if (isPattern && '%_\\'.includes(code)) return sequence;
    if (code.length === 5) return String.fromCharCode(parseInt(code.slice(1), 16));
    return (
      ESCAPES[code.toLowerCase()] ??
      statement.fail(
        'MALFORMED_QUERY',
        `Invalid string literal ${text}. Illegal character sequence '${sequence}' in string literal.`,
        at,
      )
    );
  });
  if (value.length > 4000)
    statement.fail('MALFORMED_QUERY', 'string literals can not be longer than 4000 characters', at);
  return value;
}

/** A literal as the column stores it, null, or a `[from, before]` range for a date literal. */
function readLiteral(statement: Statement, field, token, isPattern: boolean) {
  const { kind } = field;
  const isQuoted = kind === 'text' || kind === 'id';
  const word = token.type === 'word' && token.text.toLowerCase();
  if (word === 'null') return kind === 'boolean' ? 0 : null;
  if (isQuoted && token.type === 'string') {
    const text = unescape(statement, token, isPattern);
    if (kind === 'text') return isPattern ? text : text.trim() || null;
    return text ? (fullId(text) ?? statement.fail(BAD_OPERATOR, `invalid ID field: ${text}`, token.at)) : null;
  }
  if (kind === 'boolean' && (word === 'true' || word === 'false')) return word === 'true' ? 1 : 0;
  if (kind === 'number' && token.type === 'number') return decimal(token.text);
  if (kind === token.type)
    return (
      parseValue(field, token.text) ?? statement.fail('MALFORMED_QUERY', `Invalid ${kind}: ${token.text}`, token.at)
    );
  const range = word && dateRange(word, token.count, statement.data.time());
  if (range && kind.startsWith('date')) return range.map(kind === 'date' ? dateText : datetimeText);
  if (word && !range && word !== 'true' && word !== 'false')
    statement.fail('MALFORMED_QUERY', 'Bind variables only allowed in Apex code', token.at);
  const type = { text: 'string', datetime: 'dateTime', number: field.isDecimal ? 'double' : 'integer' }[kind] ?? kind;
  statement.fail(
    'INVALID_FIELD',
    `value of filter criterion for field '${field.name}' must be of type ${type} and should ${isQuoted ? '' : 'not '}be enclosed in quotes`,
    token.at,
  );
}

/** SOQL has two truth values: the opposite of a test that met a null is true. */
export const negate = (test: string) => `NOT coalesce(${test}, 0)`;

function inRange(sql: string, operator: string, [from, before]: string[]) {
  const tests = { '<': `< '${from}'`, '<=': `< '${before}'`, '>': `>= '${before}'`, '>=': `>= '${from}'` };
  return `(${sql} ${tests[operator] ?? `>= '${from}' AND ${sql} < '${before}'`})`;
}

function includes(sql: string, values: string[]) {
  const holds = (entry: string) => `instr(';' || fold(${sql}) || ';', ${quote(`;${entry.trim().toLowerCase()};`)}) > 0`;
  return `(${values.map((value) => (value ?? '').split(';').map(holds).join(' AND ')).join(' OR ')})`;
}

export function compileComparison(scope: Scope, { left, operator, values: tokens }) {
  const { statement } = scope;
  const term = compileTerm(scope, left);
  const { field, sql } = term;
  if (!field.filterable || field.kind === 'compound')
    statement.fail('INVALID_FIELD', `field '${field.name}' can not be filtered in a query call`, left.at);
  const isMembership = /CLUDES$/.test(operator);
  const isOrder = /^[<>]/.test(operator);
  const isMulti = field.type === 'multipicklist';
  if (
    (isMembership && !isMulti) ||
    (operator === 'LIKE' && (field.kind !== 'text' || isMulti)) ||
    (isOrder && (isMulti || field.kind === 'boolean'))
  )
    statement.fail(BAD_OPERATOR, `invalid operator on ${field.type} field`, left.at);
  const values = tokens.map((token) => readLiteral(statement, field, token, operator === 'LIKE'));
  if (isMembership) return operator === 'INCLUDES' ? includes(sql, values) : negate(includes(sql, values));

  const folds = ignoresCase(field) && values.some((value) => value !== null && !isAscii(value));
  const subject = folds ? `fold(${sql})` : comparable(term);
  const literal = (value) => (/number|boolean/.test(field.kind) ? value : quote(folds ? value.toLowerCase() : value));
  if (operator === 'LIKE' || isOrder) {
    if (values[0] === null)
      return operator === 'LIKE' || field.kind === 'text' || field.kind === 'id'
        ? operator[0] === '>'
          ? `${sql} IS NOT NULL`
          : '0'
        : statement.fail(BAD_OPERATOR, 'invalid operator for null', left.at);
    if (Array.isArray(values[0])) return inRange(sql, operator, values[0]);
    return `${subject} ${operator} ${literal(values[0])}${operator === 'LIKE' ? " ESCAPE '\\'" : ''}`;
  }
  const single = values.filter((value) => value !== null && !Array.isArray(value));
  const tests = values.filter(Array.isArray).map((range) => inRange(sql, '=', range));
  if (single.length) tests.push(`${subject} IN (${single.map(literal).join()})`);
  if (values.includes(null)) tests.push(`${sql} IS NULL`);
  const test = `(${tests.join(' OR ')})`;
  return operator === '=' || operator === 'IN' ? test : negate(test);
}

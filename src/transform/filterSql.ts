import { isText, ValueReader } from '../csv/values.ts';
import { sameName } from '../schema/describe.ts';
import { nearestNames } from '../schema/nearest.ts';
import { bundle } from '../core/messages.ts';
import { isNumeric } from '../core/numbers.ts';
import type { Column } from './columns.ts';

const messages = bundle('transform');

const TOKEN =
  /'(?:[^'\\]|\\[^]|'')*'|"(?:[^"\\]|\\[^])*"|\[[^\]]*\]|`[^`]*`|\d{4}-\d\d-\d\d(?:T[\d:.]+(?:Z|[+-][\d:]+)?)?|\d*\.?\d+|[A-Za-z_$][\w.$]*|[=!]==?|[<>]=|<>|&&|\|\||--|\/\*|\S/g;
const OPERATORS =
  /^(?:[-+*/%<>(),]|[<>]=|\|\||AND|OR|NOT|IN|IS|LIKE|ESCAPE|BETWEEN|CASE|WHEN|THEN|ELSE|END|\d*\.?\d+)$/;
const FUNCTIONS = /^(?:ABS|COALESCE|DATE|IFNULL|INSTR|LENGTH|LOWER|ROUND|SUBSTR|SUBSTRING|TRIM|UPPER)$/;
// To SOQL and to SFDMU an empty field differs from any value, as it does for SQLite's IS and not for its =.
const REWRITES = new Map(
  Object.entries({
    '=': 'IS',
    '==': 'IS',
    '===': 'IS',
    '!=': 'IS NOT',
    '!==': 'IS NOT',
    '<>': 'IS NOT',
    '&&': 'AND',
    LEN: 'LENGTH',
    TRUE: "'true'",
    FALSE: "'false'",
  }),
);
// For an empty field, what fails each comparison. SQLite's null would fail its NOT too, which SOQL's does not.
const BEYOND = new Map(Object.entries({ '>': '-9e999', '>=': '-9e999', BETWEEN: '-9e999', '<': "X''", '<=': "X''" }));
const ESCAPES: Record<string, string> = { n: '\n', r: '\r', t: '\t', '%': '\\%', _: '\\_' };
const literals = new ValueReader({ expectsPoint: true, typedCells: () => [] });

/**
 * A filter as a SQLite expression, the column for each of its parameters, and those of them whose value counts, not
 * just its presence. It is rebuilt from a closed list of tokens, so that it can only say whether one row passes.
 * Throws an error whose message says what is wrong with the filter.
 */
export function filterSql(
  filter: string,
  columns: Column[],
  ignoreCase: boolean,
): { sql: string; parameters: Column[]; compared: Column[] } {
  const tokens = filter.match(TOKEN) ?? [];
  const word = (index: number): string => tokens[index]?.toUpperCase() ?? '';
  const parameters: Column[] = [];
  const compared: Column[] = [];
  const open: Array<'group' | 'list' | 'call'> = [];
  let type = 'string';

  const reference = (name: string, index: number): string => {
    const column =
      columns.find(({ written }) => sameName(written, name)) ?? columns.find((one) => sameName(one.name, name));
    if (!column) {
      const nearest = nearestNames(
        name,
        columns.map(({ written }) => written),
      );
      throw new Error(messages.getMessage('filter.unknownColumn', [name, nearest.join(', ')]));
    }
    parameters.push(column);
    type = column.field?.type ?? 'string';
    const opensCondition =
      /^(|\(|AND|&&|OR|NOT|WHEN)$/.test(word(index - 1)) &&
      word(index - 3) !== 'BETWEEN' &&
      (open.at(-1) ?? 'group') === 'group';
    const standsAlone = opensCondition && /^(|\)|AND|&&|OR|THEN)$/.test(word(index + 1));
    const asksIfEmpty = /^(?:=+|!=+|<>|IS|IS NOT) (?:NULL|''|"")(?: |$)/.test(
      [1, 2, 3].map((n) => word(index + n)).join(' '),
    );
    if (!standsAlone && !asksIfEmpty) compared.push(column);
    if (standsAlone) return type === 'boolean' ? "(? IS 'true')" : '(? IS NOT NULL)';
    const collation = ignoreCase && isText(type) ? ' COLLATE NOCASE' : '';
    if (/^(NOT|IN|LIKE)$/.test(word(index + 1)))
      return isNumeric(type) ? "IFNULL(CAST(? AS NUMERIC), '')" : `CAST(IFNULL(?, '') AS TEXT)${collation}`;
    const value = `CAST(? AS ${isNumeric(type) ? 'NUMERIC' : 'TEXT'})`;
    const beyond = opensCondition && BEYOND.get(word(index + 1));
    return `${beyond ? `IFNULL(${value}, ${beyond})` : value}${collation}`;
  };

  /** A literal is spelt as the values of the column before it are. */
  const literal = (text: string, index: number): string => {
    if (!text && /^(=+|!=+|<>)$/.test(word(index - 1))) return 'NULL';
    const value = text && word(index - 1) !== 'LIKE' ? literals.read(text, type) : text;
    if (typeof value === 'string' && value !== '' && isNumeric(type) && word(index - 1) !== 'LIKE') return value;
    const quoted = `'${(typeof value === 'string' ? value : text).replaceAll("'", "''")}'`;
    return word(index - 1) === 'LIKE' && word(index + 1) !== 'ESCAPE' ? `${quoted} ESCAPE '\\'` : quoted;
  };

  const translate = (token: string, index: number): string => {
    const known = REWRITES.get(word(index)) ?? word(index);
    if (/^['"][^]/.test(token)) return literal(unquote(token), index);
    if (/^\d{4}-/.test(token)) return literal(token, index);
    if (type === 'boolean' && /^[01]$/.test(token)) return literal(token, index);
    if (token === '(')
      open.push(
        word(index - 1) === 'IN' ? 'list' : /^(|\W+|AND|OR|NOT|WHEN)$/.test(word(index - 1)) ? 'group' : 'call',
      );
    if (token === ')' && open.length === 0) throw new Error(messages.getMessage('filter.token', [token]));
    if (token === ')' && open.pop() === 'call') type = 'string';
    if (known === 'NULL') return open.at(-1) === 'list' ? "''" : known;
    if (FUNCTIONS.test(known) && word(index + 1) === '(') return known;
    if (OPERATORS.test(known) || (REWRITES.has(word(index)) && known !== 'LENGTH')) return known;
    if (/^(?:[A-Za-z_$]|[[`].)/.test(token) && word(index + 1) !== '(' && known !== 'SELECT')
      return reference(token.replace(/^[[`]|[\]`]$/g, ''), index);
    throw new Error(messages.getMessage('filter.token', [token]));
  };

  return { sql: tokens.map(translate).join(' '), parameters, compared };
}

const unquote = (token: string): string =>
  token
    .slice(1, -1)
    .replace(/\\([^])|''/g, (pair, escaped?: string) =>
      escaped === undefined ? (token.startsWith("'") ? "'" : pair) : (ESCAPES[escaped] ?? escaped),
    );

/** Splits the plan's SOQL into clauses and checks it. The clauses keep the user's own text. */
import { createRequire } from 'node:module';
import { isKeyword, KEYWORDS } from '../schema/fields.ts';
import { nearestNames } from '../schema/nearest.ts';
import { bundle } from '../core/messages.ts';
import type { Query } from './plan.ts';

const messages = bundle('plan');

/** Salesforce's own limit on a statement. */
const MAX_LENGTH = 100_000;
const MAX_DEPTH = 50;

/** What is wrong with a piece of SOQL, as a phrase for an error that names its place. */
export class SoqlFault extends Error {
  constructor(key: string, ...tokens: Array<string | number>) {
    super(messages.getMessage(`soql.${key}`, tokens));
  }
}

const STRING = /'[^'\\]*(?:\\[^][^'\\]*)*'/g;
const blank = (text: string): string => '·'.repeat(text.length);

/** The text with its string literals blanked, at the same length. */
export const withoutStrings = (soql: string): string => soql.replace(STRING, blank);

/** The text with what is in quotes or in brackets blanked, at the same length. */
function outline(soql: string): string {
  if (soql.length > MAX_LENGTH) throw new SoqlFault('tooLong', MAX_LENGTH);
  const bare = withoutStrings(soql);
  if (bare.includes("'")) throw new SoqlFault('openQuote');
  const [placeholder] = /\$\{\w+\}|\{\{\w+\}\}/.exec(bare) ?? [];
  if (placeholder) throw new SoqlFault('placeholder', placeholder);
  let depth = 0;
  const top = bare.replace(/[()]|[^()]+/g, (piece) => {
    if (piece === '(') depth++;
    if (piece === ')') depth--;
    if (depth > MAX_DEPTH) throw new SoqlFault('tooDeep', MAX_DEPTH);
    if (depth < 0) throw new SoqlFault('brackets');
    return depth > 0 ? blank(piece) : piece;
  });
  if (depth > 0) throw new SoqlFault('brackets');
  return top;
}

const CLAUSES = ['SELECT', 'FROM', 'WHERE', 'ORDER BY', 'LIMIT', 'OFFSET'];
const KEYWORD =
  /(?<![\w.$])(?:SELECT|FROM|WHERE|(?:ORDER|GROUP)\s+BY|LIMIT|OFFSET(?=\s+\d)|HAVING|WITH|TYPEOF|USING\s+SCOPE|FOR\s+(?:VIEW|UPDATE|REFERENCE)|UPDATE\s+(?:TRACKING|VIEWSTAT)|ALL\s+ROWS)(?![\w.$])/gi;

const keywordsOf = (soql: string): Array<{ name: string; start: number; end: number }> =>
  [...outline(soql).matchAll(KEYWORD)].map(({ 0: text, index }) => ({
    name: text.toUpperCase().replace(/\s+/, ' '),
    start: index,
    end: index + text.length,
  }));

/** A statement's clauses in the user's own text, which a syntax tree would not give back exactly. */
function clausesOf(soql: string): Partial<Record<string, string>> {
  const keywords = keywordsOf(soql);
  if (keywords[0]?.name !== 'SELECT' || soql.slice(0, keywords[0].start).trim()) throw new SoqlFault('shape');
  let last = -1;
  return Object.fromEntries(
    keywords.map(({ name, end }, index) => {
      if (!CLAUSES.includes(name)) throw new SoqlFault('unsupported', name);
      if (CLAUSES.indexOf(name) <= last) throw new SoqlFault('shape');
      last = CLAUSES.indexOf(name);
      const text = soql.slice(end, keywords[index + 1]?.start).trim();
      if (!text) throw new SoqlFault('emptyClause', name);
      return [name, text];
    }),
  );
}

/** The object that a query names, even if the rest of it is malformed. */
export const objectOf = (soql: string): string | undefined =>
  /\bFROM\s+(\w+)/i.exec(soql.replace(/\([^()]*\)/g, ''))?.[1];

/** In `SELECT Description Phone`, SFDMU takes `Phone` for an alias, and selects only `Description`. */
type MissingComma = { kept: string; dropped: string };

/** Throws a `SoqlFault` for a query that is malformed, or that does not select plain rows of one object. */
export function parseQuery(soql: string): { object: string; query: Query; missingCommas: MissingComma[] } {
  const { SELECT: list, FROM: object, WHERE: where, 'ORDER BY': orderBy, LIMIT, OFFSET } = clausesOf(soql);
  if (!list || !object) throw new SoqlFault('shape');
  if (!/^[a-z]\w*$/i.test(object)) throw new SoqlFault('object', excerpt(object));
  if (/\(\s*SELECT\b/i.test(list)) throw new SoqlFault('subquery');
  const missingCommas: MissingComma[] = [];
  const words = list.split(',').map((item) => {
    const [, kept, dropped] = /^([\w.$]+)\s+([\w.$]+)$/.exec(item.trim()) ?? [];
    if (!kept || !dropped) return item.trim();
    missingCommas.push({ kept, dropped });
    return kept;
  });
  if (where) checkCondition(where);
  if (orderBy) checkOrder(orderBy);
  const query = {
    fields: words.filter((word) => !isKeyword(word)).map(fieldOf),
    keywords: words.filter(isKeyword).map((word) => word.toLowerCase()),
    where,
    orderBy,
    limit: countOf('LIMIT', LIMIT),
    offset: countOf('OFFSET', OFFSET),
  };
  return { object, query, missingCommas };
}

function fieldOf(word: string): Query['fields'][number] {
  if (!word) throw new SoqlFault('emptyField');
  const [, name, only] = /^([a-z][\w.]*)(?:\$(\w+))?$/i.exec(word) ?? [];
  if (!name) throw new SoqlFault('field', excerpt(word));
  // This looks like a misspelt keyword. No field has such a name, since a custom one has a double underscore.
  if (/^(?:type_[a-z0-9]+|[a-z]+_(?:true|false))$/i.test(name))
    throw new SoqlFault('keyword', name, nearestNames(name, KEYWORDS)[0] ?? '');
  return only ? { name, only } : { name };
}

function countOf(clause: string, text?: string): number | undefined {
  if (text === undefined) return undefined;
  if (!/^\d{1,10}$/.test(text)) throw new SoqlFault('count', clause, excerpt(text));
  return Number(text);
}

const DATE = String.raw`\d{4}-\d\d-\d\d(?:T\d\d:\d\d:\d\dZ)?|TODAY|(?:THIS|LAST)_(?:WEEK|MONTH|YEAR)|LAST_N_(?:DAYS|MONTHS):\d+`;
const VALUE = String.raw`(?:'[^'\\\r\n]*'|-?\d+(?:\.\d+)?|true|false|null|${DATE})`;
const IN_LIST = String.raw`\s+(?:NOT )?IN\s*\(\s*${VALUE}(?:\s*,\s*${VALUE})*\s*\)`;
/** With any brackets around it. `outline` checks that those are balanced. */
const COMPARISON = String.raw`[(\s]*[a-z][\w.]*(?:(?:\s*(?:[<>!]?=|[<>])|\s+LIKE\s)\s*${VALUE}|${IN_LIST})[)\s]*`;
const PLAIN_CONDITION = new RegExp(String.raw`^${COMPARISON}(?:\b(?:AND|OR)\b${COMPARISON})*$`, 'i');
const PLAIN_ORDER = /^[a-z][\w.]*(?:\s+(?:ASC|DESC))?(?:\s+NULLS\s+(?:FIRST|LAST))?$/i;

/** Throws unless the text is one whole condition, and so safe to put in brackets beside others. */
export function checkCondition(text: string): void {
  refuseClauses(text);
  if (PLAIN_CONDITION.test(text)) return;
  // The parser knows no time literal.
  let { where } = parseClause(`WHERE ${text.replace(/(?<![\w:])\d\d:\d\d:\d\d(?:\.\d+)?Z/g, '0')}`);
  // The parser also accepts two comparisons with no AND or OR between them.
  while (where && 'right' in where) {
    if (!where.operator) throw new SoqlFault('operator');
    where = where.right;
  }
}

export function checkOrder(text: string): void {
  refuseClauses(text);
  if (!text.split(',').every((term) => PLAIN_ORDER.test(term.trim()))) parseClause(`ORDER BY ${text}`);
}

function refuseClauses(text: string): void {
  const [keyword] = keywordsOf(text);
  if (keyword) throw new SoqlFault('otherClause', keyword.name);
}

type Parser = typeof import('@jetstreamapp/soql-parser-js');

/** The parser takes longer to load than all the rest of a plan takes to read, so plain clauses do without it. */
function parseClause(clause: string): ReturnType<Parser['parseQuery']> {
  const parser = createRequire(import.meta.url)('@jetstreamapp/soql-parser-js') as Parser;
  try {
    return parser.parseQuery(`SELECT Id FROM Account ${clause}`);
  } catch (error) {
    const { message } = error as Error;
    const found = /(?:but found:?(?: -->)?|character: ->) ?(.*?)(?: ?<-.*)?$/s.exec(message)?.[1];
    const token = found?.replace(/^'(.*)'$/s, '$1');
    throw token ? new SoqlFault('unexpected', excerpt(token), excerpt(clause)) : new SoqlFault('end', excerpt(clause));
  }
}

const excerpt = (text: string): string => (text.length > 80 ? `${text.slice(0, 80)}…` : text);

import { ApiError } from '../errors.ts';
import { shuffle } from '../random.ts';
import { concat, openRecord } from './output.ts';
import { Scope } from './scope.ts';
import { WRAPPERS } from './terms.ts';
import { compileOrder, compileWhere } from './where.ts';

export const pathName = ({ hops, field }) => [...hops.map((hop) => hop.relationshipName), field.name].join('.');

function typeOfPath(scope: Scope, item) {
  const { hops, field } = scope.path({ path: `${item.typeOf}.Id`, at: item.at });
  if (hops.at(-1).to.length < 2)
    scope.statement.fail(
      'MALFORMED_QUERY',
      `TYPEOF operand '${item.typeOf}' is not a polymorphic relationship field`,
      item.at,
    );
  const typeOf = (parent: Scope) => {
    const terms = item.cases.find(({ type }) => type.toLowerCase() === parent.object.name.toLowerCase())?.terms;
    return (terms ?? item.otherwise.filter(({ path }) => parent.object.field(path))).map((term) => parent.path(term));
  };
  return { hops, field, typeOf };
}

function fieldSet(scope: Scope, { path, at }, query) {
  const set = path?.toUpperCase();
  if (set !== 'STANDARD' && !(query.limit <= 200))
    scope.statement.fail('MALFORMED_QUERY', 'The SOQL FIELDS function must have a LIMIT of at most 200', at);
  return scope.object.fields
    .filter((field) => !field.hidden && (set === 'ALL' || field.custom === (set === 'CUSTOM')))
    .map((field) => ({ hops: [], field }));
}

function selectedPaths(scope: Scope, query) {
  const { statement } = scope;
  const seen = new Set();
  return query.select
    .filter((item) => !item.subquery)
    .flatMap((item) => {
      if (item.alias && !item.fn)
        statement.fail('MALFORMED_QUERY', 'only aggregate expressions use field aliasing', item.at);
      if (item.fn && item.fn !== 'FIELDS' && !WRAPPERS.test(item.fn))
        statement.fail('MALFORMED_QUERY', `Invalid aggregate function: ${item.fn}`, item.at);
      const paths =
        item.fn === 'FIELDS'
          ? fieldSet(scope, item, query)
          : [item.typeOf ? typeOfPath(scope, item) : scope.path(item)];
      for (const name of paths.map(pathName)) {
        if (seen.has(name)) statement.fail('INVALID_FIELD', `duplicate field selected: ${name}`, item.at);
        seen.add(name);
      }
      return paths;
    });
}

function childSelection(scope: Scope, query) {
  const { statement } = scope;
  const name = query.from.text.split('.').at(-1);
  const child = scope.object.children.find(
    (candidate) => !candidate.field.hidden && candidate.name?.toLowerCase() === name.toLowerCase(),
  );
  if (!child)
    statement.fail(
      'INVALID_TYPE',
      `Didn't understand relationship '${name}' in FROM part of query call. If you are attempting to use a custom relationship, be sure to append the '__r' after the custom relationship name. Please reference your WSDL or the describe call for the appropriate names.`,
      query.from.at,
    );
  return {
    name: child.name,
    selection: new Selection(new Scope(statement, child.object, query.alias), query, child.field),
  };
}

/** A compiled query for rows: first which rows, then their text, a page at a time. */
export class Selection {
  scope: Scope;
  query;
  paths;
  children;
  #rowsSql: string;
  #prepared = new Map();
  #json = new Map<boolean, string>();

  /** With `parentField`, this is a child subquery that is run for one parent at a time. */
  constructor(scope: Scope, query, parentField?) {
    const { statement } = scope;
    Object.assign(this, { scope, query, paths: selectedPaths(scope, query) });
    this.children = query.select.filter((item) => item.subquery).map((item) => childSelection(scope, item.subquery));
    if (this.children.length > 20)
      statement.fail('MALFORMED_QUERY', 'query has more than 20 parent-to-child relationships');
    const weight = this.paths.reduce((sum, { field }) => sum + (field.formula || field.type === 'currency' ? 2 : 1), 0);
    if (weight > statement.data.limits.queryComplexity)
      throw new ApiError(
        'QUERY_TOO_COMPLICATED',
        'Query is either selecting too many fields or the filter conditions are too complicated.',
      );
    const where = `${parentField ? `${scope.column(parentField)} = ? AND ` : ''}${compileWhere(scope, query, { child: Boolean(parentField) })}`;
    const order = compileOrder(scope, query.orderBy);
    // Rows that tie come in no fixed order either.
    if (order.length && !query.orderBy.some(({ by }) => /^id$/i.test(by.path)))
      order.push(`${scope.alias}.rowid * ${1000 + statement.data.random(60_000)} % 65537`);
    const sorted = order.length
      ? `ORDER BY ${order.join()} LIMIT ${query.limit === undefined ? -1 : query.limit + (query.offset ?? 0)}`
      : '';
    this.#rowsSql = `SELECT json_group_array(n) AS list FROM (SELECT ${scope.alias}.rowid AS n FROM ${scope.table} WHERE ${where} ${sorted})`;
  }

  /** The row numbers, in the order they are to be served. */
  rows(...parentId: string[]): number[] {
    const { orderBy, offset = 0, limit = Infinity } = this.query;
    const rows = JSON.parse(this.#prepare(this.#rowsSql).get(...parentId).list);
    return (orderBy ? rows : shuffle(rows, this.scope.statement.data.random)).slice(offset, offset + limit);
  }

  /** `[place among the rows, text, Id]` for each of these rows that has not been deleted since. */
  read(rows: number[], expression: string): Array<[number, string, string]> {
    const id = this.children.length ? `, ${this.scope.alias}.Id` : '';
    const statement = this.#prepare(`SELECT listed.key, ${expression}${id} ${this.#fromListed()}`);
    statement.setReturnArrays(true);
    return statement.all(JSON.stringify(rows));
  }

  /** Appends the text of these rows to a table. */
  copy(rows: number[], expression: string, table: string) {
    return this.#prepare(`INSERT INTO ${table} SELECT ${expression} ${this.#fromListed()}`).run(JSON.stringify(rows));
  }

  /** The expression for a record's JSON, short of its closing brace. */
  json(epochDates = false) {
    if (!this.#json.has(epochDates)) this.#json.set(epochDates, concat(openRecord(this.scope, this.paths, epochDates)));
    return this.#json.get(epochDates);
  }

  #fromListed() {
    const { table, alias, visible } = this.scope;
    return `FROM json_each(?) listed CROSS JOIN ${table} ON ${alias}.rowid = listed.value WHERE ${visible}`;
  }

  #prepare(sql: string) {
    if (!this.#prepared.has(sql)) this.#prepared.set(sql, this.scope.statement.data.store.db.prepare(sql));
    return this.#prepared.get(sql);
  }
}

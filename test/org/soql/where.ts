import { isSortable } from '../schema/describe.ts';
import { compileComparison, negate } from './comparison.ts';
import { Scope } from './scope.ts';
import { AGGREGATES, comparable, compileTerm } from './terms.ts';

const NOT_INNER = /^(Task|Event|Note|Attachment)$/;

function semiJoin(scope: Scope, { left, operator, subquery }, place) {
  const { statement } = scope;
  const refuse = (message: string, code = 'MALFORMED_QUERY') => statement.fail(code, message, left.at);
  if (place.inner) refuse('Nesting of semi join sub-selects is not supported');
  if (place.refusal) refuse(place.refusal);
  if (++place.count.joins > 2) refuse('Maximum 2 semi join sub-selects are allowed');
  const inner = new Scope(statement, statement.object(subquery.from), subquery.alias);
  if (NOT_INNER.test(inner.object.name))
    refuse(`Entity '${inner.object.name}' is not supported for semi join inner selects`, 'INVALID_TYPE');
  if (inner.object === scope.object) refuse('The inner and outer selects should not be on the same object type');
  const [selected] = subquery.select;
  if (
    subquery.select.length > 1 ||
    !selected.path ||
    selected.fn ||
    subquery.orderBy ||
    subquery.groupBy ||
    subquery.limit !== undefined
  )
    refuse('A semi join sub-select takes one field, and no COUNT, ORDER BY or LIMIT');
  const [outerSide, innerSide] = [compileTerm(scope, left), compileTerm(inner, selected)];
  if (outerSide.hops?.length)
    refuse(`The left operand '${left.path}' cannot have more than one level of relationships`);
  if (innerSide.hops.length)
    refuse(`The inner select field '${selected.path}' cannot have more than one level of relationships`);
  const [outerTypes, innerTypes] = [outerSide, innerSide].map(({ field }) =>
    field.type === 'id' ? [field.object] : field.to,
  );
  if (!outerTypes.some((type) => innerTypes.includes(type)))
    refuse(
      `The selected field '${selected.path}' in the subquery and the left operand field in the where expression in the outer query '${left.path}' should point to the same object type`,
      'INVALID_FIELD',
    );
  const test = `${outerSide.sql} IN (SELECT ${innerSide.sql} FROM ${inner.table} WHERE ${innerSide.sql} IS NOT NULL AND ${compileWhere(inner, subquery, { inner: true })})`;
  return operator === 'IN' ? test : negate(test);
}

/** Joins in halves, as SQLite limits the depth of an expression. */
function joinAll(parts: string[], word: string): string {
  const half = parts.length >> 1;
  return half ? `(${joinAll(parts.slice(0, half), word)} ${word} ${joinAll(parts.slice(half), word)})` : parts[0];
}

export function compileCondition(scope: Scope, condition, place): string {
  const under = (word: string) => ({
    ...place,
    refusal: `Semi join sub-selects are not allowed with the '${word}' operator`,
  });
  if (condition.not) return negate(compileCondition(scope, condition.not, under('NOT')));
  if (condition.join)
    return joinAll(
      condition.parts.map((part) => compileCondition(scope, part, condition.join === 'OR' ? under('OR') : place)),
      condition.join,
    );
  if (!place.having && AGGREGATES.test(condition.left.fn))
    scope.statement.fail('MALFORMED_QUERY', 'aggregate functions are not allowed in WHERE', condition.left.at);
  return condition.subquery ? semiJoin(scope, condition, place) : compileComparison(scope, condition);
}

/** Whether every row that passes must have one of these fields among given values. */
function pins(condition, fields: RegExp) {
  if (!condition || condition.not) return false;
  if (condition.join) return condition.parts[condition.join === 'AND' ? 'some' : 'every']((part) => pins(part, fields));
  return fields.test(condition.left.path) && /^(=|IN)$/.test(condition.operator);
}

/** Without Query All Files, links need a filter, and a file that is not named shows only to its owner. */
function fileVisibility({ statement, object, alias }: Scope, where) {
  if (statement.data.features.queryAllFiles || statement.direct) return [];
  if (object.name === 'ContentDocumentLink' && !pins(where, /^(Id|ContentDocumentId|LinkedEntityId)$/i))
    statement.fail(
      'MALFORMED_QUERY',
      "Implementation restriction: ContentDocumentLink requires a filter by a single Id on ContentDocumentId or LinkedEntityId using the equals operator or multiple Id's using the IN operator.",
    );
  if (!/^Content(Version|Document)$/.test(object.name) || pins(where, /^(Id|ContentDocumentId)$/i)) return [];
  return [`${alias}.OwnerId = '${statement.data.userId}'`];
}

export function compileWhere(scope: Scope, query, place: { inner?: boolean; child?: boolean } = {}) {
  const tests = [scope.visible, ...(place.child ? [] : fileVisibility(scope, query.where))];
  const { emptyUnlessFilteredBy } = scope.object;
  if (emptyUnlessFilteredBy && !pins(query.where, emptyUnlessFilteredBy)) tests.push('0');
  if (query.scope === 'mine') tests.push(`${scope.alias}.OwnerId = '${scope.statement.data.userId}'`);
  const refusal = place.child && 'Semi join sub-selects are only allowed at the top level WHERE expressions';
  if (query.where) tests.push(compileCondition(scope, query.where, { ...place, refusal, count: { joins: 0 } }));
  return tests.join(' AND ');
}

export function compileOrder(scope: Scope, orderBy = []) {
  return orderBy.map(({ by, descending, nullsLast }) => {
    const term = compileTerm(scope, by);
    if (!isSortable(term.field))
      scope.statement.fail('INVALID_FIELD', `field '${term.field.name}' can not be sorted in a query call`, by.at);
    const nulls = term.field.type === 'id' && !term.hops?.length ? '' : nullsLast ? 'NULLS LAST' : 'NULLS FIRST';
    return `${comparable(term)} ${descending ? 'DESC' : 'ASC'} ${nulls}`;
  });
}

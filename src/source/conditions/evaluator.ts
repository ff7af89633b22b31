/** Evaluates conditions: the SOQL that selects from a source folder, the record filters, and the `where` of a `set`. */
import { isNumeric } from '../../core/numbers.ts';
import { compileComparison, type Literal, type Operand, type Test } from './comparison.ts';
import { periodOf } from './dates.ts';
import { applyFunction, commonType, valueAs } from './functionStore.ts';
import { UnsupportedCondition, type Expression, type Operator, type Subquery } from './syntax.ts';

/** Where a condition finds its values, in records of the type `R`. */
export type Scope<R> = {
  /** `asksIfEmpty` says that the condition only asks whether the field has a value. */
  field(path: string, use: { asksIfEmpty: boolean }): Operand<R> | Promise<Operand<R>>;
  /** Set for SOQL that must select what an org would. A record filter has no relative dates and no semi-joins. */
  soql?: { now: Date; idsOf(subquery: Subquery): Promise<Test<string>> };
};

/** As in SOQL, there is no third truth value: `NOT Amount > 5` holds for a record that has no amount. */
export async function compileCondition<R>(condition: Expression, scope: Scope<R>): Promise<Test<R>> {
  switch (condition.kind) {
    case 'and':
    case 'or': {
      const tests = await Promise.all(condition.parts.map((part) => compileCondition(part, scope)));
      if (condition.kind === 'and') return (record) => tests.every((test) => test(record));
      return (record) => tests.some((test) => test(record));
    }
    case 'not': {
      const negated = await compileCondition(condition.part, scope);
      return (record) => !negated(record);
    }
    case 'comparison': {
      const { left, operator, right } = condition;
      const asksIfEmpty = right.every((value) => value.kind === 'literal' && !value.text);
      const operand = await compileValue(left, scope, { asksIfEmpty });
      if (scope.soql) return soqlComparison(operand, operator, right, scope.soql.now);
      if (right.every((value) => value.kind === 'literal')) {
        const literals = right.map(({ text }) => text);
        return filterComparison(operand, operator, literals);
      }
      const others = await Promise.all(right.map((value) => compileValue(value, scope)));
      // In `100 < Amount` it is the right side that says how to compare: as numbers, as dates or as text.
      const typed = left.kind === 'literal' ? { ...others[0]!, valueIn: operand.valueIn } : operand;
      return (record) => {
        const values = others.map(({ valueIn }) => valueIn(record));
        return filterComparison(typed, operator, values)(record);
      };
    }
    case 'semiJoin': {
      if (!scope.soql) throw new UnsupportedCondition('unexpected', 'SELECT');
      const { valueIn } = await compileValue(condition.left, scope);
      const isSelected = await scope.soql.idsOf(condition.subquery);
      return (record) => isSelected(valueIn(record) ?? '');
    }
    default: {
      // A field on its own means "has a value", or "is true". A computed number must also differ from 0.
      const { type, valueIn } = await compileValue(condition, scope, { asksIfEmpty: true });
      if (type === 'boolean') return (record) => valueIn(record) === 'true';
      if (isNumeric(type) && condition.kind !== 'name') return (record) => Boolean(Number(valueIn(record)));
      return (record) => Boolean(valueIn(record));
    }
  }
}

async function compileValue<R>(value: Expression, scope: Scope<R>, use = { asksIfEmpty: false }): Promise<Operand<R>> {
  switch (value.kind) {
    case 'name':
      return scope.field(value.name, use);
    case 'literal':
      return { name: String(value.text), type: value.type, ignoreCase: false, valueIn: () => value.text };
    case 'call':
      return applyFunction(value.name, await Promise.all(value.parameters.map((one) => compileValue(one, scope))));
    case 'case': {
      const isMet = await compileCondition(value.when, scope);
      const [first, otherwise] = [await compileValue(value.value, scope), await compileValue(value.otherwise, scope)];
      const type = commonType([first, otherwise]);
      return {
        name: 'CASE',
        type,
        ignoreCase: first.ignoreCase || otherwise.ignoreCase,
        valueIn: (record) => valueAs(type, isMet(record) ? first : otherwise, record),
      };
    }
    default: {
      const isMet = await compileCondition(value, scope);
      return { name: value.kind, type: 'boolean', ignoreCase: false, valueIn: (record) => String(isMet(record)) };
    }
  }
}

function soqlComparison<R>(operand: Operand<R>, operator: Operator, right: Expression[], now: Date): Test<R> {
  const literals = right.map((value): Literal => {
    if (value.kind === 'name') return periodOf(value.name, now);
    if (value.kind !== 'literal') throw new UnsupportedCondition('unsupported', operand.name);
    return value.type === 'date' ? periodOf(value.text!, now) : value.text;
  });
  if (operand.type !== 'boolean') return compileComparison(operand, operator, literals);
  // To SOQL, a checkbox that is null is one that is false.
  const checkbox = { ...operand, valueIn: (record: R) => operand.valueIn(record) ?? 'false' };
  const states = literals.map((literal) => literal ?? 'false');
  return compileComparison(checkbox, operator, states);
}

/** Unlike SOQL, a record filter may compare a field with text that is no value of its type, as in `CloseDate > '2024'`. */
function filterComparison<R>(operand: Operand<R>, operator: Operator, literals: Literal[]): Test<R> {
  try {
    return compileComparison(operand, operator, literals);
  } catch (error) {
    if (!(error instanceof UnsupportedCondition)) throw error;
    if (literals.length === 1) return compileComparison({ ...operand, type: 'string' }, operator, literals);
    // The other values of the list are still compared by the field's type.
    const tests = literals.map((literal) => filterComparison(operand, operator, [literal]));
    return (record) => tests.some((test) => test(record));
  }
}

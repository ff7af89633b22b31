/** The shape of a condition, whether it comes from SOQL or from a record filter, and its AND, OR and NOT. */

export type Test<R> = (record: R) => boolean;

export type Condition<Leaf> =
  | { kind: 'and' | 'or'; parts: Array<Condition<Leaf>> }
  | { kind: 'not'; part: Condition<Leaf> }
  | { kind: 'leaf'; leaf: Leaf };

/** A condition cannot be evaluated. The message is a phrase for an error that names the condition's place. */
export class UnsupportedCondition extends Error {}

export function leavesOf<Leaf>(condition: Condition<Leaf>): Leaf[] {
  if (condition.kind === 'leaf') return [condition.leaf];
  return condition.kind === 'not' ? leavesOf(condition.part) : condition.parts.flatMap(leavesOf);
}

/** SOQL has no third truth value: `NOT Amount > 5` holds for a record that has no amount. */
export function compileCondition<Leaf, R>(condition: Condition<Leaf>, testOf: (leaf: Leaf) => Test<R>): Test<R> {
  if (condition.kind === 'leaf') return testOf(condition.leaf);
  if (condition.kind === 'not') {
    const negated = compileCondition(condition.part, testOf);
    return (record) => !negated(record);
  }
  const tests = condition.parts.map((part) => compileCondition(part, testOf));
  if (condition.kind === 'and') return (record) => tests.every((test) => test(record));
  return (record) => tests.some((test) => test(record));
}

import { expect } from 'chai';
import * as fc from 'fast-check';
import { expandLogic } from '../../src/select/plan/logic.ts';

const COUNT = 5;
const SETTINGS = { seed: 7, numRuns: 500 };
const expand = (logic: string, count = COUNT) => expandLogic(logic, count, 'logic');

const { formula } = fc.letrec((tie) => ({
  formula: fc.oneof(
    { maxDepth: 3 },
    fc.integer({ min: 1, max: COUNT }),
    fc.record({
      operator: fc.constantFrom('AND', 'OR', 'and', 'Or'),
      gap: fc.constantFrom(' ', '  ', '\t'),
      operands: fc.array(tie('formula'), { minLength: 1, maxLength: 3 }),
    }),
  ),
}));
const textOf = (node) =>
  typeof node === 'number' ? `${node}` : `(${node.operands.map(textOf).join(node.gap + node.operator + node.gap)})`;
const holds = (node, met: number[]) =>
  typeof node === 'number'
    ? met.includes(node)
    : node.operands[/and/i.test(node.operator) ? 'every' : 'some']((operand) => holds(operand, met));

describe('filter logic', () => {
  it('expands to groups that are true exactly when the logic is', () => {
    const property = fc.property(formula, fc.subarray([1, 2, 3, 4, 5]), (node, met) => {
      const groups = expand(textOf(node));
      expect(groups.some((group) => group.every((position) => met.includes(position)))).to.equal(holds(node, met));
    });
    fc.assert(property, SETTINGS);
  });

  it('gives any other text groups in range, or its own error', () => {
    const token = fc.oneof(fc.constantFrom('1', '2', '0', '9', 'AND', 'OR', 'NOT', '(', ')', ' ', '%s'), fc.string());
    const property = fc.property(fc.array(token), (tokens) => {
      let groups;
      try {
        groups = expand(tokens.join(' '));
      } catch (error) {
        return void expect(error.name).to.equal('BadLogicError');
      }
      for (const position of groups.flat()) expect(position).to.be.within(1, COUNT);
    });
    fc.assert(property, SETTINGS);
  });

  it('keeps a group that another one contains, since it has a path of its own', () => {
    expect(expand('1 OR (2 AND 1) OR 1')).to.deep.equal([[1], [1, 2]]);
  });

  const pairs = Array.from({ length: 7 }, (_, index) => `(${2 * index + 1} OR ${2 * index + 2})`);
  for (const [logic, cause] of [
    ['', 'ends where'],
    ['1 AND', 'ends where'],
    ['(1 OR 2', 'ends where AND, OR or ")"'],
    ['1 2', 'has "2" where AND or OR'],
    ['1 AND 2 OR 3', 'no parentheses'],
    ['NOT 1', 'NOT is not supported'],
    [`${'('.repeat(21)}1${')'.repeat(21)}`, 'more than 20 parentheses'],
    ['1 OR '.repeat(300), 'longer than 1000'],
    [pairs.join(' AND '), 'more than 100 ORed groups'],
  ]) {
    it(`refuses "${logic.slice(0, 24)}"`, () => expect(() => expand(logic, 14)).to.throw(cause));
  }
});

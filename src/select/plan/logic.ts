import type { SfError } from '@salesforce/core/sfError';
import { bundle } from '../../core/messages.ts';

const messages = bundle('select');

const MAX_LOGIC_LENGTH = 1000;
const MAX_LOGIC_DEPTH = 20;
const MAX_LOGIC_GROUPS = 100;

/** ORed groups, each of ANDed positions in rising order. */
type Groups = number[][];

/** Expands filter logic such as `(1 OR 2) AND 3` over `count` criteria. `place` says where it was written. */
export function expandLogic(logic: string, count: number, place: string): Groups {
  const badLogic = (key: string, ...tokens: Array<string | number>): SfError =>
    messages.createError('error.badLogic', [place, messages.getMessage(`logic.${key}`, tokens)]);
  if (logic.length > MAX_LOGIC_LENGTH) throw badLogic('tooLong', MAX_LOGIC_LENGTH);
  const tokens: string[] = logic.toUpperCase().match(/\d+|[A-Z]+|\S/g) ?? [];
  const unexpected = (token: string | undefined, wanted: string): SfError =>
    token === undefined ? badLogic('endsEarly', logic, wanted) : badLogic('unexpected', logic, token, wanted);

  function operand(depth: number): Groups {
    const token = tokens.shift();
    if (token === 'NOT') throw badLogic('not');
    if (token === '(') {
      if (depth === MAX_LOGIC_DEPTH) throw badLogic('tooDeep', MAX_LOGIC_DEPTH);
      const groups = expression(depth + 1);
      const closing = tokens.shift();
      if (closing !== ')') throw unexpected(closing, messages.getMessage('logic.closing'));
      return groups;
    }
    if (!token || !/^\d+$/.test(token)) throw unexpected(token, messages.getMessage('logic.operand'));
    if (Number(token) < 1 || Number(token) > count) throw badLogic('noCriterion', logic, token, count);
    return [[Number(token)]];
  }

  function expression(depth: number): Groups {
    let groups = operand(depth);
    const [operator] = tokens;
    while (tokens[0] === 'AND' || tokens[0] === 'OR') {
      if (tokens.shift() !== operator) throw badLogic('mixed', logic);
      const right = operand(depth);
      groups = distinct(operator === 'OR' ? [...groups, ...right] : distribute(groups, right));
      if (groups.length > MAX_LOGIC_GROUPS) throw badLogic('tooManyGroups', MAX_LOGIC_GROUPS);
    }
    return groups;
  }

  const groups = expression(0);
  if (tokens.length > 0) throw unexpected(tokens[0], messages.getMessage('logic.operator'));
  return groups;
}

/** `(1 OR 2) AND 3` becomes `(1 AND 3) OR (2 AND 3)`. */
const distribute = (left: Groups, right: Groups): Groups => left.flatMap((a) => right.map((b) => [...a, ...b]));

function distinct(groups: Groups): Groups {
  const sorted = groups.map((group) => [...new Set(group)].sort((a, b) => a - b));
  return [...new Map(sorted.map((group) => [group.join(), group])).values()];
}

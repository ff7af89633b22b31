import type { ObjectDescribe } from '../schema/describe.ts';
import { defaultKey, referenceKeys } from '../schema/keys.ts';
import { ruleOf } from '../schema/rules.ts';

/** The parts of every key that export may write for a parent that the plan does not list. */
export const keyPartsOf = (describe: ObjectDescribe): string[] =>
  [defaultKey(describe), ...referenceKeys(describe), ruleOf(describe.name).tieBreak ?? []].flat();

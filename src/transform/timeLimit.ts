import { createContext, Script } from 'node:vm';
import { bundle } from '../core/messages.ts';

const messages = bundle('transform');

const MAX_SECONDS = 5;

const script = new Script('work()');
let scope: { work?: () => unknown } | undefined;

/**
 * Runs work that uses a regular expression of the user's. Only a script's time limit can stop one that backtracks
 * without end. `source` says where the expression is written.
 */
export function withTimeLimit<T>(source: string, work: () => T): T {
  scope ??= createContext({});
  scope.work = work;
  try {
    return script.runInContext(scope, { timeout: MAX_SECONDS * 1000 }) as T;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
    throw messages.createError('error.slowPattern', [source, MAX_SECONDS]);
  } finally {
    scope.work = undefined;
  }
}

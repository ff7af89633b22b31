// What pausing and restoring share: only a read of the org says whether a switch has taken effect.
import { bundle } from '../core/messages.ts';
import { RequestFailedError, UnansweredError } from '../org/errors.ts';
import { isRefusal } from '../org/faults.ts';
import type { SetupApi } from '../org/setup/setupApi.ts';
import { rowErrorOf, type RowError } from '../org/writer.ts';
import type { Switcher, SwitchErrors, SwitchState } from './model.ts';
import type { Switch } from './pauseList.ts';

const messages = bundle('automation');

export const MAX_TRIES = 4;

const PASSING_ERRORS = ['UNABLE_TO_LOCK_ROW', 'UNKNOWN_EXCEPTION', 'SERVER_UNAVAILABLE', 'PROCESSING_HALTED'];

/** A switch that is not where it should be, and why. */
export type SwitchFailure = { item: Switch; cause: string };

export async function thoseIn(
  state: SwitchState,
  api: SetupApi,
  switcher: Switcher,
  items: Switch[],
): Promise<Switch[]> {
  if (items.length === 0) return [];
  const states = await switcher.read(api, items);
  return items.filter((_, index) => states[index] === state);
}

/** The error of each item that `request` reports one for. A refusal of the whole request is an error of every item. */
export function errorsBySwitch(
  items: Switch[],
  request: Promise<SwitchErrors>,
): Promise<SwitchErrors | UnansweredError> {
  return request.catch((error: unknown) => {
    if (error instanceof UnansweredError) return error;
    if (!isRefusal(error)) throw error;
    return new Map(items.map((item) => [item, rowErrorOf(error)]));
  });
}

export const isWorthRetrying = (error?: RowError): boolean => !error || PASSING_ERRORS.includes(error.code);

/** For a switch that has not taken effect. */
export const causeOfRefusal = (error?: RowError): string =>
  error ? `${error.code}: ${error.message}` : messages.getMessage('noEffect');

export const causeOfError = (error: unknown): string =>
  error instanceof RequestFailedError ? `${error.errorCode}: ${error.detail}` : (error as Error).message;

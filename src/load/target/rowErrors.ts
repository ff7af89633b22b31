// Tells apart the errors with which the org rejects a row, by what may help.
import type { RowError } from '../../org/writer.ts';

/** The org could not read one of the values, which fails the whole call. */
export const UNREADABLE_VALUE = 'JSON_PARSER_ERROR';

const AUTOMATION_FAILED = new Set(['CANNOT_INSERT_UPDATE_ACTIVATE_ENTITY', 'CANNOT_EXECUTE_FLOW_TRIGGER']);

/** Salesforce's own wording. A trigger's name or message may also speak of a limit, as in "Credit limit exceeded". */
const GOVERNOR_LIMIT = /LimitException|\bLimit Exceeded|LIMIT_EXCEEDED|Too many \w+[\w ]*: \d|CPU time limit|heap size/;

export const needsSmallerBatch = ({ code, message }: RowError): boolean =>
  code === UNREADABLE_VALUE || (AUTOMATION_FAILED.has(code) && GOVERNOR_LIMIT.test(message));

/** A trigger or a flow that meets a lock reports it under a code of its own, and names the lock in the message. */
export const isLockError = ({ code, message }: RowError): boolean =>
  code === 'UNABLE_TO_LOCK_ROW' || message.includes('UNABLE_TO_LOCK_ROW');

export const needsPause = (error: RowError): boolean => isLockError(error) || error.code === 'TOO_MANY_APEX_REQUESTS';

/** Bulk cannot pass the alert of a duplicate rule, and REST can. */
export const mayPassOverRest = (error: RowError): boolean =>
  needsPause(error) || needsSmallerBatch(error) || error.code === 'DUPLICATES_DETECTED';

/** Under `allOrNone`, the row failed only because another row of its batch did. */
export const wasRolledBack = ({ code }: RowError): boolean => code === 'ALL_OR_NONE_OPERATION_ROLLED_BACK';

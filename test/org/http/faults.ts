import { ApiError, RowError } from '../errors.ts';
import type { LoggedRequest } from './log.ts';

export type Fault = {
  kind: keyof typeof faultKinds;
  /** `index` counts the requests since the fault was set, from 0. Without it, every request matches. */
  when?: (request: LoggedRequest, index: number) => boolean;
  times?: number;
  /** Without this, a test fails if the fault never fires. */
  mayNotFire?: boolean;
  /** For 'apex-limit': writes of more rows than this fail. */
  batchSize?: number;
  /** For 'row-lock': which rows fail. Every second one, from the first, by default. */
  rows?: (index: number, values: object) => boolean;
  /** For 'row-lock' and 'apex-limit': the automation that meets the error, and reports it under its own code. */
  through?: 'trigger' | 'flow';
  /** For 'late-commit'. Without it, the commit waits for `release()`. */
  delayMs?: number;
  /** For 'redirect': where to. The request's path is added to it. */
  location?: string;
};

export const dailyLimit = () => new ApiError('REQUEST_LIMIT_EXCEEDED', 'TotalRequests Limit exceeded.', 403);
export const concurrencyLimit = () =>
  new ApiError('REQUEST_LIMIT_EXCEEDED', 'ConcurrentPerOrgLongTxn Limit exceeded.', 403);

const NO_LOCK = 'unable to obtain exclusive access to this record or 1 records';

function lockError({ through }: Fault) {
  if (through === 'trigger')
    return new RowError(
      'CANNOT_INSERT_UPDATE_ACTIVATE_ENTITY',
      `RollUp: execution of AfterInsert\n\ncaused by: System.DmlException: Update failed. First exception on row 0; first error: UNABLE_TO_LOCK_ROW, ${NO_LOCK}: []`,
    );
  if (through === 'flow')
    return new RowError(
      'CANNOT_EXECUTE_FLOW_TRIGGER',
      `The "Roll Up" flow failed when it tried to update records: UNABLE_TO_LOCK_ROW: ${NO_LOCK}.`,
    );
  return new RowError('UNABLE_TO_LOCK_ROW', NO_LOCK);
}

const limitError = ({ through }: Fault) =>
  through === 'flow'
    ? new RowError('CANNOT_EXECUTE_FLOW_TRIGGER', 'The "Roll Up" flow failed. Limit Exceeded')
    : new RowError('CANNOT_INSERT_UPDATE_ACTIVATE_ENTITY', 'System.LimitException: Too many SOQL queries: 101');

const writes = (request: LoggedRequest) => request.isWrite;

/**
 * What each kind does. `fits` narrows the requests that it can strike; `refuse` responds in place of the org, `sabotage`
 * fails rows, and `transport` is what becomes of the connection.
 */
const faultKinds = {
  unavailable: { refuse: () => new ApiError('SERVER_UNAVAILABLE', 'Server temporarily unavailable', 503) },
  'server-error-after-commit': { transport: 'server-error' },
  'expired-token': { fits: (request) => request.api !== 'oauth', prepare: (org) => org.session.expire() },
  'concurrency-limit': { fits: (request) => request.api !== 'oauth', refuse: concurrencyLimit },
  'daily-limit': { fits: (request) => request.api !== 'oauth', refuse: dailyLimit },
  'query-timeout': {
    fits: (request) => request.soql.length > 0,
    queryError: new ApiError('QUERY_TIMEOUT', 'Your query request was running for too long.'),
  },
  'row-lock': {
    fits: writes,
    sabotage:
      ({ rows = (index) => index % 2 === 0, ...fault }: Fault) =>
      (index, _count, record) =>
        rows(index, record.values) ? lockError(fault) : undefined,
  },
  'apex-limit': {
    fits: (request, { batchSize = 50 }: Fault) =>
      request.writes.reduce((sum, write) => sum + write.rows, 0) > batchSize,
    sabotage:
      ({ batchSize = 50, ...fault }: Fault) =>
      (_index, count) =>
        count > batchSize ? limitError(fault) : undefined,
  },
  'storage-full': {
    fits: (request) => request.writes.some(({ operation }) => operation === 'insert' || operation === 'upsert'),
    sabotage: () => (_index, _count, record) =>
      record.values.Id ? undefined : new RowError('STORAGE_LIMIT_EXCEEDED', 'storage limit exceeded'),
  },
  'cut-download': { transport: 'cut' },
  'drop-before-commit': { transport: 'drop-before' },
  'drop-after-commit': { transport: 'drop-after' },
  'late-commit': { transport: 'late' },
  redirect: { transport: 'redirect' },
};

/** A fault that has been set, and the test's handle on it. */
export class ArmedFault {
  options: Fault;
  /** The requests that it struck. */
  requests: LoggedRequest[] = [];
  #seen = 0;
  #cleared = false;
  #release = Promise.withResolvers<void>();
  #committed = Promise.withResolvers<void>();

  constructor(options: Fault) {
    if (!faultKinds[options.kind]) throw new Error(`No such kind of fault: ${options.kind}`);
    this.options = options;
  }

  get kind() {
    return faultKinds[this.options.kind];
  }

  /** How many times it struck. */
  get fired() {
    return this.requests.length;
  }

  /** Settles when a late commit has happened. */
  get committed() {
    return this.#committed.promise;
  }

  /** Lets a late commit happen, and settles when it has. */
  release() {
    this.#release.resolve();
    return this.fired ? this.committed : Promise.resolve();
  }

  clear() {
    this.#cleared = true;
  }

  wants(request: LoggedRequest) {
    const { when = () => true, times = 1 } = this.options;
    const index = this.#seen++;
    return (
      !this.#cleared &&
      this.fired < times &&
      (this.kind.fits?.(request, this.options) ?? true) &&
      Boolean(when(request, index))
    );
  }

  async commitLate(commit: () => Promise<unknown>) {
    const { delayMs } = this.options;
    await (delayMs === undefined
      ? this.#release.promise
      : Promise.race([this.#release.promise, new Promise((resolve) => setTimeout(resolve, delayMs).unref())]));
    await commit().finally(this.#committed.resolve);
  }
}

/** What a command and its job say to each other. They run in different threads, so only plain data passes between them. */
import type { MessagePort } from 'node:worker_threads';
import { SfError } from '@salesforce/core/sfError';
import { createBirpc } from 'birpc';
import type { OrgClient } from '../../org/client.ts';
import type { Progress } from '../../org/context.ts';
import type { Login } from '../../org/login.ts';
import type { JOBS } from '../jobs.ts';

export type JobName = keyof typeof JOBS;
type Run<Name extends JobName> = (typeof JOBS)[Name]['run'];
export type JobResult<Name extends JobName> = Awaited<ReturnType<Run<Name>>>;

/** The arguments that follow the job's context, with a `Login` wherever the job takes an `OrgClient`. */
export type JobArguments<Name extends JobName> =
  Run<Name> extends (context: never, ...args: infer Arguments) => unknown
    ? { [Index in keyof Arguments]: WithLogins<Arguments[Index]> }
    : never;
type WithLogins<T> = T extends OrgClient
  ? Login
  : T extends Record<string, unknown>
    ? { [Key in keyof T]: WithLogins<T[Key]> }
    : T;

/** Without `file`, the job gets a plan with no entries. `variables` are the texts of --var. */
export type PlanSource = { dir: string; file?: string; variables?: string[] };

export type JobRequest = { name: JobName; org: Login; plan?: PlanSource; args: unknown[] };

/** What a job tells its command. */
export type JobListener = Progress & {
  /** The plan has been read, and the job is about to start. */
  begin(stages: readonly string[]): Promise<void>;
  warn(text: string): void;
  /** The clean-up after Ctrl-C takes a while. */
  cleaningUp(): void;
};

/** A function in a request, such as `confirm`, stays with the command. The job calls it by this number. */
export type Callback = { callback: number };

export type CommandSide = JobListener & { callBack(callback: Callback, args: unknown[]): Promise<unknown> };
export type JobSide = {
  run(request: JobRequest): Promise<unknown>;
  /** Takes back the job's temporary changes. A second call finds nothing left to do. */
  cleanUp(): Promise<void>;
};

/** Offers this side's functions on the port, and returns the other side's. */
export const connect = <Other extends object, Own extends object>(port: MessagePort, functions: Own) =>
  createBirpc<Other, Own>(functions, {
    post: (message) => port.postMessage(message),
    on: (listener) => void port.on('message', listener),
    eventNames: ['stage', 'detail', 'warn', 'cleaningUp'] as Array<keyof Other>,
    // `e` is the error with which a call has failed.
    serialize: (message: { e?: Error }) => (message.e ? { ...message, e: errorAsData(message.e) } : message),
    deserialize: (message: { e?: ErrorData }) => (message.e ? { ...message, e: errorFromData(message.e) } : message),
    timeout: -1,
  });

/** A copy of nested objects and lists, in which `replace` has had its turn at each value, from the inside out. */
export function replaceValues(value: unknown, replace: (value: unknown) => unknown): unknown {
  if (Array.isArray(value)) return value.map((item) => replaceValues(item, replace));
  if (typeof value !== 'object' || value === null) return replace(value);
  return replace(Object.fromEntries(Object.entries(value).map(([key, item]) => [key, replaceValues(item, replace)])));
}

/** Node itself would pass on only an error's message and stack. */
type ErrorData = Pick<SfError, 'name' | 'message' | 'stack' | 'actions' | 'exitCode' | 'data' | 'code'> & {
  isSfError: boolean;
  cause?: ErrorData;
};

function errorAsData(error: Error): ErrorData {
  const { name, message, stack, actions, exitCode, data, code } = error as SfError;
  const cause = error.cause instanceof Error ? errorAsData(error.cause) : undefined;
  return { name, message, stack, actions, exitCode, data, code, cause, isSfError: error instanceof SfError };
}

function errorFromData({ isSfError, name, message, stack, code, ...details }: ErrorData): Error {
  const cause = details.cause && errorFromData(details.cause);
  const error = isSfError ? SfError.create({ ...details, message, cause }) : new Error(message, { cause });
  return Object.assign(error, { name, stack, code });
}

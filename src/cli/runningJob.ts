import { once } from 'node:events';
import { MessageChannel } from 'node:worker_threads';
import { bundle } from '../core/messages.ts';
import { connect, replaceValues } from '../job/thread/protocol.ts';
import type { CommandSide, JobListener, JobRequest, JobSide } from '../job/thread/protocol.ts';
import { jobThread } from './jobThread.ts';

const messages = bundle('command');

/** The command's end of one job in the job thread. */
export class RunningJob {
  readonly #thread = jobThread();
  readonly #channel = new MessageChannel();
  readonly #callbacks: Array<(...args: unknown[]) => unknown> = [];
  readonly #job: JobSide;

  constructor(listener: JobListener) {
    this.#job = connect<JobSide, CommandSide>(this.#channel.port1, {
      ...listener,
      callBack: async ({ callback }, args) => await this.#callbacks[callback]!(...args),
    });
    this.#thread.postMessage(this.#channel.port2, [this.#channel.port2]);
  }

  async run(request: JobRequest): Promise<unknown> {
    const sent = replaceValues(request, (value) =>
      typeof value === 'function' ? { callback: this.#callbacks.push(value as () => unknown) - 1 } : value,
    );
    const { promise: crash, reject } = Promise.withResolvers<never>();
    const onCrash = (error: NodeJS.ErrnoException): void => {
      const isOutOfMemory = error.code === 'ERR_WORKER_OUT_OF_MEMORY';
      reject(isOutOfMemory ? messages.createError('error.outOfMemory') : error);
    };
    // The port closes before the thread has ended. Without `ref`, the process would exit then, with code 13 and no message.
    this.#thread.once('error', onCrash).ref();
    try {
      return await Promise.race([this.#job.run(sent as JobRequest), crash]);
    } finally {
      this.#thread.off('error', onCrash).unref();
      this.#channel.port1.close();
    }
  }

  /** For Ctrl-C. Lets the job take back its temporary changes, and ends its thread. Throws if that clean-up fails. */
  async interrupt(): Promise<void> {
    try {
      await this.#job.cleanUp();
    } finally {
      this.#thread.postMessage('exit');
      await once(this.#thread, 'exit');
    }
  }
}

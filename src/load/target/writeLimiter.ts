import type { WriteResult } from '../../org/writer.ts';
import { AT_ONCE } from './batchSizes.ts';
import { isLockError } from './rowErrors.ts';

const CLEAN_RESPONSES_TO_WIDEN = 2;

type Turn = { alone: boolean; hadCompany: boolean; start: () => void };

/**
 * Bounds the write requests in flight by the lock errors that they meet. Automation can lock records that no lookup
 * shows, such as one total that every insert updates. A lock error halves the limit, and clean responses raise it again.
 */
export class WriteLimiter {
  readonly #waiting: Turn[] = [];
  readonly #running = new Set<Turn>();
  #limit = AT_ONCE.rest;
  #timesNarrowed = 0;
  #cleanResponses = 0;

  /** Sends the request when its turn comes. With `alone`, no other request of the job is in flight meanwhile. */
  async run<R extends WriteResult | undefined>(request: () => Promise<R[]>, { alone = false } = {}): Promise<R[]> {
    const { promise: started, resolve: start } = Promise.withResolvers<void>();
    const turn = { alone, hadCompany: false, start };
    this.#waiting.push(turn);
    this.#admit();
    await started;
    const timesNarrowed = this.#timesNarrowed;
    try {
      const results = await request();
      // A request that was under way when the limit fell says nothing about the new limit.
      if (timesNarrowed === this.#timesNarrowed) this.#adjust(turn, results);
      return results;
    } finally {
      this.#running.delete(turn);
      this.#admit();
    }
  }

  #adjust({ hadCompany }: Turn, results: Array<WriteResult | undefined>): void {
    if (!results.some((result) => result?.error && isLockError(result.error))) {
      this.#cleanResponses++;
      if (this.#cleanResponses % CLEAN_RESPONSES_TO_WIDEN === 0) this.#limit = Math.min(AT_ONCE.rest, this.#limit + 1);
    } else if (hadCompany) {
      this.#limit = Math.ceil(Math.min(this.#limit, this.#running.size) / 2);
      this.#cleanResponses = 0;
      this.#timesNarrowed++;
    }
  }

  #admit(): void {
    while (this.#waiting[0] && this.#hasRoomFor(this.#waiting[0])) {
      const turn = this.#waiting.shift()!;
      this.#running.add(turn);
      for (const running of this.#running) running.hadCompany ||= this.#running.size > 1;
      turn.start();
    }
  }

  #hasRoomFor(turn: Turn): boolean {
    const someoneIsAlone = [turn, ...this.#running].some(({ alone }) => alone);
    return this.#running.size < (someoneIsAlone ? 1 : this.#limit);
  }
}

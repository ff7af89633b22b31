/** Salesforce limits the requests that last 20 seconds or more. The smallest orgs allow this many at once. */
const SAFE_LIMIT = 5;
const MAX_LIMIT = 20;
/** Well short of those 20 seconds. */
const SLOW_MS = 5000;
const QUICK_RESPONSES_TO_RAISE_CEILING = 50;

/** Reads and writes last very differently, so each has its own limit. */
export type RequestKind = 'read' | 'write';

type RunningRequest = { kind: RequestKind; started: number };

/**
 * Limits the requests in flight. Those that may turn out long, reads and writes together, stay within what any org
 * allows. A kind's limit rises only while the org responds quickly, and both fall when the org says that it is busy.
 */
export class ConcurrencyLimiter {
  readonly #limits = { read: SAFE_LIMIT, write: SAFE_LIMIT };
  readonly #running = new Set<RunningRequest>();
  readonly #waiting: Array<{ kind: RequestKind; start: (request: RunningRequest) => void }> = [];
  /** The limit on reads and writes together. */
  #ceiling = MAX_LIMIT;
  #quickResponses = 0;
  #backOffs = 0;

  async run<T>(kind: RequestKind, send: () => Promise<T>, isOrgBusy: (error: unknown) => boolean): Promise<T> {
    const request = await new Promise<RunningRequest>((start) => {
      this.#waiting.push({ kind, start });
      this.#startWaiting();
    });
    const backOffsAtStart = this.#backOffs;
    try {
      const response = await send();
      if (!isSlow(request)) this.#raiseLimit(kind);
      return response;
    } catch (error) {
      // A request that began before the last back-off tells nothing about the lower ceiling.
      if (isOrgBusy(error) && backOffsAtStart === this.#backOffs) this.#backOff();
      throw error;
    } finally {
      if (isSlow(request)) this.#limits[kind] = SAFE_LIMIT;
      this.#running.delete(request);
      this.#startWaiting();
    }
  }

  #raiseLimit(kind: RequestKind): void {
    this.#limits[kind] = Math.min(MAX_LIMIT, this.#limits[kind] + SAFE_LIMIT);
    this.#quickResponses++;
    if (this.#quickResponses % QUICK_RESPONSES_TO_RAISE_CEILING === 0) {
      this.#ceiling = Math.min(MAX_LIMIT, this.#ceiling + 1);
    }
  }

  #backOff(): void {
    this.#ceiling = Math.max(1, Math.min(SAFE_LIMIT - 1, Math.floor(this.#ceiling / 2)));
    this.#quickResponses = 0;
    this.#backOffs++;
  }

  #hasRoom(wanted: RequestKind): boolean {
    const running = [...this.#running];
    const mayBeLong = (kind: RequestKind): boolean =>
      this.#limits[kind] === SAFE_LIMIT || running.some((request) => request.kind === kind && isSlow(request));
    return (
      running.length < this.#ceiling &&
      running.filter(({ kind }) => kind === wanted).length < this.#limits[wanted] &&
      (!mayBeLong(wanted) || running.filter(({ kind }) => mayBeLong(kind)).length < SAFE_LIMIT)
    );
  }

  #startWaiting(): void {
    for (;;) {
      const hasRoom = { read: this.#hasRoom('read'), write: this.#hasRoom('write') };
      const index = this.#waiting.findIndex(({ kind }) => hasRoom[kind]);
      if (index < 0) return;
      const { kind, start } = this.#waiting.splice(index, 1)[0]!;
      const request = { kind, started: performance.now() };
      this.#running.add(request);
      start(request);
    }
  }
}

const isSlow = ({ started }: RunningRequest): boolean => performance.now() - started >= SLOW_MS;

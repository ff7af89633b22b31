/** The fewest long requests that any org allows at once. */
const SAFE_WIDTH = 5;
const MAX_WIDTH = 20;
/** Well short of the 20 seconds from which Salesforce counts a request against its cap. */
const SLOW_MS = 5000;
const QUICK_ANSWERS_TO_WIDEN = 50;

/** Reads and writes last very differently, so the org's tolerance of each is learnt apart. */
export type Traffic = 'read' | 'write';

/**
 * Bounds the requests in flight. Those that may turn out long, in both lanes together, stay within what any org
 * allows. A lane widens only while the org answers it quickly, and everything narrows when the org pushes back.
 */
export class Gate {
  readonly #widths = { read: SAFE_WIDTH, write: SAFE_WIDTH };
  readonly #running = new Set<{ lane: Traffic; started: number }>();
  readonly #waiting: Array<{ lane: Traffic; start: () => void }> = [];
  #ceiling = MAX_WIDTH;
  #quickAnswers = 0;
  #backOffs = 0;

  width(lane: Traffic): number {
    return Math.min(this.#ceiling, this.#widths[lane]);
  }

  async pass<T>(lane: Traffic, request: () => Promise<T>, pushedBack: (error: unknown) => boolean): Promise<T> {
    const ticket = { lane, started: 0 };
    await new Promise<void>((resolve) => {
      const start = (): void => {
        ticket.started = performance.now();
        this.#running.add(ticket);
        resolve();
      };
      this.#waiting.push({ lane, start });
      this.#admit();
    });
    const backOffs = this.#backOffs;
    try {
      const answer = await request();
      if (!isSlow(ticket)) this.#widen(lane);
      return answer;
    } catch (error) {
      // Requests that were already under way tell nothing about the narrower width.
      if (pushedBack(error) && backOffs === this.#backOffs) this.#backOff();
      throw error;
    } finally {
      if (isSlow(ticket)) this.#widths[lane] = SAFE_WIDTH;
      this.#running.delete(ticket);
      this.#admit();
    }
  }

  #widen(lane: Traffic): void {
    this.#widths[lane] = Math.min(MAX_WIDTH, this.#widths[lane] + SAFE_WIDTH);
    if (++this.#quickAnswers % QUICK_ANSWERS_TO_WIDEN === 0) this.#ceiling = Math.min(MAX_WIDTH, this.#ceiling + 1);
  }

  #backOff(): void {
    this.#ceiling = Math.max(1, Math.min(SAFE_WIDTH - 1, Math.floor(this.#ceiling / 2)));
    this.#quickAnswers = 0;
    this.#backOffs++;
  }

  #hasRoom(lane: Traffic): boolean {
    const running = [...this.#running];
    const mayBeLong = (kind: Traffic): boolean =>
      this.#widths[kind] === SAFE_WIDTH || running.some((ticket) => ticket.lane === kind && isSlow(ticket));
    return (
      running.length < this.#ceiling &&
      running.filter((ticket) => ticket.lane === lane).length < this.#widths[lane] &&
      (!mayBeLong(lane) || running.filter((ticket) => mayBeLong(ticket.lane)).length < SAFE_WIDTH)
    );
  }

  #admit(): void {
    for (;;) {
      const room = { read: this.#hasRoom('read'), write: this.#hasRoom('write') };
      const next = this.#waiting.findIndex(({ lane }) => room[lane]);
      if (next < 0) return;
      this.#waiting.splice(next, 1)[0]?.start();
    }
  }
}

const isSlow = ({ started }: { started: number }): boolean => performance.now() - started >= SLOW_MS;

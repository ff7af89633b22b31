/** The fewest long requests that any org allows at once. */
const SAFE_WIDTH = 5;
const MAX_WIDTH = 20;
/** Well short of the 20 seconds from which Salesforce counts a request against its cap. */
const SLOW_MS = 5000;

/** Bounds the requests in flight: few at first, more while the org answers quickly, fewer when it pushes back. */
export class Gate {
  #width = SAFE_WIDTH;
  #ceiling = MAX_WIDTH;
  #running = 0;
  readonly #waiting: Array<() => void> = [];

  get width(): number {
    return this.#width;
  }

  async pass<T>(request: () => Promise<T>): Promise<T> {
    await new Promise<void>((resolve) => {
      this.#waiting.push(resolve);
      this.#admit();
    });
    const started = performance.now();
    try {
      return await request();
    } finally {
      const quick = performance.now() - started < SLOW_MS;
      this.#width = Math.min(this.#ceiling, quick ? this.#width + 5 : SAFE_WIDTH - 1);
      this.#running--;
      this.#admit();
    }
  }

  backOff(): void {
    this.#ceiling = this.#width = Math.max(1, Math.min(SAFE_WIDTH - 1, Math.floor(this.#width / 2)));
  }

  #admit(): void {
    while (this.#running < this.#width && this.#waiting.length > 0) {
      this.#running++;
      this.#waiting.shift()?.();
    }
  }
}

/** In a smaller batch, the round trip takes most of the time in any org. */
const FEWEST_ROWS_TIMED = 90;
const BATCHES_REMEMBERED = 5;
const SLOW_MS_A_ROW = 3;

/** Time that this process spends on its own work says nothing about the org, so only its waiting counts. */
const waitedSoFar = (): number => performance.eventLoopUtilization().idle;

/** Learns whether the org is slow to save each row, as it is with triggers. There a smaller batch ends much sooner. */
export class WritePace {
  #msPerRow: number[] = [];

  /** Whether all of the latest batches were slow. */
  get isSlow(): boolean {
    return this.#msPerRow.length > 0 && this.#msPerRow.every((milliseconds) => milliseconds >= SLOW_MS_A_ROW);
  }

  async time<Result>(rows: number, request: () => Promise<Result>): Promise<Result> {
    const before = waitedSoFar();
    const result = await request();
    if (rows >= FEWEST_ROWS_TIMED)
      this.#msPerRow = [...this.#msPerRow, (waitedSoFar() - before) / rows].slice(-BATCHES_REMEMBERED);
    return result;
  }
}

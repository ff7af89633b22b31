import { setTimeout as sleep } from 'node:timers/promises';

const milliseconds = (variable: string, fallback: number): number => {
  const value = Number.parseInt(process.env[variable] ?? '', 10);
  return value >= 0 ? value : fallback;
};

/** Waits before another try: twice as long each time, and unevenly, so that parallel requests do not return together. */
export const pauseBefore = (attempt: number): Promise<void> =>
  sleep(milliseconds('SF_SUBSET_RETRY_DELAY_MS', 250) * 2 ** Math.min(attempt - 1, 6) * (0.75 + Math.random() / 2));

/** How long the org must show no new row before an unanswered insert is taken not to have landed. */
export const quietTime = (): number => milliseconds('SF_SUBSET_QUIET_MS', 3000);

// How long to wait before a retry or a poll, and how long a request can last.

const milliseconds = (variable: string, fallback: number): number => {
  const value = Number.parseInt(process.env[variable] ?? '', 10);
  return value >= 0 ? value : fallback;
};

const firstDelay = (): number => milliseconds('SF_SUBSET_RETRY_DELAY_MS', 250);

/** The wait before another try: twice as long each time, and uneven, so that parallel requests do not return together. */
export const retryDelay = (attempt: number): number =>
  firstDelay() * 2 ** Math.min(attempt - 1, 6) * (0.75 + Math.random() / 2);

export const pauseBefore = (attempt: number): Promise<void> =>
  new Promise((resolve) => setTimeout(resolve, retryDelay(attempt)));

/** The wait before a job is polled again. Each poll is an API call, so the wait grows as the job ages. */
export const pollDelay = (waited: number): number => Math.min(15_000, Math.max(firstDelay() * 2, waited / 5));

/** How long the org must show no new record before an insert with no response is taken to have saved nothing. */
export const quietTime = (): number => milliseconds('SF_SUBSET_QUIET_MS', 3000);

/** Salesforce ends a call after ten minutes, so nothing is saved later than that. */
export const LONGEST_CALL_MS = 10 * 60_000;

import type { MultiStageOutput } from '@oclif/multi-stage-output';
import type { Progress } from '../org/context.ts';
import { printableLine } from './printable.ts';

export type Stages = { title: string; stages: readonly string[] };

/** Progress as the command sees it: it can be paused for other output. */
export type Display = Progress & {
  /** After `paused`, the next stage or detail brings the display back. */
  stop(status: 'completed' | 'failed' | 'paused'): void;
};

const REDRAW_MS = 100;
const LOG_LINE_MS = 10_000;
const SPACED = { paddingRight: 1 };

export const silentDisplay: Display = { stage() {}, detail() {}, stop() {} };

/** For a pipe or a log: a quick run prints no progress, and a long one a line every few seconds, to show that it is alive. */
export function plainDisplay(print: (line: string) => void, now = () => performance.now()): Display {
  let current = '';
  let printedAt = now();
  const printIfDue = (text: string): void => {
    if (now() - printedAt < LOG_LINE_MS) return;
    printedAt = now();
    print(printableLine(text));
  };
  return {
    stage(name) {
      current = name;
      printIfDue(`${name}...`);
    },
    detail: (text) => printIfDue(`${current}... ${text}`),
    stop() {},
  };
}

/** The stages, redrawn in place. */
export async function liveDisplay({ title, stages }: Stages): Promise<Display> {
  const { MultiStageOutput } = await import('@oclif/multi-stage-output');
  let output: MultiStageOutput<{ detail: string }> | undefined;
  let current = stages[0]!;
  let latestDetail = '';
  let redraw: NodeJS.Timeout | undefined;
  let state: 'new' | 'paused' | 'ended' = 'new';

  const draw = (): void => {
    clearTimeout(redraw);
    redraw = undefined;
    if (state === 'ended') return;
    // After a pause, the display starts again from the current stage, with no title.
    output ??= new MultiStageOutput({
      jsonEnabled: false,
      ...(state === 'new' && { title: printableLine(title) }),
      stages: stages.slice(state === 'new' ? 0 : Math.max(0, stages.indexOf(current))),
      design: { icons: { completed: SPACED, failed: SPACED, pending: SPACED } },
      postStagesBlock: [{ type: 'message', get: (data) => data?.detail }],
    });
    output.skipTo(current, { detail: printableLine(latestDetail) });
  };
  draw();
  return {
    stage(name) {
      current = name;
      latestDetail = '';
      draw();
    },
    detail(text) {
      latestDetail = text;
      redraw ??= setTimeout(draw, REDRAW_MS);
    },
    stop(status) {
      clearTimeout(redraw);
      redraw = undefined;
      output?.updateData({ detail: '' });
      output?.stop(status);
      output = undefined;
      state = status === 'paused' ? 'paused' : 'ended';
    },
  };
}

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
const LOG_LINE_MS = 5000;
const SPACED = { paddingRight: 1 };

export const silentDisplay: Display = { stage() {}, detail() {}, stop() {} };

/** A line for each stage, and one every few seconds within a long stage. */
export function plainDisplay(print: (line: string) => void): Display {
  let current: string | undefined;
  let printedAt = performance.now();
  const line = (text: string): void => {
    printedAt = performance.now();
    print(printableLine(text));
  };
  return {
    stage(name) {
      if (name !== current) line(`${name}...`);
      current = name;
    },
    detail(text) {
      if (performance.now() - printedAt >= LOG_LINE_MS) line(`  ${text}`);
    },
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

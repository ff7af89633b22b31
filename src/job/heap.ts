import { getHeapSpaceStatistics, setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

const MB = 1024 * 1024;
/** Holds a page of rows until it is stored. V8 keeps two such spaces, and by itself lets each reach 64 MB. */
const YOUNG_MB = 16;
/** A run that stays below this is spared the pause of shrinking. */
const ROOMY_MB = 280;
const CHECK_MS = 100;
const BALLAST_PIECES = 2000;

let watch: NodeJS.Timeout | undefined;

/**
 * Streamed rows die young, yet V8 answers their steady flow by growing its heap far beyond what is alive. A plugin
 * cannot choose how sf starts Node, so the growth is curbed from within.
 */
export function curbHeapGrowth(): void {
  if (watch) return;
  setFlagsFromString('--heap-growing-percent=50');
  setYoungGrowth(1);
  watch = setInterval(resizeYoungSpace, CHECK_MS).unref();
}

/** Loading sf may have made it too large, and after a long wait V8 leaves it so small that collecting doubles the work. */
function resizeYoungSpace(): void {
  if (youngMB() > YOUNG_MB && process.memoryUsage.rss() > ROOMY_MB * MB) {
    setFlagsFromString('--expose-gc');
    // The only kind of collection that gives the space back.
    runInNewContext("gc({ type: 'major', execution: 'sync', flavor: 'last-resort' })");
  }
  const size = youngMB();
  if (size > YOUNG_MB / 2) return;
  // V8 grows the space once its size in objects has survived. The ballast makes that happen here, and only once.
  setYoungGrowth(Math.floor(YOUNG_MB / size));
  const ballast: unknown[] = [];
  while (youngMB() <= size && ballast.length < BALLAST_PIECES) ballast.push(new Array(2000).fill(0));
  setYoungGrowth(1);
}

const setYoungGrowth = (factor: number): void => setFlagsFromString(`--semi-space-growth-factor=${factor}`);

function youngMB(): number {
  const young = getHeapSpaceStatistics().find(({ space_name }) => space_name === 'new_space');
  return young ? Math.ceil((young.space_used_size + young.space_available_size) / MB) : YOUNG_MB;
}

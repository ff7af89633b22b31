import { setFlagsFromString } from 'node:v8';

/**
 * Streamed rows die young, yet V8 answers their steady flow by growing its heap far beyond what is alive. A plugin
 * cannot choose how sf starts Node, so the growth is curbed from within.
 */
export function curbHeapGrowth(): void {
  setFlagsFromString('--semi-space-growth-factor=1');
  setFlagsFromString('--heap-growing-percent=10');
}

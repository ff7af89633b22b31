import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchEnvironment } from '../test/org/login.ts';

/** Runs a command in `dir`, start-up included, with its output in `log`. */
export async function measure([program, ...args]: string[], { home, dir, log }) {
  const peakFile = join(dir, 'peak');
  writeFileSync(peakFile, '');
  const output = openSync(log, 'w');
  const inherited = Object.entries(process.env).filter(([name]) => !/^(https?_proxy|SF_.*)$/i.test(name));
  const env = {
    ...Object.fromEntries(inherited),
    ...scratchEnvironment(home),
    NODE_OPTIONS: `--import ${new URL('peak.js', import.meta.url)}`,
    BENCH_PEAK_FILE: peakFile,
  };
  const started = performance.now();
  const [status] = await once(spawn(program, args, { cwd: dir, env, stdio: ['ignore', output, output] }), 'close');
  const seconds = (performance.now() - started) / 1000;
  closeSync(output);
  const peakMB = Math.max(...readFileSync(peakFile, 'utf8').split('\n').map(Number)) / 1024;
  return { status, seconds, peakMB };
}

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchEnvironment } from '../test/org/login.ts';

/** Runs a command in `dir`, start-up included, with its output in `log`. */
export async function measure([program, ...args]: string[], { home, dir, log, heapMB = undefined }) {
  const probeFile = join(dir, 'probe');
  writeFileSync(probeFile, '');
  const output = openSync(log, 'w');
  const inherited = Object.entries(process.env).filter(([name]) => !/^(https?_proxy|SF_.*)$/i.test(name));
  const env = {
    ...Object.fromEntries(inherited),
    ...scratchEnvironment(home),
    NODE_OPTIONS: `--import ${new URL('probe.js', import.meta.url)} ${heapMB ? `--max-old-space-size=${heapMB}` : ''}`,
    BENCH_PROBE_FILE: probeFile,
  };
  const started = performance.now();
  const [status] = await once(spawn(program, args, { cwd: dir, env, stdio: ['ignore', output, output] }), 'close');
  const seconds = (performance.now() - started) / 1000;
  closeSync(output);
  // A launcher may start the real process, and then both leave lines.
  const lines = readFileSync(probeFile, 'utf8').match(/.+/g) ?? [];
  const most = (key: string) => Math.max(0, ...lines.map((line) => JSON.parse(line)[key] ?? 0));
  return {
    status,
    seconds: Number(seconds.toFixed(1)),
    cpuSeconds: most('cpuSeconds'),
    rounds: most('rounds'),
    peakMB: most('peakMB'),
  };
}

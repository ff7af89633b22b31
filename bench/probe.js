// Loaded into each contender's process, to note its peak memory, its CPU time and its longest chain of requests.
import { subscribe } from 'node:diagnostics_channel';
import { appendFileSync, readFileSync } from 'node:fs';

/** On Linux, `maxRSS` is never below the size of the process that started this one. */
function peakKB() {
  if (process.platform !== 'linux') return process.resourceUsage().maxRSS;
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))[1]);
}

const note = (figures) => appendFileSync(process.env.BENCH_PROBE_FILE, `${JSON.stringify(figures)}\n`);

const places = new WeakMap();
let rounds = 0;

// The requests may come from a thread that gets no `exit` event, so each longer chain is noted at once.
for (const [start, end] of [
  ['undici:request:create', 'undici:request:headers'],
  ['http.client.request.start', 'http.client.response.finish'],
]) {
  subscribe(start, ({ request }) => places.set(request, rounds + 1));
  subscribe(end, ({ request }) => places.get(request) > rounds && note({ rounds: ++rounds }));
}

process.on('exit', () => {
  const { user, system } = process.cpuUsage();
  note({ peakMB: Math.round(peakKB() / 1024), cpuSeconds: Number(((user + system) / 1e6).toFixed(1)) });
});

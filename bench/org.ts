import { fork } from 'node:child_process';
import { join } from 'node:path';

let started = 0;

/** Starts an org with the benchmark's costs and data, and logs sf in to it under `home`. Ask one thing at a time. */
export async function startOrg(home: string, accounts: number) {
  const name = `org${++started}`;
  const child = fork(join(import.meta.dirname, 'orgProcess.ts'), { execArgv: ['--max-old-space-size=8192'] });
  const ask = (command: string, argument?: unknown) =>
    new Promise((resolve, reject) => {
      const died = () => reject(new Error(`The local org ended during "${command}".`));
      child.once('exit', died).once('message', ({ answer }) => {
        child.off('exit', died);
        resolve(answer);
      });
      child.send({ command, argument });
    });
  return {
    username: await ask('start', { home, name, accounts }),
    traffic: () => ask('traffic'),
    fields: (object: string) => ask('fields', object),
    rows: (object: string) => ask('rows', object),
    stop: () => child.disconnect(),
  };
}

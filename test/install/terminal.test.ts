import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { expect } from 'chai';
import { afterwards, startOrg, workspace } from '../support/index.ts';

/** Runs init over an existing plan on a terminal, which util-linux's `script` provides, and types at its question. */
async function initOnTerminal(keys: string) {
  const org = await startOrg();
  const folder = workspace('{}');
  const command = `stty cols 200 rows 50; "$NODE" "$RUN" init --target-org ${org.username} --from Account`;
  const child = spawn('script', ['--quiet', '--return', '--command', command, '/dev/null'], {
    cwd: folder.dir,
    env: { ...process.env, NODE: process.execPath, RUN: join(import.meta.dirname, '../support/runCommand.ts') },
  });
  afterwards(() => child.kill());
  let screen = '';
  child.stdout.setEncoding('utf8').on('data', (text) => {
    const wasAsked = screen.includes('(y/N)');
    screen += text;
    if (!wasAsked && screen.includes('(y/N)')) child.stdin.write(keys);
  });
  const [status] = await once(child, 'close');
  return { status, screen: stripVTControlCharacters(screen), plan: JSON.parse(folder.read('export.json')) };
}

describe('a command on a terminal', () => {
  it('goes on after a yes, and shows its stages', async () => {
    const { status, screen, plan } = await initOnTerminal('y\r');

    expect(status).to.equal(0);
    expect(screen).to.match(/✔ +Picking keys/);
    expect(plan).to.have.keys('matching', 'objects', 'subset');
  });

  for (const [answer, keys, exitCode] of [
    ['Enter', '\r', 1],
    ['Ctrl-C', '\u0003', 130],
  ] as const) {
    it(`changes nothing after ${answer}`, async () => {
      expect(await initOnTerminal(keys)).to.deep.include({ status: exitCode, plan: {} });
    });
  }
});

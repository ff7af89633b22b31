import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { ConfigAggregator, Lifecycle, StateAggregator } from '@salesforce/core';
import { afterwards } from './cleanup.ts';
import { loadCommand } from './loadCommand.ts';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGBREAK', 'SIGHUP'] as const;

function outcome(printed) {
  // sf itself warns that the local org is not on https.
  const warnings = (printed.warnings ?? [])
    .map((warning) => warning.message ?? warning)
    .filter((text) => !text.startsWith('Using insecure protocol'));
  if (!('message' in printed)) return { status: printed.status, result: printed.result, warnings };
  const { name, message, actions = [], data, stack } = printed;
  return {
    status: printed.exitCode ?? printed.status,
    result: printed.result,
    warnings,
    error: { name, message, actions, data, stack },
  };
}

/** Runs a command in this process with --json, and gives what it printed. It never rejects. */
export async function subset(command: string, ...args: Array<string | string[]>) {
  const listeners = SIGNALS.map((signal) => process.listeners(signal));
  let printed;
  try {
    // sf caches logins, aliases and settings for the life of a process.
    StateAggregator.clearInstance();
    await ConfigAggregator.clearInstance();
    const { Command, config } = await loadCommand(command);
    const instance = new Command([...args.flat().map(String), '--json'], config);
    instance.logJson = (json) => (printed = JSON.parse(JSON.stringify(json)));
    await instance._run();
    printed ??= { status: process.exitCode ?? 0 };
  } catch (error) {
    printed ??= { status: 1, name: error.name, message: error.message, stack: error.stack };
  }
  process.exitCode = undefined;
  Lifecycle.getInstance().removeAllListeners('warning');
  SIGNALS.forEach((signal, index) => {
    for (const listener of process.listeners(signal))
      if (!listeners[index].includes(listener)) process.off(signal, listener);
  });
  return outcome(printed);
}

/** Runs a program with no terminal. Its stdin is closed after `stdin`. */
export function spawnProgram(program: string, args: string[], { env = {}, stdin = '', cwd = undefined } = {}) {
  // Measuring coverage would make the child several times slower.
  const child = spawn(program, args, { cwd, env: { ...process.env, NODE_V8_COVERAGE: '', ...env } });
  const output = { stdout: '', stderr: '' };
  for (const stream of ['stdout', 'stderr'])
    child[stream].setEncoding('utf8').on('data', (text) => (output[stream] += text));
  // The child may end without reading its input.
  child.stdin.on('error', () => {}).end(stdin);
  const done = new Promise<{ status: number | null; signal: string | null; stdout: string; stderr: string }>(
    (resolve, reject) => {
      child.on('error', reject).on('close', (status, signal) => resolve({ status, signal, ...output }));
    },
  );
  afterwards(() => child.kill('SIGKILL') && done);
  return { child, done };
}

/** Runs a command from the sources in a child process. */
export const spawnSubset = (command: string, args: string[] = [], options = {}) =>
  spawnProgram(process.execPath, [join(import.meta.dirname, 'runCommand.ts'), command, ...args], options);

/** Runs a command with --json in a child process. `module` is loaded first, also in the job's thread, to inject a fault. */
async function subsetAfter(module: string, settings: object, command: string, args: string[]) {
  const env = { NODE_OPTIONS: `--import ${import.meta.resolve(module)}`, ...settings };
  return outcome(JSON.parse((await spawnSubset(command, [...args, '--json'], { env }).done).stdout));
}

/** Runs a command on a disk that fills up. `fullDisk.ts` explains `fillsUp`. */
export const subsetOnFullDisk = (fillsUp: 'at once' | number, command: string, ...args: string[]) =>
  subsetAfter('./fullDisk.ts', { SUBSET_TEST_DISK_FILLS: fillsUp }, command, args);

/**
 * Runs a command and steps in at its renames. Those of the file `inUse` fail, `times` times, as they do on Windows while
 * another program has it open. The folder `copyOf` is copied before each rename of an export's swap. Each such rename
 * leaves a numbered folder in `notes`, which holds the copy.
 */
export const subsetWithRenames = (
  settings: { notes: string; inUse?: string; times?: number; copyOf?: string },
  command: string,
  ...args: string[]
) => subsetAfter('./renames.ts', { SUBSET_TEST_RENAMES: JSON.stringify(settings) }, command, args);

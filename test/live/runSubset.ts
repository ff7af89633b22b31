import { execFile } from 'node:child_process';
import { join } from 'node:path';

/** Runs a command of the plugin from its sources, and gives what it printed with --json, whatever its exit code. */
export function runSubset(command: string, ...args: string[]) {
  const program = join(import.meta.dirname, '../support/runCommand.ts');
  return new Promise((resolve, reject) => {
    execFile(process.execPath, [program, command, ...args, '--json'], (error, stdout) => {
      if (stdout) resolve(JSON.parse(stdout));
      else reject(error);
    });
  });
}

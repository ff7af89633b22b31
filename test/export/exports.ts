import { readFileSync } from 'node:fs';
import { expect } from 'chai';
import { subset } from '../support/index.ts';

export const insert = (query: string, more = {}) => ({ query, operation: 'Insert', ...more });

export const attempt = (command: string, org, folder, ...flags: string[]) =>
  subset(command, '-o', org.username, '-d', folder.dir, flags);

/** Runs a command that must succeed. */
export async function run(command: string, org, folder, ...flags: string[]) {
  const outcome = await attempt(command, org, folder, ...flags);
  expect(outcome.status, outcome.error?.stack ?? JSON.stringify(outcome.result)).to.equal(0);
  return outcome;
}

export const header = (folder, name: string) => folder.read(name).replace('\uFEFF', '').split('\n')[0];

/** The bytes of every file outside `.subset/`. */
export const snapshot = (folder) =>
  Object.fromEntries(
    folder
      .list()
      .filter((name) => !name.startsWith('.subset'))
      .map((name) => [name, readFileSync(folder.path(name), 'latin1')]),
  );

/** The files, those in `.subset/` too, that hold the text. */
export const filesHolding = (folder, text: string) =>
  folder.list().filter((name) => readFileSync(folder.path(name), 'latin1').toLowerCase().includes(text.toLowerCase()));

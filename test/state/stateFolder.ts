import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';

/** Every file of a working directory with a digest of its bytes. */
export const digestsOf = (folder) =>
  folder.list().map((name) => `${name} ${hash('sha1', readFileSync(folder.path(name)))}`);

export const transferFiles = (folder) => folder.list().filter((name) => /transfer.*\.csv$/.test(name));

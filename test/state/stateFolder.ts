import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';

/** Every file of a working directory, but for its reports, with a digest of its bytes. */
export const digestsOf = (folder) =>
  folder
    .list()
    .filter((name) => !name.startsWith('reports'))
    .map((name) => `${name} ${hash('sha1', readFileSync(folder.path(name)))}`);

export const transferFiles = (folder) => folder.list().filter((name) => /transfer.*\.csv$/.test(name));

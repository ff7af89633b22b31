// Finds the bytes that a file's row names, and gives their checksum.
import { createHash, hash } from 'node:crypto';
import { existsSync, realpathSync, statSync } from 'node:fs';
import { isAbsolute, relative, resolve, sep } from 'node:path';
import type { Readable } from 'node:stream';
import type { Row } from '../../core/row.ts';
import { NOTE, type FileKind } from '../../plan/files.ts';

/** MD5, because that is what Salesforce gives as a file's `Checksum`. */
export async function checksumOf(bytes: Readable): Promise<string> {
  const md5 = createHash('md5');
  for await (const chunk of bytes) md5.update(chunk as Buffer);
  return md5.digest('hex');
}

/** The checksum of a note or a web link, which has its content in a cell. */
export function checksumOfCells(kind: FileKind, row: Row): string {
  return hash('md5', ((kind === NOTE ? row.Body : row.ContentUrl) ?? '').trim().replaceAll('\r\n', '\n'));
}

/** Hidden folders are out of bounds too: `.subset/`, `.git/` and `.sf/` hold secrets. */
function isWithin(folder: string, path: string): boolean {
  const steps = relative(realpathSync(folder), path);
  return !isAbsolute(steps) && !steps.split(sep).some((step) => step.startsWith('.'));
}

/** The file that a cell names, from the CSV folder or from that of the contents. Undefined unless it lies in the latter. */
export function locate(csvFolder: string, contentsFolder: string, cell: string): string | undefined {
  const contents = resolve(csvFolder, contentsFolder.replaceAll('\\', '/'));
  if (!existsSync(contents)) return undefined;
  return [csvFolder, contents]
    .map((folder) => resolve(folder, cell.trim().replaceAll('\\', '/')))
    .flatMap((path) => (existsSync(path) ? realpathSync(path) : []))
    .find((path) => isWithin(contents, path) && isWithin(csvFolder, path) && statSync(path).isFile());
}

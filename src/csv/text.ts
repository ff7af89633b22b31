import { closeSync, existsSync, openSync, readdirSync, readSync } from 'node:fs';
import { join } from 'node:path';
import { bundle } from '../core/messages.ts';
import { isGarbled } from './cells.ts';

const messages = bundle('csv');

const CHUNK_BYTES = 128 * 1024;

/** The path of `<name>.csv` in any letter case, since a folder made on Windows must run on Linux too. */
export function findCsv(folder: string, name: string): string | undefined {
  const wanted = `${name}.csv`;
  const files = existsSync(folder)
    ? readdirSync(folder).filter((file) => file.toLowerCase() === wanted.toLowerCase())
    : [];
  if (files.includes(wanted)) return join(folder, wanted);
  if (files.length > 1) throw messages.createError('error.twoFiles', [folder, files.join(', ')], [wanted]);
  return files[0] && join(folder, files[0]);
}

export const countLines = (text: string): number => text.match(/\r\n?|\n/g)?.length ?? 0;

/** Gives a failure to read a file, such as one that Excel holds locked, a message with a remedy. */
export function accessing<T>(path: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw messages.createError('error.unreadableFile', [path, (error as NodeJS.ErrnoException).code]);
  }
}

/** A file's text, piece by piece. `line` tells how far the reader has come, for the error. */
export function* textOf(path: string, encoding: string, line: () => number): Generator<string> {
  const decoder = new TextDecoder(encoding, { fatal: true });
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  const file = accessing(path, () => openSync(path, 'r'));
  try {
    for (let size = -1; size !== 0;) {
      size = accessing(path, () => readSync(file, buffer));
      const bytes = buffer.subarray(0, size);
      let text: string;
      try {
        text = decoder.decode(bytes, { stream: size > 0 });
      } catch {
        const [sound = ''] = new TextDecoder(encoding).decode(bytes).split(/(?<=[^\uFFFD])\uFFFD/, 1);
        throw messages.createError('error.wrongEncoding', [path, line() + countLines(sound), encoding]);
      }
      // Any bytes are valid in a one-byte encoding, so a file that is really UTF-8 shows only by its accents.
      if (!encoding.startsWith('utf-') && isGarbled(text))
        throw messages.createError('error.reallyUtf8', [path, encoding]);
      yield text;
    }
  } finally {
    closeSync(file);
  }
}

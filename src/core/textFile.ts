// Reads a file in pieces, as bytes or as text.
import { closeSync, openSync, readSync } from 'node:fs';
import { getBOMEncoding, TextDecoder } from '@exodus/bytes/encoding.js';
import { bundle } from './messages.ts';

const messages = bundle('fileAccess');

const CHUNK_BYTES = 128 * 1024;

/** A file has bytes that are not valid in its encoding. The caller knows which remedy to offer. */
export class UndecodableText extends Error {
  readonly encoding: string;
  readonly line: number;

  constructor(encoding: string, line: number) {
    super(`Line ${line} is not ${encoding} text.`);
    this.encoding = encoding;
    this.line = line;
  }
}

/** A file's path, or a file that is open already and has no path. Its `name` is for messages. */
export type FileToRead = string | { name: string; descriptor: number };

export const nameOfFile = (file: FileToRead): string => (typeof file === 'string' ? file : file.name);

export const countLineBreaks = (text: string): number => text.match(/\r\n?|\n/g)?.length ?? 0;

/** A file's bytes, piece by piece. Each piece is overwritten by the next. */
export function* readBytes(file: FileToRead): Generator<Buffer> {
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  let opened: number | undefined;
  try {
    const descriptor = typeof file === 'string' ? (opened = openSync(file, 'r')) : file.descriptor;
    for (let position = 0; ;) {
      const size = readSync(descriptor, buffer, { position });
      if (size === 0) return;
      position += size;
      yield buffer.subarray(0, size);
    }
  } catch (error) {
    throw messages.createError('error.unreadableFile', [nameOfFile(file), (error as NodeJS.ErrnoException).code]);
  } finally {
    if (opened !== undefined) closeSync(opened);
  }
}

/** A file's text, piece by piece, decoded as the WHATWG standard does: a byte order mark beats the named encoding. */
export function* readText(file: FileToRead, namedEncoding = 'utf-8'): Generator<string> {
  const [start = Buffer.alloc(0)] = readBytes(file);
  const encoding = getBOMEncoding(start) ?? namedEncoding;
  try {
    yield* decode(file, encoding, { fatal: true });
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
    throw new UndecodableText(encoding, firstUndecodableLine(file, encoding));
  }
}

function* decode(file: FileToRead, encoding: string, options: { fatal: boolean }): Generator<string> {
  const decoder = new TextDecoder(encoding, options);
  for (const bytes of readBytes(file)) yield decoder.decode(bytes, { stream: true });
  yield decoder.decode();
}

function firstUndecodableLine(file: FileToRead, encoding: string): number {
  let line = 1;
  for (const text of decode(file, encoding, { fatal: false })) {
    const [valid = ''] = text.split('\uFFFD', 1);
    line += countLineBreaks(valid);
    if (valid.length < text.length) break;
  }
  return line;
}

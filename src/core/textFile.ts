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

export const countLineBreaks = (text: string): number => text.match(/\r\n?|\n/g)?.length ?? 0;

/** A file's bytes, piece by piece. Each piece is overwritten by the next. */
export function* readBytes(path: string): Generator<Buffer> {
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  let file: number | undefined;
  try {
    file = openSync(path, 'r');
    for (;;) {
      const size = readSync(file, buffer);
      if (size === 0) return;
      yield buffer.subarray(0, size);
    }
  } catch (error) {
    throw messages.createError('error.unreadableFile', [path, (error as NodeJS.ErrnoException).code]);
  } finally {
    if (file !== undefined) closeSync(file);
  }
}

/** A file's text, piece by piece, decoded as the WHATWG standard does: a byte order mark beats the named encoding. */
export function* readText(path: string, namedEncoding = 'utf-8'): Generator<string> {
  const [start = Buffer.alloc(0)] = readBytes(path);
  const encoding = getBOMEncoding(start) ?? namedEncoding;
  try {
    yield* decode(path, encoding, { fatal: true });
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
    throw new UndecodableText(encoding, firstUndecodableLine(path, encoding));
  }
}

function* decode(path: string, encoding: string, options: { fatal: boolean }): Generator<string> {
  const decoder = new TextDecoder(encoding, options);
  for (const bytes of readBytes(path)) yield decoder.decode(bytes, { stream: true });
  yield decoder.decode();
}

function firstUndecodableLine(path: string, encoding: string): number {
  let line = 1;
  for (const text of decode(path, encoding, { fatal: false })) {
    const [valid = ''] = text.split('\uFFFD', 1);
    line += countLineBreaks(valid);
    if (valid.length < text.length) break;
  }
  return line;
}

/** A zip whose entries are streamed, one at a time, to files that the caller chooses. */
import { statSync } from 'node:fs';
import type { Readable, Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { promisify } from 'node:util';
import { crc32 } from 'node:zlib';
import { SfError } from '@salesforce/core/sfError';
import type { Entry, ZipFile } from 'yauzl';
import { bundle } from '../../core/messages.ts';

const messages = bundle('sourceFolder');

const MAX_ENTRIES = 200_000;
const MAX_INFLATED_GB = 50;
const MAX_RATIO = 200;
/** A small zip may have any ratio: a file of empty cells shrinks to almost nothing. */
const HARMLESS_BYTES = 100 * 2 ** 20;

/** What is needed to read an entry. The library's own object is several times as large. */
type Location = Pick<Entry, 'relativeOffsetOfLocalHeader' | 'compressedSize' | 'uncompressedSize' | 'crc32'> & {
  isCompressed: boolean;
};

export class ZipArchive {
  readonly path: string;
  readonly #zip: ZipFile;
  readonly #entries = new Map<string, Location>();

  private constructor(path: string, zip: ZipFile) {
    this.path = path;
    this.#zip = zip;
  }

  /** Reads only the zip's directory, so a zip that is past a limit is refused before anything is inflated. */
  static async open(path: string): Promise<ZipArchive> {
    const { openPromise } = await import('yauzl');
    let zip: ZipFile | undefined;
    try {
      zip = await openPromise(path, { autoClose: false });
      const archive = new ZipArchive(path, zip);
      await archive.#readDirectory();
      return archive;
    } catch (error) {
      zip?.close();
      throw error instanceof SfError ? error : unreadable(path, (error as Error).message);
    }
  }

  names(): IteratorObject<string> {
    return this.#entries.keys();
  }

  /** Undefined if there is no such entry. */
  sizeOf(name: string): number | undefined {
    return this.#entries.get(name)?.uncompressedSize;
  }

  /** The library stops an entry that inflates to more than the directory says. */
  async extract(name: string, to: Writable): Promise<void> {
    const entry = this.#entries.get(name)!;
    const { compressedSize: size, isCompressed, uncompressedSize } = entry;
    let checksum = 0;
    async function* sum(pieces: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
      for await (const piece of pieces) {
        checksum = crc32(piece, checksum);
        yield piece;
      }
    }
    try {
      const { fileDataStart } = await this.#zip.readLocalFileHeaderPromise(entry as unknown as Entry, {
        minimal: true,
      });
      // In yauzl 3.4.0, openReadStreamLowLevelPromise calls the wrong method.
      const bytes = await promisify<Readable>((done) =>
        this.#zip.openReadStreamLowLevel(fileDataStart, size, 0, size, isCompressed, uncompressedSize, done),
      )();
      await pipeline(bytes, sum, to);
    } catch (error) {
      // A full disk is no fault of the zip.
      if ((error as NodeJS.ErrnoException).syscall === 'write') throw error;
      throw unreadable(this.path, `${name}: ${(error as Error).message}`);
    }
    if (checksum !== entry.crc32) throw unreadable(this.path, messages.getMessage('reason.checksum', [name]));
  }

  close(): void {
    this.#zip.close();
  }

  async #readDirectory(): Promise<void> {
    const tooLarge = (reason: string, limit: number): Error =>
      messages.createError('error.zipTooLarge', [this.path, messages.getMessage(`reason.${reason}`, [limit])]);
    if (this.#zip.entryCount > MAX_ENTRIES) throw tooLarge('entries', MAX_ENTRIES);
    const mostForRatio = Math.max(HARMLESS_BYTES, MAX_RATIO * statSync(this.path).size);
    let inflated = 0;
    for await (const entry of this.#zip.eachEntry()) {
      const { fileName, relativeOffsetOfLocalHeader, compressedSize, uncompressedSize, compressionMethod } = entry;
      inflated += uncompressedSize;
      if (inflated > MAX_INFLATED_GB * 2 ** 30) throw tooLarge('inflated', MAX_INFLATED_GB);
      if (inflated > mostForRatio) throw tooLarge('ratio', MAX_RATIO);
      if (!entry.canDecodeFileData()) throw unreadable(this.path, messages.getMessage('reason.encrypted', [fileName]));
      this.#entries.set(fileName, {
        relativeOffsetOfLocalHeader,
        compressedSize,
        uncompressedSize,
        crc32: entry.crc32,
        isCompressed: compressionMethod !== 0,
      });
    }
  }
}

const unreadable = (path: string, reason: string): Error =>
  messages.createError('error.unreadableZip', [path, reason.replace(/\.$/, '')]);

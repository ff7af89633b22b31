import { pipeline, Readable } from 'node:stream';
import { StringDecoder } from 'node:string_decoder';
import { createGunzip, gunzipSync } from 'node:zlib';
import { fromJson, streamJson } from './json.ts';
import { OverflowStore } from './overflowStore.ts';
import { fromXml } from './xml.ts';

/** A response's content, which can be read once. */
export type Body = {
  stream(): Readable;
  text(): Promise<string>;
  /** In a large response, each record of a query is a `StoredRecord`. */
  json(): Promise<unknown>;
};

/** Up to these sizes, JSON is parsed in one go, which is several times quicker than streaming it. */
const SMALL_AS_RECEIVED = 4_000_000;
const SMALL_INFLATED = 8_000_000;
const DECODED_AT_ONCE = 500_000;
const INFLATING = { chunkSize: 64 * 1024 };

/** Reads the responses of one org in bounded memory, however large they are and however many are under way. */
export class BodyReader {
  readonly overflow = new OverflowStore();
  /** Large responses are parsed in turn, since each holds a record of any size while it is. */
  #lastLarge: Promise<unknown> = Promise.resolve();

  bodyOf(received: Readable, isGzip: boolean): Body {
    return {
      stream: () => inflated(received, isGzip),
      text: async () => {
        const bytes = Buffer.concat((await received.toArray()) as Buffer[]);
        return (isGzip ? gunzipSync(bytes) : bytes).toString();
      },
      json: () => this.#json(received, isGzip),
    };
  }

  async #json(received: Readable, isGzip: boolean): Promise<unknown> {
    const chunks = received[Symbol.asyncIterator]() as AsyncIterableIterator<Buffer>;
    const { start, isAll } = await readStart(chunks);
    const text = isAll ? textIfSmall(start, isGzip) : undefined;
    if (text !== undefined) return fromJson(text);

    async function* fromTheStart(): AsyncGenerator<Buffer> {
      yield* start;
      yield* chunks;
    }
    const parse = (): Promise<unknown> =>
      this.#parseLarge(inflated(Readable.from(fromTheStart(), { objectMode: false }), isGzip));
    const parsed = this.#lastLarge.then(parse);
    this.#lastLarge = parsed.then(ignore, ignore);
    return parsed;
  }

  #parseLarge(bytes: Readable): Promise<unknown> {
    return streamJson(bytes, (item, listPath) => (listPath.at(-1) === 'records' ? this.overflow.put(item) : item));
  }
}

const ignore = (): void => {};

/** The stream may fail while its parser is still being loaded. The parser then finds out at its first read. */
const inflated = (received: Readable, isGzip: boolean): Readable =>
  (isGzip ? pipeline(received, createGunzip(INFLATING), ignore) : received).on('error', ignore);

async function readStart(chunks: AsyncIterator<Buffer>): Promise<{ start: Buffer[]; isAll: boolean }> {
  const start: Buffer[] = [];
  let size = 0;
  while (size <= SMALL_AS_RECEIVED) {
    const next = await chunks.next();
    if (next.done) return { start, isAll: true };
    start.push(next.value);
    size += next.value.length;
  }
  return { start, isAll: false };
}

/** Inflates in one go, so that of many responses under way only one at a time takes its full size. */
function textIfSmall(chunks: Buffer[], isGzip: boolean): string | undefined {
  const bytes = Buffer.concat(chunks);
  if (!isGzip) return textOf(bytes);
  try {
    return textOf(gunzipSync(bytes, { maxOutputLength: SMALL_INFLATED }));
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

/** In pieces, because Node keeps a decoded text of over a megabyte outside the heap, where it is freed much later. */
function textOf(bytes: Buffer): string {
  const decoder = new StringDecoder();
  let text = '';
  for (let start = 0; start < bytes.length; start += DECODED_AT_ONCE) {
    text += decoder.write(bytes.subarray(start, start + DECODED_AT_ONCE));
  }
  return text + decoder.end();
}

/** Bulk 1.0 responds in XML or in JSON, as the job was made. In XML every value is text. */
export const fromJsonOrXml = async (text: string): Promise<unknown> =>
  text.trimStart().startsWith('<') ? await fromXml(text) : fromJson(text);

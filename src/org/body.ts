import { pipeline, type Readable } from 'node:stream';
import { createGunzip, gunzipSync } from 'node:zlib';
import { garbledAnswer } from './errors.ts';
import { parseJson } from './values.ts';

const XML_LISTS = /^(batchInfoList\.batchInfo|result-list\.result|results\.result|queryResult\.records)$/;

const INFLATING = { chunkSize: 64 * 1024 };

/** An answer's content, which can be read once. */
export type Body = { stream(): Readable; text(): Promise<string> };

export const bodyOf = (received: Readable, isGzip: boolean): Body => ({
  stream: () => (isGzip ? pipeline(received, createGunzip(INFLATING), () => {}) : received),
  // Inflated in one go, so that of many answers under way only one at a time takes its full size.
  async text() {
    const bytes = Buffer.concat((await received.toArray()) as Buffer[]);
    return (isGzip ? gunzipSync(bytes, INFLATING) : bytes).toString();
  },
});

export function fromJson(text: string): unknown {
  try {
    return parseJson(text || 'null');
  } catch {
    throw garbledAnswer();
  }
}

/** Bulk 1.0 answers in XML or in JSON, as the job was made. Gives the content of XML's root, all of it text. */
export async function fromJsonOrXml(text: string): Promise<unknown> {
  if (!text.trimStart().startsWith('<')) return fromJson(text);
  const { XMLParser } = await import('fast-xml-parser');
  const parser = new XMLParser({
    ignoreDeclaration: true,
    removeNSPrefix: true,
    parseTagValue: false,
    trimValues: false,
    htmlEntities: true,
    isArray: (_name, path) => XML_LISTS.test(String(path)),
  });
  try {
    const { html, '#text': _space, ...document } = parser.parse(text, true) as Record<string, unknown>;
    if (html === undefined) return Object.values(document)[0];
  } catch {
    // Reported below, like a proxy's page.
  }
  throw garbledAnswer();
}

import type { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { garbledAnswer } from './errors.ts';
import { parseJson } from './values.ts';

const XML_LISTS = /^(batchInfoList\.batchInfo|result-list\.result|results\.result|queryResult\.records)$/;

export const readText = async (body: Readable): Promise<string> => (await buffer(body)).toString();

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

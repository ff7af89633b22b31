// Reads JSON without rounding numbers: Salesforce's have up to 18 digits, and a double holds 15.
import type { Readable } from 'node:stream';
import type { Token } from 'stream-json/core/parser.js';
import { plainNumber } from '../core/numbers.ts';
import { unreadableResponse } from './errors.ts';

/** A number that is too long for a double stays text. */
const exactNumber = (source: string): unknown => (source.length > 15 ? plainNumber(source) : Number(source));

export function fromJson(text: string): unknown {
  try {
    // A reviver makes parsing several times slower, so only a text with a long number gets one.
    if (!/":\s*-?[\d.]{16}/.test(text)) return JSON.parse(text || 'null');
    return JSON.parse(text, (_key, value: unknown, context?: { source?: string }) =>
      typeof value === 'number' && context?.source ? exactNumber(context.source) : value,
    );
  } catch {
    throw unreadableResponse();
  }
}

/**
 * Parses an object or a list as it arrives. Each object in a list goes to `replace` as soon as it is whole, with the
 * list's path, such as `['records']`. The list keeps what `replace` returns, unless that is undefined.
 */
export async function streamJson(
  bytes: Readable,
  replace: (item: unknown, listPath: Array<string | number>) => unknown,
): Promise<unknown> {
  const { jsonParser } = await import('stream-json/core/parser.js');
  const { Assembler } = await import('stream-json/core/assembler.js');
  const parse = jsonParser({ streamValues: false });
  const assembler = new Assembler();
  const tokensOf = (text: string): Token[] => {
    try {
      const tokens = parse(text);
      return typeof tokens === 'symbol' ? [] : tokens.values;
    } catch {
      throw unreadableResponse();
    }
  };
  for await (const text of bytes.setEncoding('utf8') as AsyncIterable<string>) {
    for (const token of tokensOf(text)) {
      if (token.name === 'numberValue') assembler.stringValue(exactNumber(token.value) as string);
      else assembler.consume(token);
      const list = assembler.current;
      if (token.name !== 'endObject' || !Array.isArray(list)) continue;
      const replacement = replace(list.pop(), assembler.path);
      if (replacement !== undefined) list.push(replacement);
    }
  }
  if (!assembler.done || assembler.current === null) throw unreadableResponse();
  return assembler.current;
}

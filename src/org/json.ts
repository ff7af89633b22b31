// Reads JSON without rounding numbers: Salesforce's have up to 18 digits, and a double holds 15.
import type { Readable } from 'node:stream';
import type { ParsedElementInfo, TokenParserOptions } from '@streamparser/json';
import { plainNumber } from '../core/numbers.ts';
import { garbledAnswer } from './errors.ts';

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
    throw garbledAnswer();
  }
}

/** Parses JSON as it arrives, and calls `onValue` with each value that is at one of the `paths`, such as `$.records.*`. */
export async function streamJson(
  bytes: Readable,
  options: Pick<TokenParserOptions, 'paths' | 'keepStack'>,
  onValue: (found: ParsedElementInfo) => void,
): Promise<void> {
  const { Tokenizer, TokenParser } = await import('@streamparser/json');
  class ExactTokenizer extends Tokenizer {
    protected override parseNumber(source: string): number {
      return exactNumber(source) as number;
    }
  }
  const tokenizer = new ExactTokenizer({ stringBufferSize: 64 * 1024 });
  const parser = new TokenParser(options);
  let failure: { error: unknown } | undefined;
  tokenizer.onToken = (token) => parser.write(token);
  tokenizer.onError = () => (failure ??= { error: garbledAnswer() });
  parser.onValue = (found) => {
    try {
      if (!failure) onValue(found);
    } catch (error) {
      // The tokenizer would report the caller's error as a fault of the JSON.
      failure = { error };
    }
  };
  for await (const text of bytes.setEncoding('utf8') as AsyncIterable<string>) {
    // The tokenizer drops a byte order mark from the start of a value, unless the mark is escaped.
    tokenizer.write(Buffer.from(text.replaceAll('\uFEFF', '\\uFEFF')));
    if (failure) throw failure.error;
  }
  if (!parser.isEnded) throw garbledAnswer();
}

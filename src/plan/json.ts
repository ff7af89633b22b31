/** Reads a plan file as strict JSON. */
import { statSync } from 'node:fs';
import { visit } from 'jsonc-parser';
import type { Diagnostics } from '../core/diagnostics.ts';
import { bundle } from '../core/messages.ts';
import { readText, UndecodableText } from '../core/textFile.ts';

const messages = bundle('plan');

const MAX_MEGABYTES = 2;
const MAX_DEPTH = 32;

export function readPlanText(path: string): string {
  if (statSync(path).size > MAX_MEGABYTES * 2 ** 20)
    throw messages.createError('error.planTooLarge', [path, MAX_MEGABYTES]);
  try {
    return [...readText(path)].join('');
  } catch (error) {
    if (!(error instanceof UndecodableText)) throw error;
    throw messages.createError('error.planEncoding', [path, error.line, error.encoding]);
  }
}

/** The JSON of a plan file. Errors give a line and column and never quote the file, which may hold an access token. */
export function readJson(path: string, diagnostics: Diagnostics): unknown {
  const text = readPlanText(path);
  /** The keys so far of each object or list that is open. */
  const open: Array<Set<string>> = [];
  const onBegin = (_offset: number, _length: number, line: number, column: number): void => {
    if (open.push(new Set()) > MAX_DEPTH)
      throw messages.createError('error.planTooDeep', [path, line + 1, column + 1, MAX_DEPTH]);
  };
  visit(
    text,
    {
      onObjectBegin: onBegin,
      onArrayBegin: onBegin,
      onObjectEnd: () => open.pop(),
      onArrayEnd: () => open.pop(),
      // `JSON.parse` silently keeps the last of two equal keys. A comment key such as "//" may repeat.
      onObjectProperty(key, _offset, _length, line, column) {
        if (open.at(-1)?.has(key) && /^[a-z]/i.test(key))
          diagnostics.error(messages.createError('error.repeatedKey', [path, line + 1, column + 1, key]));
        open.at(-1)?.add(key);
      },
      onError(_code, offset, _length, line, column) {
        throw messages.createError('error.invalidJson', [path, line + 1, column + 1, causeAt(text, offset)]);
      },
    },
    { disallowComments: true },
  );
  return JSON.parse(text);
}

function causeAt(text: string, offset: number): string {
  const character = text[offset];
  if (character === undefined) return messages.getMessage('json.end');
  if (character === '/') return messages.getMessage('json.comment');
  if (character === '"') return messages.getMessage('json.text');
  if (/['‘’“”„]/.test(character)) return messages.getMessage('json.quotes');
  if (/[\]}]/.test(character) && text.slice(0, offset).trimEnd().endsWith(','))
    return messages.getMessage('json.comma');
  return messages.getMessage('json.character', [JSON.stringify(character)]);
}

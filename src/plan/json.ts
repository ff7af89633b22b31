import { statSync } from 'node:fs';
import type { Diagnostics } from '../core/diagnostics.ts';
import { bundle } from '../core/messages.ts';
import { readText, UndecodableText } from '../core/textFile.ts';

const messages = bundle('plan');

const MAX_MEGABYTES = 2;
const MAX_DEPTH = 32;

/** The JSON of a plan file. Errors give a place and never quote the file, which may hold a token. */
export function readJson(path: string, diagnostics: Diagnostics): unknown {
  const text = readPlanText(path);
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch {
    const offset = faultOffset(text);
    throw messages.createError('error.invalidJson', [path, ...position(text, offset), causeAt(text, offset)]);
  }
  checkStructure(path, text, diagnostics);
  return json;
}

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

/** `JSON.parse` gives no position for many faults, so this looks for the longest start of the text that has none. */
function faultOffset(text: string): number {
  let [sound, faulty] = [0, text.length + 1];
  while (faulty - sound > 1) {
    const middle = (sound + faulty) >> 1;
    if (couldGoOn(text.slice(0, middle))) sound = middle;
    else faulty = middle;
  }
  return sound;
}

function couldGoOn(start: string): boolean {
  try {
    JSON.parse(start);
    return true;
  } catch (error) {
    const { message } = error as SyntaxError;
    return message.startsWith('Unexpected end') || / at position (\d+)/.exec(message)?.[1] === String(start.length);
  }
}

function causeAt(text: string, offset: number): string {
  const character = text[offset];
  if (character === undefined) return messages.getMessage('json.end');
  if (character === '/') return messages.getMessage('json.comment');
  if (/['‘’“”„]/.test(character)) return messages.getMessage('json.quotes');
  if (/[\]}]/.test(character) && text.slice(0, offset).trimEnd().endsWith(','))
    return messages.getMessage('json.comma');
  return messages.getMessage('json.character', [JSON.stringify(character)]);
}

function position(text: string, offset: number): [line: number, column: number] {
  const lines = text.slice(0, offset).split(/\r\n?|\n/);
  return [lines.length, (lines.at(-1)?.length ?? 0) + 1];
}

/** `JSON.parse` keeps the last of two equal keys without a word. */
function checkStructure(path: string, text: string, diagnostics: Diagnostics): void {
  const open: Array<Set<string>> = [];
  for (const { 0: token, 1: string, 2: colon, index } of text.matchAll(/("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|[[\]{}]/g)) {
    if (string === undefined) {
      if (token === ']' || token === '}') open.pop();
      else if (open.push(new Set()) > MAX_DEPTH)
        throw messages.createError('error.planTooDeep', [path, ...position(text, index), MAX_DEPTH]);
    } else if (colon) {
      const key = JSON.parse(string) as string;
      if (open.at(-1)?.has(key) && /^[a-z]/i.test(key)) {
        diagnostics.error(messages.createError('error.repeatedKey', [path, ...position(text, index), key]));
        return;
      }
      open.at(-1)?.add(key);
    }
  }
}

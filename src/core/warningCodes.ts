import { readdirSync } from 'node:fs';
import { basename } from 'node:path';
import { bundle, codeOfKey } from './messages.ts';

/** `ownerReplaced` for `[ownerReplaced] …`. */
export const codeOfWarning = (text: string): string | undefined => /^\[(\w+)\] /.exec(text)?.[1];

/** Reads every file of `messages/`. */
export function allWarningCodes(): Set<string> {
  const files = readdirSync(new URL('../../messages', import.meta.url)).filter((file) => file.endsWith('.md'));
  const keys = files.flatMap((file) => [...bundle(basename(file, '.md')).messages.keys()]);
  return new Set(keys.flatMap((key) => codeOfKey(key) ?? []));
}

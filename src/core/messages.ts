import { format } from 'node:util';
import { Messages } from '@salesforce/core/messages';
import { count } from './format.ts';

Messages.importMessagesDirectoryFromMetaUrl(import.meta.url);

const TOKEN_OR_CHOICE = /%[sd]|\{([^{|}]*)\|([^{|}]*)\}/g;

/**
 * The code of a warning is the end of its key, which begins with `warning.` or `note.`. Users keep codes in their plans'
 * `acceptWarnings`, so such a key must not be renamed. Undefined for any other key.
 */
export const codeOfKey = (key: string): string | undefined => /^(?:warning|note)\.(\w+)$/.exec(key)?.[1];

type Tokens = Parameters<Messages<string>['getMessage']>[1];

/** In a text, `%d` is a count, and `{row is|rows are}` agrees with the count before it: `%d {row|rows}` gives `1 row` or `1,200 rows`. */
class Bundle extends Messages<string> {
  /** The text of a `warning.` or `note.` key begins with its code, as in `[ownerReplaced] …`. */
  public override getMessage(key: string, tokens?: Tokens): string {
    const code = codeOfKey(key);
    const text = this.#fillIn(key, tokens);
    return code ? `[${code}] ${text}` : text;
  }

  #fillIn(key: string, tokens: Tokens = []): string {
    const text = this.messages.get(key);
    if (typeof text !== 'string' || !text.includes('%d')) return super.getMessage(key, tokens);
    const unused = [...tokens];
    let isOne = false;
    return text.replace(TOKEN_OR_CHOICE, (match, one?: string, many?: string) => {
      if (one !== undefined && many !== undefined) return isOne ? one : many;
      const token = unused.shift();
      if (match === '%s') return format('%s', token);
      isOne = String(token) === '1';
      return typeof token === 'number' ? count(token) : format('%s', token);
    });
  }
}

/** The texts of `messages/<name>.md`. */
export function bundle(name: string): Messages<string> {
  const { locale, messages } = Messages.loadMessages('sf-plugin-subset', name);
  return new Bundle(name, locale, messages);
}

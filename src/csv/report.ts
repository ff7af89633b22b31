import type { Diagnostics } from '../core/diagnostics.ts';
import { shortened } from '../core/format.ts';
import { bundle } from '../core/messages.ts';

const messages = bundle('csv');

const MAX_LISTED = 5;
const MAX_QUOTED = 40;

/** Tells the diagnostics what is wrong with one file: the first few problems, and then how many more. */
export class FileReport {
  readonly #path: string;
  readonly #diagnostics: Diagnostics;
  #count = 0;
  #warned = false;

  constructor(path: string, diagnostics: Diagnostics) {
    this.#path = path;
    this.#diagnostics = diagnostics;
  }

  badRow(problem: string, line: number, ...tokens: Array<string | number>): void {
    if (++this.#count > MAX_LISTED) return;
    this.#diagnostics.error(messages.createError(`error.${problem}`, [this.#path, line, ...tokens]));
  }

  badCell(problem: string, line: number, column: string, text: string): void {
    this.badRow(problem, line, column, JSON.stringify(shortened(text, MAX_QUOTED)));
  }

  /** Only a warning: with the escape off, nothing tells damage from text that the source org really holds. */
  doubtfulText(line: number, column: string): void {
    if (!this.#warned) this.#diagnostics.warn(messages.getMessage('warning.doubtfulText', [this.#path, line, column]));
    this.#warned = true;
  }

  footer(line: number): void {
    this.#diagnostics.info(messages.getMessage('note.footer', [this.#path, line]));
  }

  end(): void {
    if (this.#count > MAX_LISTED)
      this.#diagnostics.error(messages.createError('error.moreFaults', [this.#path, this.#count - MAX_LISTED]));
  }
}

import type { Findings } from '../findings.ts';
import { bundle } from '../messages.ts';

const messages = bundle('csv');

const MAX_LISTED = 5;
const MAX_QUOTED = 40;

/** Tells the findings what is wrong with one file: the first few faults, and then how many more. */
export class FileReport {
  readonly #path: string;
  readonly #findings: Findings;
  #count = 0;
  #warned = false;

  constructor(path: string, findings: Findings) {
    this.#path = path;
    this.#findings = findings;
  }

  badRow(fault: string, line: number, ...tokens: Array<string | number>): void {
    if (++this.#count > MAX_LISTED) return;
    this.#findings.problem(messages.createError(`error.${fault}`, [this.#path, line, ...tokens]));
  }

  badCell(fault: string, line: number, column: string, text: string): void {
    this.badRow(fault, line, column, JSON.stringify(text.length > MAX_QUOTED ? `${text.slice(0, MAX_QUOTED)}…` : text));
  }

  /** Only a warning: with the escape off, nothing tells damage from text that the source org really holds. */
  doubtfulText(line: number, column: string): void {
    if (!this.#warned) this.#findings.warn(messages.getMessage('warning.doubtfulText', [this.#path, line, column]));
    this.#warned = true;
  }

  end(): void {
    if (this.#count > MAX_LISTED)
      this.#findings.problem(messages.createError('error.moreFaults', [this.#path, this.#count - MAX_LISTED]));
  }
}

import type { SfError } from '@salesforce/core/sfError';
import { bundle } from './messages.ts';

const messages = bundle('diagnostics');

/** Collects what a run finds wrong, so that the user hears of every problem of a stage at once. */
export class Diagnostics {
  readonly #warnings = new Set<string>();
  readonly #errors = new Map<string, SfError>();
  readonly #losses = new Set<string>();
  readonly #onWarning: (text: string) => void;
  #isMuted = false;

  /** `onWarning` hears of each warning once. */
  constructor(onWarning: (text: string) => void = () => {}) {
    this.#onWarning = onWarning;
  }

  /** The warnings which say that the result will differ from what the plan and its files ask for. */
  get losses(): string[] {
    return [...this.#losses];
  }

  /** The result will differ from what was asked for, so `--strict` refuses the job, unless the plan accepts the code. */
  warn(text: string): void {
    if (this.#isMuted) return;
    this.#losses.add(text);
    this.info(text);
  }

  /** Once the input is known to be faulty, further warnings would mostly repeat that. Errors are still collected. */
  muteIfRefused(): void {
    this.#isMuted = this.#errors.size > 0;
  }

  /** A warning about the run and not about its result, which `--strict` lets pass. */
  info(text: string): void {
    if (!this.#warnings.has(text)) this.#onWarning(text);
    this.#warnings.add(text);
  }

  /** Notes a reason to refuse the job. Checking continues until `refuseIfAny`. */
  error(error: SfError): void {
    this.#errors.set(error.message, error);
  }

  refuseIfAny(): void {
    const [first, ...others] = this.#errors.values();
    if (!first) return;
    if (others.length === 0) throw first;
    const problems = [first, ...others];
    const list = problems.map(({ message }, index) => `${index + 1}. ${message}`).join('\n');
    const error = messages.createError('error.severalProblems', [problems.length, list]);
    error.actions = [...new Set(problems.flatMap(({ actions }) => actions ?? []))];
    throw error.setData(problems.map(({ name, message, actions }) => ({ name, message, actions })));
  }
}

import { existsSync, lstatSync, opendirSync, realpathSync } from 'node:fs';
import { isUntouched, type ExportNote } from '../csv/publish.ts';
import { CsvReader } from '../csv/reader.ts';
import { findCsv } from '../csv/text.ts';
import { sameName } from '../schema/describe.ts';
import type { Context } from '../org/context.ts';
import { ruleOf } from '../schema/rules.ts';
import { bundle } from '../core/messages.ts';
import { fullId } from '../core/ids.ts';
import type { Sheet } from './sheets.ts';

const messages = bundle('exportFolder');

/** Tells the files that an export may replace from those that are someone's own. The latter become problems. */
export class Overwrites {
  readonly #context: Context;
  readonly #note: ExportNote | undefined;
  readonly #job: string;

  constructor(context: Context, note: ExportNote | undefined, job: string) {
    this.#context = context;
    this.#note = note;
    this.#job = job;
  }

  checkCsv(path: string, sheets: Sheet[]): void {
    const { plan } = this.#context;
    if (!existsSync(path)) return;
    if (lstatSync(path).isDirectory()) this.#refuse(path, 'isNoFile');
    else if (realpathSync(path) === realpathSync(plan.path)) this.#refuse(path, 'isPlan');
    else if (this.#sourceFiles().includes(path)) this.#refuse(path, 'isSourceFile');
    else if (!isUntouched(this.#note, this.#job, path) && this.#holdsMoreThanKeys(path, sheets))
      this.#refuse(path, 'holdsData');
  }

  /** Export names every file in its folder of contents after a record's id. */
  async checkContents(path: string): Promise<void> {
    if (!existsSync(path)) return;
    if (!lstatSync(path).isDirectory()) return this.#refuse(path, 'holdsOwnFiles');
    for await (const entry of opendirSync(path)) {
      const isOurs = entry.isFile() && (fullId(entry.name) === entry.name || entry.name === '.DS_Store');
      if (!isOurs) return this.#refuse(path, 'holdsOwnFiles');
    }
  }

  /** The files of this job's last export that are not among `written`. One that was edited since is not ours to remove. */
  obsolete(written: string[]): string[] {
    const kept = [...written, ...this.#sourceFiles()];
    const left = Object.entries(this.#note?.files ?? {}).flatMap(([path, { job }]) =>
      job === this.#job && !kept.includes(path) && existsSync(path) ? path : [],
    );
    const edited = left.filter((path) => !isUntouched(this.#note, this.#job, path));
    for (const path of edited) this.#context.diagnostics.warn(messages.getMessage('warning.leftOver', [path]));
    return left.filter((path) => !edited.includes(path));
  }

  #sourceFiles(): string[] {
    return this.#context.plan.sets.flatMap(({ folder, entries }) =>
      entries.flatMap(({ object, useSourceCsvFile }) => (useSourceCsvFile && findCsv(folder, object)) || []),
    );
  }

  /** The plan asks for its entries' files, but it never mentions those of outside parents. */
  #holdsMoreThanKeys(path: string, sheets: Sheet[]): boolean {
    if (sheets.some(({ isLoaded, object }) => isLoaded || ruleOf(object).readonly)) return false;
    const ours = ['Id', ...sheets.flatMap(({ columns }) => columns)];
    const isOurs = (name: string): boolean => /^$|^_|\$\$/.test(name) || ours.some((column) => sameName(column, name));
    return !(new CsvReader(path, this.#context.plan.csv, isOurs).header?.names ?? []).every(isOurs);
  }

  #refuse(path: string, reason: string): void {
    this.#context.diagnostics.error(messages.createError('error.wouldOverwrite', [path, messages.getMessage(reason)]));
  }
}

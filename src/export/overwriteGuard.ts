import { existsSync, lstatSync, opendirSync, realpathSync } from 'node:fs';
import { fullId } from '../core/ids.ts';
import { bundle } from '../core/messages.ts';
import { isUntouched, type ExportNote } from '../csv/publish.ts';
import { CsvReader } from '../csv/reader.ts';
import { sameName } from '../schema/describe.ts';
import { ruleOf } from '../schema/rules.ts';
import type { SourceContext } from '../source/recordSource.ts';
import type { CsvPart } from './csvParts.ts';
import { usersFilesOf } from './write.ts';

const messages = bundle('exportFolder');

/** Tells the files that an export may replace from those that are someone's own, and reports the latter as errors. */
export class OverwriteGuard {
  readonly #context: SourceContext;
  readonly #note: ExportNote | undefined;
  readonly #job: string;

  /** `note` lists the files that earlier exports wrote, each with its `job`: the plan and the destination. */
  constructor(context: SourceContext, note: ExportNote | undefined, job: string) {
    this.#context = context;
    this.#note = note;
    this.#job = job;
  }

  checkCsv(path: string, parts: CsvPart[]): void {
    const { plan } = this.#context;
    if (!existsSync(path)) return;
    if (lstatSync(path).isDirectory()) this.#refuse(path, 'isNoFile');
    else if (realpathSync(path) === realpathSync(plan.path)) this.#refuse(path, 'isPlan');
    else if (plan.sets.flatMap(usersFilesOf).includes(path)) this.#refuse(path, 'isSourceFile');
    else if (!isUntouched(this.#note, this.#job, path) && this.#wouldLoseData(path, parts))
      this.#refuse(path, 'holdsData');
  }

  /** Export names every download after its record's id, so a file of another name in that folder is someone's own. */
  async checkDownloadFolder(path: string): Promise<void> {
    if (!existsSync(path)) return;
    if (!lstatSync(path).isDirectory()) return this.#refuse(path, 'holdsOwnFiles');
    for await (const entry of opendirSync(path)) {
      const isDownload = entry.isFile() && (fullId(entry.name) === entry.name || entry.name === '.DS_Store');
      if (!isDownload) return this.#refuse(path, 'holdsOwnFiles');
    }
  }

  /** The files of this job's last export that are not among `written`. One that was edited since stays, with a warning. */
  obsoleteFiles(written: string[]): string[] {
    const kept = [...written, ...this.#context.plan.sets.flatMap(usersFilesOf)];
    const obsolete: string[] = [];
    for (const [path, { job }] of Object.entries(this.#note?.files ?? {})) {
      if (job !== this.#job || kept.includes(path) || !existsSync(path)) continue;
      if (isUntouched(this.#note, job, path)) obsolete.push(path);
      else this.#context.diagnostics.warn(messages.getMessage('warning.leftOver', [path]));
    }
    return obsolete;
  }

  /**
   * Whether a file of keys would replace a file with more columns. A plan for contacts never mentions `Account.csv`,
   * so the user does not expect the export to replace a full one with the accounts' names alone.
   */
  #wouldLoseData(path: string, parts: CsvPart[]): boolean {
    if (parts.some(({ isLoaded, object }) => isLoaded || ruleOf(object).readonly)) return false;
    const columns = ['Id', ...parts.flatMap((part) => part.columns)];
    const isWrittenByExport = (name: string): boolean =>
      /^$|^_|\$\$/.test(name) || columns.some((column) => sameName(column, name));
    const { header } = new CsvReader(path, this.#context.plan.csv, isWrittenByExport);
    return header?.names.some((name) => !isWrittenByExport(name)) ?? false;
  }

  #refuse(path: string, reason: string): void {
    this.#context.diagnostics.error(messages.createError('error.wouldOverwrite', [path, messages.getMessage(reason)]));
  }
}

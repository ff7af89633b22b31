import { dirname, resolve } from 'node:path';
import { Flags } from '@salesforce/sf-plugins-core';
import {
  exitCodeHelp,
  flagHelp,
  htmlFlag,
  JOB_EXIT_CODES,
  NO_DEFAULT_ORG,
  sourceFolderFlag,
  varFlag,
} from '../../cli/flags.ts';
import { withImportPage, type PageOptions } from '../../cli/report/importPage.ts';
import { showImport } from '../../cli/terminal/import.ts';
import { importingFlags, WritingCommand } from '../../cli/writingCommand.ts';
import { planOf } from '../../cli/planCommand.ts';
import { bundle } from '../../core/messages.ts';
import { makeReportsFolder } from '../../csv/reportsFolder.ts';
import type { ImportResult } from '../../job/import.ts';

const messages = bundle('subset.import');
const help = flagHelp(messages);

export default class Import extends WritingCommand<ImportResult> {
  public static override readonly summary = messages.getMessage('summary');
  public static override readonly description = messages.getMessage('description');
  public static override readonly examples = messages.getMessages('examples');
  public static override readonly errorCodes = exitCodeHelp(messages, JOB_EXIT_CODES);

  public static override readonly flags = {
    ...importingFlags,
    'source-org': Flags.optionalOrg({ char: 's', ...help('source-org'), ...NO_DEFAULT_ORG }),
    var: varFlag,
    html: htmlFlag(help('html')),
    'source-folder': sourceFolderFlag({ exclusive: ['source-org', 'delete-source'] }),
    'delete-source': Flags.boolean({ ...help('delete-source'), default: false }),
  };

  public async run(): Promise<ImportResult> {
    const { flags } = await this.parse(Import);
    const { html, 'source-org': source, 'source-folder': folders, 'target-org': target } = flags;
    const start = (forPage?: PageOptions): Promise<ImportResult> => {
      const plan = { ...planOf(flags), variables: flags.var ?? [] };
      const options = {
        ...this.importOptions(flags),
        ...forPage,
        source: source && this.login(source, 'source', flags),
        sourceFolder: folders && { org: this.login(target, 'source', flags), folders },
        deleteSource: flags['delete-source'],
      };
      return this.runJob('import', { flags, title: messages.getMessage('title'), plan }, options);
    };
    // That folder gets a .gitignore, since the page shows values of records.
    if (html && dirname(html) === resolve(flags.dir, 'reports')) makeReportsFolder(resolve(flags.dir));
    const run = { org: this.nameOf(target), warnings: () => this.jobWarnings };
    const result = await (html ? withImportPage(html, run, start) : start());
    showImport(this, result);
    if (html) this.log(messages.getMessage('pageWritten', [html]));
    if (result.failures.length > 0) process.exitCode = JOB_EXIT_CODES.someFailed;
    return result;
  }
}

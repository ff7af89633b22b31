import { resolve } from 'node:path';
import { Flags } from '@salesforce/sf-plugins-core';
import { IMPORT_STAGES, importSubset, type ImportOptions, type ImportResult } from '../../job/import.ts';
import { bundle } from '../../core/messages.ts';
import { ImportingCommand, importingFlags, importToggle } from '../../cli/importingCommand.ts';
import { withImportPage } from '../../cli/importReport.ts';
import { showImport } from '../../cli/importTables.ts';
import { varFlag, withVarFlag } from '../../cli/variables.ts';
import { sourceFolderFlag } from '../../cli/selectionFlags.ts';
import { SOME_ROWS_FAILED } from '../../cli/writingCommand.ts';

const messages = bundle('subset.import');

export default class Import extends ImportingCommand<ImportResult> {
  public static override readonly summary = messages.getMessage('summary');
  public static override readonly description = messages.getMessage('description');
  public static override readonly examples = messages.getMessages('examples');

  public static override readonly flags = {
    ...importingFlags,
    // With sf's default, a plain import would read from the default org in place of the files.
    'source-org': Flags.optionalOrg({
      char: 's',
      summary: messages.getMessage('flags.source-org.summary'),
      default: undefined,
      defaultHelp: undefined,
    }),
    var: varFlag,
    html: Flags.file({ summary: messages.getMessage('flags.html.summary') }),
    'source-folder': sourceFolderFlag(['source-org', 'delete-source']),
    'delete-source': importToggle('delete-source'),
  };

  public async run(): Promise<ImportResult> {
    const { flags } = await this.parse(Import);
    const start = (forPage?: Partial<ImportOptions>): Promise<ImportResult> =>
      this.runJob(flags, { title: messages.getMessage('title'), stages: IMPORT_STAGES }, (context) =>
        importSubset(withVarFlag(context, flags.var), {
          ...this.importOptions(flags),
          ...forPage,
          source: flags['source-org'] && this.connect(flags['source-org'], 'source', flags, context.plan),
          sourceFolder: flags['source-folder'] && {
            org: this.connect(flags['target-org'], 'source', flags, context.plan),
            folders: flags['source-folder'],
          },
          deleteSource: flags['delete-source'],
        }),
      );
    const html = flags.html && resolve(flags.html);
    const run = {
      dir: resolve(flags.dir),
      org: await this.nameOf(flags['target-org']),
      warnings: () => this.warningsSoFar,
      start,
    };
    const result = await (html ? withImportPage(html, run) : start());
    showImport(this, result);
    if (html) this.log(messages.getMessage('pageWritten', [html]));
    if (result.failures.length > 0) process.exitCode = SOME_ROWS_FAILED;
    return result;
  }
}

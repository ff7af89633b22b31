import { Flags, toHelpSection } from '@salesforce/sf-plugins-core';
import { IMPORT_STAGES, importSubset, type ImportResult } from '../../job/import.ts';
import { bundle } from '../../core/messages.ts';
import { deleteSummary, showDeletes, showImport } from '../../cli/importTables.ts';
import { SOME_ROWS_FAILED, WritingCommand, writingFlags } from '../../cli/writingCommand.ts';

const messages = bundle('subset.import');

const toggle = (name: string) =>
  Flags.boolean({ summary: messages.getMessage(`flags.${name}.summary`), default: false });

export default class Import extends WritingCommand<ImportResult> {
  public static override readonly summary = messages.getMessage('summary');
  public static override readonly description = messages.getMessage('description');
  public static override readonly examples = messages.getMessages('examples');
  public static override readonly errorCodes = toHelpSection('EXIT CODES', {
    0: messages.getMessage('exit.done'),
    1: messages.getMessage('exit.stopped'),
    [SOME_ROWS_FAILED]: messages.getMessage('exit.someFailed'),
  });

  public static override readonly flags = {
    ...writingFlags,
    // With sf's default, a plain import would read from the default org in place of the files.
    'source-org': Flags.optionalOrg({
      char: 's',
      summary: messages.getMessage('flags.source-org.summary'),
      default: undefined,
      defaultHelp: undefined,
    }),
    'dry-run': toggle('dry-run'),
    strict: toggle('strict'),
    restart: toggle('restart'),
    'resend-unknown': toggle('resend-unknown'),
    'skip-storage-check': toggle('skip-storage-check'),
    'delete-source': toggle('delete-source'),
  };

  public async run(): Promise<ImportResult> {
    const { flags } = await this.parse(Import);
    const result = await this.runJob(flags, { title: messages.getMessage('title'), stages: IMPORT_STAGES }, (context) =>
      importSubset(context, {
        source: flags['source-org'] && this.connect(flags['source-org'], 'source', flags, context.plan),
        dryRun: flags['dry-run'],
        strict: flags.strict,
        restart: flags.restart,
        resendUnknown: flags['resend-unknown'],
        skipStorageCheck: flags['skip-storage-check'],
        deleteSource: flags['delete-source'],
        pauseAutomation: flags['pause-automation'],
        allowedOrgs: flags['allow-org'] ?? [],
        confirm: (previews) =>
          this.agree(flags['no-prompt'], deleteSummary(previews), () => showDeletes(this, previews)),
      }),
    );
    showImport(this, result);
    if (result.failures.length > 0) process.exitCode = SOME_ROWS_FAILED;
    return result;
  }
}

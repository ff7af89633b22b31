import { Flags } from '@salesforce/sf-plugins-core';
import { showCopy } from '../../cli/copySummary.ts';
import { ImportingCommand, importingFlags } from '../../cli/importingCommand.ts';
import { splitNames } from '../../cli/nameLists.ts';
import { SOME_ROWS_FAILED } from '../../cli/writingCommand.ts';
import { bundle } from '../../core/messages.ts';
import { assertFolder } from '../../core/state.ts';
import { COPY_STAGES, copyRecords, type CopyResult } from '../../job/copy.ts';

const messages = bundle('subset.copy');

const { plan, ...flagsWithoutPlan } = importingFlags;

export default class Copy extends ImportingCommand<CopyResult> {
  public static override readonly summary = messages.getMessage('summary');
  public static override readonly description = messages.getMessage('description');
  public static override readonly examples = messages.getMessages('examples');

  public static override readonly flags = {
    record: Flags.string({
      char: 'r',
      summary: messages.getMessage('flags.record.summary'),
      helpValue: '<id or URL>',
      multiple: true,
      required: true,
    }),
    // sf's default org is the target, so it must not stand in for the source too.
    'source-org': Flags.requiredOrg({
      char: 's',
      summary: messages.getMessage('flags.source-org.summary'),
      default: undefined,
      defaultHelp: undefined,
    }),
    with: Flags.string({ summary: messages.getMessage('flags.with.summary'), multiple: true }),
    mask: Flags.boolean({ summary: messages.getMessage('flags.mask.summary'), default: false }),
    ...flagsWithoutPlan,
    dir: Flags.directory({ char: 'd', summary: messages.getMessage('flags.dir.summary'), default: '.' }),
  };

  public async run(): Promise<CopyResult> {
    const { flags } = await this.parse(Copy);
    assertFolder(flags.dir);
    const request = { records: flags.record, with: splitNames(flags.with), mask: flags.mask, dir: flags.dir };
    const result = await this.runOnOrg(flags, { title: messages.getMessage('title'), stages: COPY_STAGES }, (context) =>
      copyRecords(context, request, {
        ...this.importOptions(flags),
        source: this.connect(flags['source-org'], 'source', flags),
      }),
    );
    showCopy(this, result);
    if (result.failures.length > 0) process.exitCode = SOME_ROWS_FAILED;
    return result;
  }
}

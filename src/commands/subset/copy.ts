import { Flags } from '@salesforce/sf-plugins-core';
import { exitCodeHelp, flagHelp, JOB_EXIT_CODES, NO_DEFAULT_ORG, splitNames } from '../../cli/flags.ts';
import { showCopy } from '../../cli/terminal/import.ts';
import { importingFlags, WritingCommand } from '../../cli/writingCommand.ts';
import { bundle } from '../../core/messages.ts';
import { assertFolder } from '../../core/state.ts';
import type { CopyResult } from '../../job/copy.ts';

const messages = bundle('subset.copy');
const help = flagHelp(messages);

const { plan, ...flagsWithoutPlan } = importingFlags;

export default class Copy extends WritingCommand<CopyResult> {
  public static override readonly summary = messages.getMessage('summary');
  public static override readonly description = messages.getMessage('description');
  public static override readonly examples = messages.getMessages('examples');
  public static override readonly errorCodes = exitCodeHelp(bundle('subset.import'), JOB_EXIT_CODES);

  public static override readonly flags = {
    record: Flags.string({ char: 'r', ...help('record'), helpValue: '<id or URL>', multiple: true, required: true }),
    'source-org': Flags.requiredOrg({ char: 's', ...help('source-org'), ...NO_DEFAULT_ORG }),
    with: Flags.string({ ...help('with'), multiple: true }),
    mask: Flags.boolean(help('mask')),
    accept: Flags.string({ ...help('accept'), helpValue: '<Object.Field>', multiple: true, dependsOn: ['mask'] }),
    ...flagsWithoutPlan,
    dir: Flags.directory({ char: 'd', ...help('dir'), default: '.' }),
  };

  public async run(): Promise<CopyResult> {
    const { flags } = await this.parse(Copy);
    assertFolder(flags.dir);
    const { record: records, mask, dir } = flags;
    const request = { records, with: splitNames(flags.with), mask, accept: splitNames(flags.accept), dir };
    const options = { ...this.importOptions(flags), source: this.login(flags['source-org'], 'source', flags) };
    const result = await this.runJob('copy', { flags, title: messages.getMessage('title') }, request, options);
    showCopy(this, result);
    if (result.failures.length > 0) process.exitCode = JOB_EXIT_CODES.someFailed;
    return result;
  }
}

import { Flags } from '@salesforce/sf-plugins-core';
import { exitCodeHelp, flagHelp, NO_DEFAULT_ORG, sourceFolderFlag, varFlag } from '../../cli/flags.ts';
import { PlanCommand, planFlags, planOf } from '../../cli/planCommand.ts';
import { showVerify } from '../../cli/terminal/verify.ts';
import { bundle } from '../../core/messages.ts';
import type { VerifyResult } from '../../job/verify.ts';

const messages = bundle('subset.verify');
const help = flagHelp(messages);

export default class Verify extends PlanCommand<VerifyResult> {
  public static override readonly summary = messages.getMessage('summary');
  public static override readonly description = messages.getMessage('description');
  public static override readonly examples = messages.getMessages('examples');
  public static override readonly errorCodes = exitCodeHelp(messages, { same: 0, different: 1 });

  public static override readonly flags = {
    ...planFlags,
    'source-folder': sourceFolderFlag({ exclusive: ['source-org'] }),
    'source-org': Flags.optionalOrg({ char: 's', ...help('source-org'), ...NO_DEFAULT_ORG }),
    var: varFlag,
  };

  public async run(): Promise<VerifyResult> {
    const { flags } = await this.parse(Verify);
    const folders = flags['source-folder'];
    const sourceOrg = folders ? flags['target-org'] : flags['source-org'];
    const plan = { ...planOf(flags), variables: flags.var ?? [] };
    const source = sourceOrg && { org: this.login(sourceOrg, 'source', flags), folders };
    const result = await this.runJob('verify', { flags, title: messages.getMessage('title'), plan }, source);
    showVerify(this, result, flags['source-org'] ? 'sourceOrg' : 'files');
    if (result.total > 0) process.exitCode = 1;
    return result;
  }
}

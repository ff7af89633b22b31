import { Flags } from '@salesforce/sf-plugins-core';
import { exitCodeHelp, flagHelp, NO_DEFAULT_ORG, sourceFolderFlag, varFlag } from '../../cli/flags.ts';
import { PlanCommand, planFlags } from '../../cli/planCommand.ts';
import { showVerify } from '../../cli/terminal/verify.ts';
import { bundle } from '../../core/messages.ts';
import { VERIFY_STAGES, verifySubset, type VerifyResult } from '../../job/verify.ts';
import { withVariables } from '../../plan/variables.ts';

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
    const result = await this.runJob(flags, { title: messages.getMessage('title'), stages: VERIFY_STAGES }, (context) =>
      verifySubset(
        { ...context, plan: withVariables(context.plan, flags.var ?? [], context.diagnostics) },
        sourceOrg && { org: this.connect(sourceOrg, 'source', flags, context.plan), folders },
      ),
    );
    showVerify(this, result, flags['source-org'] ? 'sourceOrg' : 'files');
    if (result.total > 0) process.exitCode = 1;
    return result;
  }
}

import { Flags, toHelpSection } from '@salesforce/sf-plugins-core';
import { VERIFY_STAGES, verifySubset, type VerifyResult } from '../../job/verify.ts';
import { sourceFolderFlag } from '../../cli/selectionFlags.ts';
import { bundle } from '../../core/messages.ts';
import { PlanCommand, planFlags } from '../../cli/planCommand.ts';
import { varFlag, withVarFlag } from '../../cli/variables.ts';
import { showVerify } from '../../cli/verifyTables.ts';

const messages = bundle('subset.verify');

export default class Verify extends PlanCommand<VerifyResult> {
  public static override readonly summary = messages.getMessage('summary');
  public static override readonly description = messages.getMessage('description');
  public static override readonly examples = messages.getMessages('examples');
  public static override readonly errorCodes = toHelpSection('EXIT CODES', {
    0: messages.getMessage('exit.same'),
    1: messages.getMessage('exit.different'),
  });

  public static override readonly flags = {
    ...planFlags,
    // With sf's default, a plain verify would read from the default org in place of the files.
    'source-folder': sourceFolderFlag(['source-org']),
    'source-org': Flags.optionalOrg({
      char: 's',
      summary: messages.getMessage('flags.source-org.summary'),
      default: undefined,
      defaultHelp: undefined,
    }),
    var: varFlag,
  };

  public async run(): Promise<VerifyResult> {
    const { flags } = await this.parse(Verify);
    const folders = flags['source-folder'];
    const sourceOrg = folders ? flags['target-org'] : flags['source-org'];
    const result = await this.runJob(flags, { title: messages.getMessage('title'), stages: VERIFY_STAGES }, (context) =>
      verifySubset(
        withVarFlag(context, flags.var),
        sourceOrg && { org: this.connect(sourceOrg, 'source', flags, context.plan), folders },
      ),
    );
    showVerify(this, result, flags['source-org'] ? 'sourceOrg' : 'files');
    if (result.total > 0) process.exitCode = 1;
    return result;
  }
}

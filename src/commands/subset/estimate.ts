import { resolve } from 'node:path';
import { Flags } from '@salesforce/sf-plugins-core';
import { ESTIMATE_STAGES, estimateSubset, type EstimateResult } from '../../job/estimate.ts';
import { bundle } from '../../core/messages.ts';
import { narrowingOf, selectionFlags } from '../../cli/selectionFlags.ts';
import { PlanCommand, planFlags } from '../../cli/planCommand.ts';
import { checkReportName, writeReport } from '../../cli/report.ts';
import { showEstimate } from '../../cli/selectionTables.ts';

const messages = bundle('subset.estimate');

export default class Estimate extends PlanCommand<EstimateResult> {
  public static override readonly summary = messages.getMessage('summary');
  public static override readonly description = messages.getMessage('description');
  public static override readonly examples = messages.getMessages('examples');

  public static override readonly flags = {
    ...planFlags,
    ...selectionFlags,
    why: Flags.string({ summary: messages.getMessage('flags.why.summary'), helpValue: '<record id>' }),
    html: Flags.file({ summary: messages.getMessage('flags.html.summary') }),
    // The org flags' own default is sf's default org, and here no org is the default.
    against: Flags.optionalOrg({
      summary: messages.getMessage('flags.against.summary'),
      char: undefined,
      default: undefined,
      defaultHelp: undefined,
      noCacheDefault: false,
    }),
  };

  protected override readonly orgRole = 'source';

  public async run(): Promise<EstimateResult> {
    const { flags } = await this.parse(Estimate);
    if (flags.html) checkReportName(resolve(flags.html));
    const stages = { title: messages.getMessage('title'), stages: ESTIMATE_STAGES };
    const result = await this.runJob(flags, stages, (context) =>
      estimateSubset(context, {
        ...narrowingOf(flags),
        why: flags.why,
        sourceFolders: flags['source-folder'],
        against: flags.against && this.connect(flags.against, 'target', flags, context.plan),
      }),
    );
    // People know the org by its alias. The JSON result keeps the username.
    const against = result.against && flags.against && { ...result.against, org: await this.nameOf(flags.against) };
    const shown = { ...result, against };
    showEstimate(this, shown);
    if (flags.html) {
      // The layout library loads only when a report is asked for.
      const { reportPage } = await import('../../cli/report/page.ts');
      await writeReport(resolve(flags.html), reportPage(shown));
      this.log(messages.getMessage('reportWritten', [resolve(flags.html)]));
    }
    return result;
  }
}

import { Flags } from '@salesforce/sf-plugins-core';
import { flagHelp, htmlFlag, NO_DEFAULT_ORG, selectionFlags, selectionOptions } from '../../cli/flags.ts';
import { PlanCommand, readingFlags, planOf } from '../../cli/planCommand.ts';
import { writeReport } from '../../cli/report/file.ts';
import { showEstimate } from '../../cli/terminal/selection.ts';
import { bundle } from '../../core/messages.ts';
import type { EstimateResult } from '../../job/estimate.ts';

const messages = bundle('subset.estimate');
const help = flagHelp(messages);

export default class Estimate extends PlanCommand<EstimateResult> {
  public static override readonly summary = messages.getMessage('summary');
  public static override readonly description = messages.getMessage('description');
  public static override readonly examples = messages.getMessages('examples');

  public static override readonly flags = {
    ...readingFlags,
    ...selectionFlags,
    why: Flags.string({ ...help('why'), helpValue: '<record id>' }),
    html: htmlFlag(help('html')),
    against: Flags.optionalOrg({ ...help('against'), char: undefined, ...NO_DEFAULT_ORG }),
  };

  protected override readonly orgRole = 'source';

  public async run(): Promise<EstimateResult> {
    const { flags } = await this.parse(Estimate);
    const job = { flags, title: messages.getMessage('title'), plan: planOf(flags) };
    const result = await this.runJob('estimate', job, {
      ...selectionOptions(flags),
      why: flags.why,
      against: flags.against && this.login(flags.against, 'target', flags),
    });
    // People know the org by its alias. The JSON result keeps the username.
    const against = result.against && flags.against && { ...result.against, org: this.nameOf(flags.against) };
    const shown = { ...result, against };
    showEstimate(this, shown);
    if (flags.html) {
      // The layout library loads only when a report is asked for.
      const { estimatePage } = await import('../../cli/report/estimatePage.ts');
      await writeReport(flags.html, estimatePage(shown));
      this.log(messages.getMessage('reportWritten', [flags.html]));
    }
    return result;
  }
}

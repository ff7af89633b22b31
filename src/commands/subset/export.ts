import { Flags } from '@salesforce/sf-plugins-core';
import { flagHelp, htmlFlag, selectionFlags, selectionOptions } from '../../cli/flags.ts';
import { PlanCommand, readingFlags, planOf } from '../../cli/planCommand.ts';
import { planArguments } from '../../cli/printable.ts';
import { writeReport } from '../../cli/report/file.ts';
import { privacyPage } from '../../cli/report/privacyPage.ts';
import { showExport } from '../../cli/terminal/selection.ts';
import { bundle } from '../../core/messages.ts';
import type { ExportResult } from '../../job/export.ts';

const messages = bundle('subset.export');
const help = flagHelp(messages);

export default class Export extends PlanCommand<ExportResult> {
  public static override readonly summary = messages.getMessage('summary');
  public static override readonly description = messages.getMessage('description');
  public static override readonly examples = messages.getMessages('examples');

  public static override readonly flags = {
    ...readingFlags,
    ...selectionFlags,
    html: htmlFlag(help('html')),
    restart: Flags.boolean({ ...help('restart'), default: false }),
  };

  protected override readonly orgRole = 'source';

  public async run(): Promise<ExportResult> {
    const { flags } = await this.parse(Export);
    const { html, restart } = flags;
    const options = { ...selectionOptions(flags), restart, alwaysSummarizePrivacy: Boolean(html) };
    const job = { flags, title: messages.getMessage('title'), plan: planOf(flags) };
    const result = await this.runJob('export', job, options);
    showExport(this, result);
    if (html && result.privacy) {
      await writeReport(html, privacyPage(result.files, result.privacy, new Date()));
      this.log(messages.getMessage('pageWritten', [html]));
    }
    this.log(messages.getMessage('next', [planArguments(flags)]));
    return result;
  }
}

import { Flags } from '@salesforce/sf-plugins-core';
import { flagHelp, htmlFlag, selectionFlags, selectionOptions } from '../../cli/flags.ts';
import { PlanCommand, readingFlags } from '../../cli/planCommand.ts';
import { planArguments } from '../../cli/printable.ts';
import { writeReport } from '../../cli/report/file.ts';
import { privacyPage } from '../../cli/report/privacyPage.ts';
import { showExport } from '../../cli/terminal/selection.ts';
import { bundle } from '../../core/messages.ts';
import { State } from '../../core/state.ts';
import { EXPORT_STAGES, exportSubset, type ExportResult } from '../../job/export.ts';
import { refuseExportOverSource } from '../../job/recordSource.ts';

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
    const stages = { title: messages.getMessage('title'), stages: EXPORT_STAGES };
    const result = await this.runJob(flags, stages, async (context) => {
      refuseExportOverSource(context.plan, options.sourceFolders);
      const state = new State(context.plan.dir);
      try {
        return await exportSubset(context, state, options);
      } finally {
        state.close();
      }
    });
    showExport(this, result);
    if (html && result.privacy) {
      await writeReport(html, privacyPage(result.files, result.privacy, new Date()));
      this.log(messages.getMessage('pageWritten', [html]));
    }
    this.log(messages.getMessage('next', [planArguments(flags)]));
    return result;
  }
}

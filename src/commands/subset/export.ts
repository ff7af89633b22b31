import { resolve } from 'node:path';
import { Flags } from '@salesforce/sf-plugins-core';
import { EXPORT_STAGES, exportSubset, type ExportResult } from '../../job/export.ts';
import { refuseExportOverSource } from '../../job/recordSource.ts';
import { bundle } from '../../core/messages.ts';
import { narrowingOf, selectionFlags } from '../../cli/selectionFlags.ts';
import { State } from '../../core/state.ts';
import { showExportChanges } from '../../cli/exportChanges.ts';
import { PlanCommand, planFlags } from '../../cli/planCommand.ts';
import { showPrivacy } from '../../cli/privacyTotals.ts';
import { checkReportName, writeReport } from '../../cli/report.ts';
import { privacyPage } from '../../cli/report/privacyPage.ts';
import { showExport } from '../../cli/selectionTables.ts';

const messages = bundle('subset.export');

export default class Export extends PlanCommand<ExportResult> {
  public static override readonly summary = messages.getMessage('summary');
  public static override readonly description = messages.getMessage('description');
  public static override readonly examples = messages.getMessages('examples');

  public static override readonly flags = {
    ...planFlags,
    ...selectionFlags,
    html: Flags.file({ summary: messages.getMessage('flags.html.summary') }),
    restart: Flags.boolean({ summary: messages.getMessage('flags.restart.summary'), default: false }),
  };

  protected override readonly orgRole = 'source';

  public async run(): Promise<ExportResult> {
    const { flags } = await this.parse(Export);
    const html = flags.html && resolve(flags.html);
    if (html) checkReportName(html);
    const sourceFolders = flags['source-folder'];
    const options = {
      ...narrowingOf(flags),
      sourceFolders,
      restart: flags.restart,
      alwaysSummarizePrivacy: Boolean(html),
    };
    const stages = { title: messages.getMessage('title'), stages: EXPORT_STAGES };
    const result = await this.runJob(flags, stages, async (context) => {
      refuseExportOverSource(context.plan, sourceFolders);
      const state = new State(context.plan.dir);
      try {
        return await exportSubset(context, state, options);
      } finally {
        state.close();
      }
    });
    showExport(this, result);
    this.log(messages.getMessage('filesWritten', [result.files.map(({ path }) => path).join(', ') || '-']));
    if (result.changes) showExportChanges(this, result.changes);
    if (result.privacy?.failsClosed) showPrivacy(this, result.privacy);
    if (html && result.privacy) {
      await writeReport(html, privacyPage(result.files, result.privacy, new Date()));
      this.log(messages.getMessage('pageWritten', [html]));
    }
    return result;
  }
}

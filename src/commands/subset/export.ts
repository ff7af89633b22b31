import { Flags } from '@salesforce/sf-plugins-core';
import { EXPORT_STAGES, exportSubset, type ExportResult } from '../../job/export.ts';
import { bundle } from '../../core/messages.ts';
import { narrowingOf, selectionFlags } from '../../cli/selectionFlags.ts';
import { State } from '../../core/state.ts';
import { PlanCommand, planFlags } from '../../cli/planCommand.ts';
import { showExport } from '../../cli/selectionTables.ts';

const messages = bundle('subset.export');

export default class Export extends PlanCommand<ExportResult> {
  public static override readonly summary = messages.getMessage('summary');
  public static override readonly description = messages.getMessage('description');
  public static override readonly examples = messages.getMessages('examples');

  public static override readonly flags = {
    ...planFlags,
    ...selectionFlags,
    restart: Flags.boolean({ summary: messages.getMessage('flags.restart.summary'), default: false }),
  };

  protected override readonly orgRole = 'source';

  public async run(): Promise<ExportResult> {
    const { flags } = await this.parse(Export);
    const stages = { title: messages.getMessage('title'), stages: EXPORT_STAGES };
    const result = await this.runJob(flags, stages, async (context) => {
      const state = new State(context.plan.dir);
      try {
        return await exportSubset(context, state, { ...narrowingOf(flags), restart: flags.restart });
      } finally {
        state.close();
      }
    });
    showExport(this, result);
    this.log(messages.getMessage('filesWritten', [result.files.map(({ path }) => path).join(', ') || '-']));
    return result;
  }
}

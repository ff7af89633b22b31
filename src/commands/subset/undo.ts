import { Flags } from '@salesforce/sf-plugins-core';
import { exitCodeHelp, flagHelp, JOB_EXIT_CODES } from '../../cli/flags.ts';
import { showUndo, showUndoPreview, undoSummary } from '../../cli/terminal/undo.ts';
import { WritingCommand, writingFlags } from '../../cli/writingCommand.ts';
import { planOf } from '../../cli/planCommand.ts';
import { bundle } from '../../core/messages.ts';
import type { DescribedRecord, UndoResult } from '../../job/undo.ts';

const messages = bundle('subset.undo');
const help = flagHelp(messages);

export default class Undo extends WritingCommand<UndoResult> {
  public static override readonly summary = messages.getMessage('summary');
  public static override readonly description = messages.getMessage('description');
  public static override readonly examples = messages.getMessages('examples');
  public static override readonly errorCodes = exitCodeHelp(messages, JOB_EXIT_CODES);

  public static override readonly flags = {
    ...writingFlags,
    force: Flags.boolean({ ...help('force'), default: false }),
    'ignore-children': Flags.string({ ...help('ignore-children'), multiple: true }),
  };

  public async run(): Promise<UndoResult> {
    const { flags } = await this.parse(Undo);
    const kept: DescribedRecord[] = [];
    // A copy leaves no plan.
    const job = { flags, title: messages.getMessage('title'), plan: planOf(flags, { mayBeAbsent: true }) };
    const org = this.nameOf(flags['target-org']);
    const result = await this.runJob('undo', job, {
      pauseAutomation: flags['pause-automation'],
      allowedOrgs: flags['allow-org'] ?? [],
      force: flags.force,
      ignoredChildren: flags['ignore-children'] ?? [],
      confirm: (preview) =>
        this.agree(flags['no-prompt'], undoSummary(preview, org), () => showUndoPreview(this, preview)),
      onKept: this.jsonEnabled() ? undefined : (records) => kept.push(...records),
    });
    showUndo(this, result, kept);
    if (result.failures.length > 0) process.exitCode = JOB_EXIT_CODES.someFailed;
    return result;
  }
}

import { Flags, toHelpSection } from '@salesforce/sf-plugins-core';
import { UNDO_STAGES, undoImport, type DescribedRecord, type UndoResult } from '../../job/undo.ts';
import { bundle } from '../../core/messages.ts';
import { showUndo, showUndoPreview, undoSummary } from '../../cli/undoTables.ts';
import { SOME_ROWS_FAILED, WritingCommand, writingFlags } from '../../cli/writingCommand.ts';

const messages = bundle('subset.undo');

export default class Undo extends WritingCommand<UndoResult> {
  public static override readonly summary = messages.getMessage('summary');
  public static override readonly description = messages.getMessage('description');
  public static override readonly examples = messages.getMessages('examples');
  public static override readonly errorCodes = toHelpSection('EXIT CODES', {
    0: messages.getMessage('exit.done'),
    1: messages.getMessage('exit.stopped'),
    [SOME_ROWS_FAILED]: messages.getMessage('exit.someFailed'),
  });

  public static override readonly flags = {
    ...writingFlags,
    force: Flags.boolean({
      summary: messages.getMessage('flags.force.summary'),
      description: messages.getMessage('flags.force.description'),
      default: false,
    }),
    'ignore-children': Flags.string({
      summary: messages.getMessage('flags.ignore-children.summary'),
      description: messages.getMessage('flags.ignore-children.description'),
      multiple: true,
    }),
  };

  /** A copy leaves no plan. */
  protected override readonly needsPlan = false;

  public async run(): Promise<UndoResult> {
    const { flags } = await this.parse(Undo);
    const kept: DescribedRecord[] = [];
    const result = await this.runJob(flags, { title: messages.getMessage('title'), stages: UNDO_STAGES }, (context) =>
      undoImport(context, {
        pauseAutomation: flags['pause-automation'],
        allowedOrgs: flags['allow-org'] ?? [],
        force: flags.force,
        ignoredChildren: flags['ignore-children'] ?? [],
        confirm: (preview) =>
          this.agree(flags['no-prompt'], undoSummary(preview, context.org.username), () =>
            showUndoPreview(this, preview),
          ),
        onKept: this.jsonEnabled() ? undefined : (records) => kept.push(...records),
      }),
    );
    showUndo(this, result, kept);
    if (result.failures.length > 0) process.exitCode = SOME_ROWS_FAILED;
    return result;
  }
}

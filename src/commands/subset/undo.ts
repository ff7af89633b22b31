import { Flags, toHelpSection } from '@salesforce/sf-plugins-core';
import {
  RECORDS_SHOWN,
  UNDO_STAGES,
  undoImport,
  type DescribedRecord,
  type UndoCounts,
  type UndoPreview,
  type UndoResult,
} from '../../job/undo.ts';
import { bundle } from '../../core/messages.ts';
import { count } from '../../core/format.ts';
import { clearedLookupsSummary, showClearedLookups } from '../../cli/clearedLookups.ts';
import { printableLine } from '../../cli/printable.ts';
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
  };

  public async run(): Promise<UndoResult> {
    const { flags } = await this.parse(Undo);
    const kept: DescribedRecord[] = [];
    const result = await this.runJob(flags, { title: messages.getMessage('title'), stages: UNDO_STAGES }, (context) =>
      undoImport(context, {
        allowedOrgs: flags['allow-org'] ?? [],
        force: flags.force,
        confirm: (preview) => this.#confirm(preview, flags['no-prompt'], context.org.username),
        onKept: this.jsonEnabled() ? undefined : (records) => kept.push(...records),
      }),
    );
    const total = (key: 'deleted' | 'restored' | 'leftAlone'): string => sum(result.objects, key);
    for (const record of kept) this.log(explain(record));
    for (const { object, id, error } of result.failures.slice(0, RECORDS_SHOWN))
      this.log(messages.getMessage('failure', [object, id, error]));
    this.log(
      result.objects.length === 0
        ? messages.getMessage('nothing')
        : messages.getMessage('done', [total('deleted'), total('restored'), total('leftAlone')]),
    );
    if (result.failures.length > 0) process.exitCode = SOME_ROWS_FAILED;
    return result;
  }

  #confirm({ counts, forcedCount, clearedLookups }: UndoPreview, noPrompt: boolean, username: string): Promise<void> {
    let summary = messages.getMessage('willUndo', [sum(counts, 'deleted'), sum(counts, 'restored'), username]);
    if (forcedCount > 0) summary += ` ${messages.getMessage('willForce', [forcedCount])}`;
    const data = counts.map(({ name, deleted, restored, leftAlone }) => ({
      object: name,
      toDelete: deleted,
      toRestore: restored,
      leftAlone,
    }));
    return this.agree(noPrompt, [summary, ...clearedLookupsSummary(clearedLookups)].join(' '), () => {
      this.showTable({ data });
      showClearedLookups(this, clearedLookups);
    });
  }
}

const sum = (counts: UndoCounts[], key: 'deleted' | 'restored' | 'leftAlone'): string =>
  count(counts.reduce((rows, object) => rows + object[key], 0));

function explain({ object, id, name, cause, dependents }: DescribedRecord): string {
  const record = name ? `${object} ${printableLine(name)} (${id})` : `${object} ${id}`;
  if (cause !== 'needed') return messages.getMessage(`kept.${cause}`, [record]);
  if (dependents.length === 0) return messages.getMessage('kept.undeletable', [record]);
  const counts = dependents.map((children) => messages.getMessage('dependents', [children.records, children.object]));
  return messages.getMessage('kept.needed', [record, counts.join(', ')]);
}

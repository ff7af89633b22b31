import { Flags, toHelpSection } from '@salesforce/sf-plugins-core';
import { bundle } from '../core/messages.ts';
import type { ImportOptions } from '../job/import.ts';
import { deleteSummary, showDeletes } from './importTables.ts';
import { SOME_ROWS_FAILED, WritingCommand, writingFlags } from './writingCommand.ts';

const messages = bundle('subset.import');

export const importToggle = (name: string) =>
  Flags.boolean({ summary: messages.getMessage(`flags.${name}.summary`), default: false });

/** The flags that import and copy share. */
export const importingFlags = {
  ...writingFlags,
  'dry-run': importToggle('dry-run'),
  strict: importToggle('strict'),
  restart: importToggle('restart'),
  'resend-unknown': importToggle('resend-unknown'),
  'skip-storage-check': importToggle('skip-storage-check'),
};

type Toggle =
  'dry-run' | 'strict' | 'restart' | 'resend-unknown' | 'skip-storage-check' | 'pause-automation' | 'no-prompt';
type ImportingFlags = Record<Toggle, boolean> & { 'allow-org'?: string[] };

/** A command that runs an import. */
export abstract class ImportingCommand<T> extends WritingCommand<T> {
  public static override readonly errorCodes = toHelpSection('EXIT CODES', {
    0: messages.getMessage('exit.done'),
    1: messages.getMessage('exit.stopped'),
    [SOME_ROWS_FAILED]: messages.getMessage('exit.someFailed'),
  });

  protected importOptions(flags: ImportingFlags): ImportOptions {
    return {
      dryRun: flags['dry-run'],
      strict: flags.strict,
      restart: flags.restart,
      resendUnknown: flags['resend-unknown'],
      skipStorageCheck: flags['skip-storage-check'],
      deleteSource: false,
      pauseAutomation: flags['pause-automation'],
      allowedOrgs: flags['allow-org'] ?? [],
      confirm: (previews) => this.agree(flags['no-prompt'], deleteSummary(previews), () => showDeletes(this, previews)),
      confirmEmail: (risk) => this.agreeToEmail(flags['no-prompt'], risk),
    };
  }
}

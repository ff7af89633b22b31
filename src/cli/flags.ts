/** The flags that several commands share, and the help of flags and exit codes. */
import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Messages } from '@salesforce/core/messages';
import { Flags, toHelpSection } from '@salesforce/sf-plugins-core';
import { bundle } from '../core/messages.ts';

const messages = bundle('subset.estimate');
const help = flagHelp(messages);

/** Of import, copy and undo. */
export const JOB_EXIT_CODES = { done: 0, stopped: 1, someFailed: 68 };

/** Gives a flag its `flags.<name>.summary` from the bundle, and its `flags.<name>.description` if it has one. */
export function flagHelp(texts: Messages<string>): (name: string) => { summary: string; description?: string } {
  return (name) => {
    const summary = texts.getMessage(`flags.${name}.summary`);
    const key = `flags.${name}.description`;
    return texts.messages.has(key) ? { summary, description: texts.getMessage(key) } : { summary };
  };
}

/** The help section for exit codes such as `{ done: 0 }`, whose text is the bundle's `exit.done`. */
export function exitCodeHelp(texts: Messages<string>, codes: Record<string, number>) {
  const meanings = Object.entries(codes).map(([name, code]) => [code, texts.getMessage(`exit.${name}`)] as const);
  return toHelpSection('EXIT CODES', Object.fromEntries(meanings));
}

/** For a second org flag. sf's default org stands in for --target-org, and must not stand in for that flag too. */
export const NO_DEFAULT_ORG = { default: undefined, defaultHelp: undefined, noCacheDefault: false };

/** For two mistakes with the org flags that sf's own error does not explain. */
export function remedyForOrgFlags({ name, message }: Error, argv: string[]): string | undefined {
  const hasFolder = argv.some((word) => word.startsWith('--source-folder'));
  if (name === 'NoDefaultEnvError' && hasFolder) return bundle('command').getMessage('remedy.orgForFolder');
  if (message.includes('--target-org can only be specified once')) return bundle('command').getMessage('remedy.oneOrg');
  return undefined;
}

/** The names in a flag that repeats and takes commas. oclif's own delimiter makes sf warn that commas are out of date. */
export const splitNames = (lists: string[] = []): string[] =>
  lists.flatMap((list) => list.split(/[\s,]+/)).filter(Boolean);

/** Gives an absolute path. It refuses a name that would put the page in place of another kind of file, such as the plan. */
export const htmlFlag = Flags.custom({
  helpValue: '<file>',
  parse(path) {
    if (!/\.html?$/i.test(path) && statSync(path, { throwIfNoEntry: false })?.isFile())
      throw bundle('report').createError('error.notAReport', [resolve(path)], [], 2);
    return Promise.resolve(path && resolve(path));
  },
});

/** Gives absolute paths. */
export const sourceFolderFlag = Flags.custom({
  ...flagHelp(bundle('sourceFolder'))('source-folder'),
  helpValue: '<folder or zip>',
  multiple: true,
  parse: (path) => Promise.resolve(resolve(path)),
});

export const varFlag = Flags.string({
  ...flagHelp(bundle('overrides'))('var'),
  helpValue: '<name>=<value>',
  multiple: true,
});

/** Salesforce counts 1,024 KB to the MB. */
const UNITS = ['KB', 'MB', 'GB'];

/** `200MB` or `1.5 gb`, in bytes. A bare number is refused, since it could mean any unit. */
const size = Flags.custom<number>({
  parse(text) {
    const [, amount, unit = ''] = /^(\d+(?:\.\d+)?)\s*([KMG]B)$/.exec(text.trim().toUpperCase()) ?? [];
    const bytes = Math.floor(Number(amount) * 1024 ** (UNITS.indexOf(unit) + 1));
    if (!bytes) throw messages.createError('error.badSize', [text], [], 2);
    return Promise.resolve(bytes);
  },
});

/** The flags that estimate and export share. */
export const selectionFlags = {
  'source-folder': sourceFolderFlag(),
  logic: Flags.string(help('logic')),
  fit: size({ ...help('fit'), helpValue: '<size>' }),
  'max-rows': Flags.integer({ ...help('max-rows'), min: 1 }),
};

type SelectionFlags = { 'source-folder'?: string[]; logic?: string; fit?: number; 'max-rows'?: number };

export const selectionOptions = (flags: SelectionFlags) => ({
  sourceFolders: flags['source-folder'],
  logic: flags.logic,
  fit: flags.fit,
  maxRows: flags['max-rows'],
});

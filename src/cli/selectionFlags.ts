import { resolve } from 'node:path';
import { Flags } from '@salesforce/sf-plugins-core';
import { bundle } from '../core/messages.ts';
import type { Narrowing } from '../select/selectSets.ts';

const messages = bundle('subset.estimate');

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

/** Gives absolute paths. */
export const sourceFolderFlag = (exclusive?: string[]) =>
  Flags.string({
    summary: bundle('sourceFolder').getMessage('flags.source-folder.summary'),
    helpValue: '<folder or zip>',
    multiple: true,
    exclusive,
    parse: (path) => Promise.resolve(resolve(path)),
  });

/** The flags that estimate and export share. */
export const selectionFlags = {
  'source-folder': sourceFolderFlag(),
  logic: Flags.string({ summary: messages.getMessage('flags.logic.summary') }),
  fit: size({
    summary: messages.getMessage('flags.fit.summary'),
    description: messages.getMessage('flags.fit.description'),
    helpValue: '<size>',
  }),
  'max-rows': Flags.integer({ summary: messages.getMessage('flags.max-rows.summary'), min: 1 }),
};

export const narrowingOf = (flags: { logic?: string; fit?: number; 'max-rows'?: number }): Narrowing => ({
  logic: flags.logic,
  fit: flags.fit,
  maxRows: flags['max-rows'],
});

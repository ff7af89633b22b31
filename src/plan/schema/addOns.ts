/** SFDMU's add-ons, of which only `core:ExportFiles` runs. */
import { posix, win32 } from 'node:path';
import { z } from 'zod';
import { accepted } from './api.ts';
import { keyed, planPart } from './keys.ts';
import { condition, wholeNumber, flag, list, refuse, text, word } from './values.ts';

export const operation = word([
  'Insert',
  'Update',
  'Upsert',
  'Readonly',
  'Delete',
  'HardDelete',
  'DeleteHierarchy',
  'DeleteSource',
]);

/** Import reads no file outside the working directory, nor in a hidden folder. */
const staysInside = (path: string): boolean =>
  !win32.isAbsolute(path) && !/:|(?:^|\/)\.[^/]/.test(posix.normalize(path.replaceAll('\\', '/')));

const filesArguments = planPart({
  operation: operation
    .optional()
    .describe("Default: the entry's.")
    .refine((name) => name !== 'DeleteSource', { error: 'an operation on the target' }),
  deleteOldData: flag("Delete the target rows' files first. Default: the entry's."),
  externalId: text('The field that matches a file. Default: Title.'),
  sourceWhere: condition("A SOQL condition on the source's files."),
  targetWhere: condition("A SOQL condition on the target's files."),
  maxFileSize: wholeNumber('Leave out larger files, in bytes.'),
  baseBinaryFilePath: text("The folder of the files' contents. Default: files.").refine(
    (path) => staysInside(path ?? ''),
    {
      error: 'a folder inside the working directory, and not a hidden one',
    },
  ),
  contentDocumentLinkOrderBy: accepted,
  maxChunkSize: accepted,
}).transform(({ maxFileSize, baseBinaryFilePath, contentDocumentLinkOrderBy, maxChunkSize, ...others }) => ({
  ...others,
  maxFileSize: maxFileSize || undefined,
  folder: baseBinaryFilePath ?? 'files',
}));

const addOn = keyed({
  module: text('core:ExportFiles, on an entry. No other add-on runs.'),
  path: text('Refused: code in a plan is never run.'),
  description: accepted,
  excluded: flag('Skip this add-on.'),
  args: filesArguments.prefault({}).describe('The arguments of core:ExportFiles.'),
});

export type FilesAddOn = z.output<typeof filesArguments>;

export const isFilesAddOn = ({ module, path }: z.output<typeof addOn>): boolean =>
  (module || path)?.toLowerCase() === 'core:exportfiles';

export const addOns = (on: 'entry' | 'plan') =>
  list(
    addOn.superRefine((value, context) => {
      if (value.excluded) return;
      if (!isFilesAddOn(value)) refuse(context, [], 'unsupportedAddOn', value.module || value.path || '');
      else if (on === 'plan') refuse(context, [], 'misplacedKey', 'core:ExportFiles');
    }),
  )
    .optional()
    .describe('Add-ons. Only core:ExportFiles is supported, on an entry.');

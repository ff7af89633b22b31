/** The keys of `export.json`, with the descriptions that editors show. */
import { z } from 'zod';
import { addOns } from './schema/addOns.ts';
import { accepted, apiKeys, withMinorVersion } from './schema/api.ts';
import { acceptWarningsSchema, automationSchema, privacySchema, shiftDatesSchema } from './schema/blocks.ts';
import { entryKeys, entrySchema } from './schema/entry.ts';
import { keyed } from './schema/keys.ts';
import { subsetKeys, subsetSchema } from './schema/subset.ts';
import { flag, list, names, refuse, text, word } from './schema/values.ts';

const NAMED_DELIMITERS: Record<string, string> = { comma: ',', semicolon: ';', tab: '\t', '\\t': '\t' };

const delimiter = (description: string) =>
  z
    .string({ error: 'comma, semicolon, tab or one punctuation mark' })
    .overwrite((value) => NAMED_DELIMITERS[value.toLowerCase()] ?? value)
    .refine((value) => /^[^\w"'$.\r\n]?$/.test(value), { error: 'comma, semicolon, tab or one punctuation mark' })
    .optional()
    .describe(description);

/** Node's own names, which SFDMU takes, for encodings that the standard spells otherwise. */
const NODE_ENCODINGS: Record<string, string> = { utf16le: 'utf-16le', ucs2: 'utf-16le', binary: 'latin1' };

function standardEncoding(label: string): string {
  try {
    return new TextDecoder(NODE_ENCODINGS[label.toLowerCase()] ?? (label || 'utf-8')).encoding;
  } catch {
    return '';
  }
}

const settings = {
  apiVersion: z
    .preprocess(withMinorVersion, z.string({ error: 'a version such as "65.0"' }).regex(/^(\d{2,3}\.0)?$/))
    .optional()
    .describe('The API version, unless --api-version is given or the org does not have it yet.'),
  excludedObjects: names('Objects whose lookups are dropped from every entry.'),
  matching: word(['key', 'full'])
    .optional()
    .describe('"full" also matches rows by their own id, unique fields, parents and values. Default: "key".'),
  privacy: privacySchema.optional(),
  automation: automationSchema.prefault({}),
  shiftDates: shiftDatesSchema.optional(),
  acceptWarnings: acceptWarningsSchema.optional(),
  simulationMode: flag('Make every import a dry run.'),
  validateCSVFilesOnly: flag('Stop an import after its checks.'),
  allowFieldTruncation: flag("Cut text to the length of the target's field."),
  passDuplicateAlerts: flag('Save a row although a duplicate rule alerts. Default: true.'),
  fallbackOwner: text('The username that owns the rows whose owner the target lacks. Default: the running user.'),
  useSeparatedCSVFiles: flag('Keep the files of set N, from 2 on, in objectset_source/object-set-N.'),
  excludeIdsFromCSVFiles: flag('Write no ids, so that rows link by their keys.'),
  csvEscapeFormulas: flag('Write text that a spreadsheet would run behind an apostrophe. Default: true.'),
  csvFileDelimiter: delimiter('The delimiter for reading and writing. It beats the other two.'),
  csvReadFileDelimiter: delimiter("The delimiter for reading. Default: the header's own."),
  csvWriteFileDelimiter: delimiter('The delimiter for writing. Default: comma.'),
  csvFileEncoding: z
    .string({ error: 'an encoding such as utf-8, utf-16le or windows-1252' })
    .overwrite(standardEncoding)
    .min(1)
    .optional()
    .describe('The encoding of the CSV files. Default: utf-8.'),
  csvUseUtf8Bom: flag('Begin written files with a byte order mark, which Excel needs. Default: true.'),
  useUtf8Bom: flag('The same as csvUseUtf8Bom.'),
  csvAlwaysQuoted: flag('Quote every written cell.'),
  csvInsertNulls: flag('Whether an empty cell clears the field. Default: true.'),
  csvUseEuropeanDateFormat: flag(
    'true reads 01/02/2025 as 1 February, false as 2 January. Default: the file must show.',
  ),
  csvWriteUpperCaseHeaders: flag('Write the header in capitals.'),
  dataRetrievedAddons: addOns('plan'),
};

const misplaced = (): string[] => [
  'subset',
  'objects',
  'objectSets',
  ...subsetKeys,
  ...Object.keys({ ...entryKeys, ...settings }),
];

const objects = list(entrySchema(misplaced)).describe('The objects, each with its query and operation.');
const objectSet = keyed({ objects, subset: subsetSchema.optional() }, { misplaced });

/** All that `export.json` may hold. `z.toJSONSchema(planSchema, { io: 'input' })` gives it to editors. */
export const planSchema = keyed(
  {
    objects: objects.optional(),
    subset: subsetSchema.optional(),
    objectSets: list(z.union([objectSet, objects], { error: 'an object with "objects", or a list of entries' }))
      .optional()
      .describe('Sets of objects that run one after another, after the top-level objects.'),
    ...settings,
    ...apiKeys,
    allOrNone: flag('Fail a whole REST batch when one of its rows fails.'),
    keepObjectOrderWhileExecute: flag('Write one object at a time, as listed. A row still waits for its parents.'),
    beforeAddons: addOns('plan'),
    afterAddons: addOns('plan'),
    orgs: list(z.unknown())
      .superRefine((orgs, context) => {
        if (orgs.length > 0) refuse(context, [], 'orgsInPlan');
      })
      .optional()
      .describe("Must be empty: logins come from sf's own auth."),
    proxyUrl: text('Must be empty: set HTTPS_PROXY instead.').superRefine((url, context) => {
      if (url) refuse(context, [], 'proxyInPlan');
    }),
    promptOnIssuesInCSVFiles: accepted,
    promptOnMissingParentObjects: accepted,
    importCSVFilesAsIs: accepted,
    createTargetCSVFiles: accepted,
    forcePostProcessCsvIdFix: accepted,
    parallelBinaryDownloads: accepted,
    pollingIntervalMs: accepted,
    pollingQueryTimeoutMs: accepted,
    sourceRecordsCache: accepted,
    binaryDataCache: accepted,
    groupQuery: accepted,
  },
  { misplaced },
).meta({ title: 'sf subset plan', description: 'Which objects and rows to move, and how.' });

export type PlanJson = z.output<typeof planSchema>;

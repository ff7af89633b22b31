/** The keys of an item of `objects`. */
import { z } from 'zod';
import { sameName } from '../../schema/describe.ts';
import { objectOf, parseQuery } from '../soql.ts';
import { addOns, operation } from './addOns.ts';
import { accepted, apiKeys } from './api.ts';
import { despiteErrors, keyed, planPart } from './keys.ts';
import { checkSoql, flag, list, name, names, namesIn, refuse, statement, text, unlessEmpty } from './values.ts';

const mask = planPart({
  name: name('A field, or all.'),
  pattern: z.string({ error: 'a pattern such as email' }).trim().min(1).describe('What replaces the value.'),
  locale: text('The locale of the made-up values.'),
  includedRegex: text('Mask only the values that match.'),
  excludedRegex: text('Leave the values that match.'),
  excludeNames: names('With the name all: the fields to leave.').transform(namesIn),
  unique: flag('Give every row a different value, so that a duplicate rule passes.').transform(unlessEmpty).optional(),
  why: text('Why the field is masked. It is only shown.'),
});

/** Elsewhere in a plan a null counts as an absent key. Here it empties the field, as an empty text does. */
function withNullAsEmpty(item: unknown): unknown {
  const override = item as { value?: unknown } | null;
  return override?.value === null ? { ...override, value: '' } : item;
}

const override = planPart(
  {
    field: name('The field to set. It needs no column in the file.'),
    value: z
      .union([z.string(), z.number(), z.boolean(), z.null()], { error: 'text, a number, true, false or null' })
      .transform(String)
      .describe('The value. ${name} comes from --var name=value, an owner is a username, and null empties the field.'),
    where: text("A record filter on the file's values. Default: every row."),
  },
  { strict: true, prune: withNullAsEmpty },
);

const optionalName = (description: string) => name(description).or(z.literal('')).optional();

const mapping = keyed({
  targetObject: optionalName("The object's name in the target."),
  sourceField: optionalName("A field's name in the source."),
  targetField: optionalName('Its name in the target.'),
}).refine(({ sourceField, targetField }) => !sourceField === !targetField, {
  error: 'given both a sourceField and a targetField',
});

const interimValue = z.union([z.string(), z.number(), z.boolean(), z.null()], { error: 'a value or null' });

export const entryKeys = {
  query: text('SOQL that names the object and its fields. Keywords such as all stand for many fields.'),
  operation: operation.optional().describe('What import does with the rows. Default: Readonly.'),
  externalId: z
    .string({ error: 'a field, or fields joined by semicolons, such as "Name;Account.Name"' })
    .regex(/^[\s;]*(?:[A-Za-z]\w*(?:\.\w+){0,5}\s*(?:;[\s;]*|$))*$/)
    .optional()
    .describe('The key that matches a row in the target.'),
  excluded: flag('Skip the entry, and drop the lookups to its object.'),
  master: flag('false takes only the rows related to those of other entries.'),
  deleteOldData: flag('First delete the target rows that deleteQuery, or else query, selects.'),
  deleteMissing: flag(
    'After an Upsert, delete the records that deleteQuery, or else query, selects and no row matched.',
  ),
  deleteQuery: statement.optional().describe('SOQL that selects the target rows to delete.'),
  hardDelete: flag('Delete past the recycle bin.'),
  deleteByHierarchy: flag('With Delete: the same as DeleteHierarchy.'),
  deleteFromSource: flag('With Delete: the same as DeleteSource.'),
  respectOrderByOnDeleteRecords: flag("Delete one row at a time, in the query's order."),
  skipExistingRecords: flag('Never update a matched row.'),
  skipRecordsComparison: flag('Update matched rows even when nothing differs.'),
  excludedFields: names('Fields to take out of the query.'),
  excludedFromUpdateFields: names('Fields that are exported and not written.'),
  includedInClauseFields: names('The only lookups that bring in rows of a master: false entry.'),
  excludedFromInClauseFields: names('Lookups that bring in no rows of a master: false entry.'),
  useQueryAll: flag("Include the rows in the source's recycle bin."),
  useSourceCSVFile: flag('Read this object from its CSV file even when the source is an org.'),
  sourceRecordsFilter: text('A condition on the source rows: SOQL for an org, a filter expression for a file.'),
  targetRecordsFilter: text('A filter expression on the rows about to be written.'),
  updateWithMockData: flag('Turns mockFields on or off.'),
  mockFields: list(mask).optional().describe('The fields to mask.'),
  useFieldMapping: flag('Apply fieldMapping and FieldMapping.csv.'),
  fieldMapping: list(mapping).optional().describe('Names that differ in the target.'),
  useValuesMapping: flag('Apply ValueMapping.csv.'),
  useCSVValuesMapping: flag('Accepted for SFDMU, and has no effect: see useValuesMapping.'),
  set: list(override).describe("Values that replace the file's at import.").optional(),
  setAfterChildren: z
    .union([z.array(name('A field.')), z.record(name('A field.'), interimValue)], {
      error: 'a list of fields, or an object of fields and their values until then',
    })
    .optional()
    .describe("Fields that are written only once the row's children exist."),
  keepIds: names('Text fields in which the ids of source records stay as they are.'),
  idFields: z
    .record(name('A text field.'), name('The object of the record that it names.'), {
      error: 'an object of text fields and their objects, such as { "Book_Id__c": "Pricebook2" }',
    })
    .optional()
    .describe("Text fields that hold a record's id, and are followed like lookups."),
  beforeAddons: addOns('entry'),
  afterAddons: addOns('entry'),
  beforeUpdateAddons: addOns('entry'),
  afterUpdateAddons: addOns('entry'),
  filterRecordsAddons: addOns('entry'),
};

/** Of an excluded entry only the query counts, which names the object whose lookups are dropped. */
function withoutSkipped(entry: unknown): unknown {
  const { excluded, query } = (entry ?? {}) as Record<string, unknown>;
  return entryKeys.excluded.safeParse(excluded).data ? { excluded, query } : entry;
}

export const entrySchema = (misplaced: () => string[]) =>
  keyed(
    {
      ...entryKeys,
      ...apiKeys,
      queryAllTarget: accepted,
      targetFullQueryRecordsThreshold: accepted,
      polymorphicLookups: accepted,
    },
    { misplaced, prune: withoutSkipped },
  ).superRefine(({ query, deleteQuery, excluded, mockFields, updateWithMockData }, context) => {
    if (excluded === true || typeof query !== 'string' || !query) return;
    checkSoql(context, ['query'], () => parseQuery(query));
    const [object, deleted] = [objectOf(query), typeof deleteQuery === 'string' && objectOf(deleteQuery)];
    if (object && deleted && !sameName(object, deleted)) refuse(context, [], 'deleteQueryObject', deleted);
    if (mockFields?.length && updateWithMockData === undefined) refuse(context, [], 'maskingUndecided');
    if (updateWithMockData === true && !mockFields?.length) refuse(context, [], 'nothingToMask');
  }, despiteErrors);

export type EntryJson = z.output<ReturnType<typeof entrySchema>>;
export type Mask = z.output<typeof mask>;
/** An item of an entry's `set`. An empty `value` empties the field. */
export type Override = z.output<typeof override>;

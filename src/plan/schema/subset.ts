/** A set's `subset` block. */
import { z } from 'zod';
import { planPart } from './keys.ts';
import { condition, wholeNumber, list, name, names, namesIn, order, requiredCondition, text, word } from './values.ts';

const strict = { strict: true };

const junction = planPart(
  {
    object: name('The junction object.'),
    parent: name('Its lookup to the composite or list.'),
    child: name('Its lookup to the member.'),
  },
  strict,
);

const hierarchy = planPart(
  {
    select: word(['EntityID', 'EntityComposite', 'EntityList']).describe(
      'The named rows themselves, or the direct members of the named composites or lists.',
    ),
    values: z
      .union([z.array(z.union([z.string(), z.int()], { error: 'text' })).min(1), z.string().regex(/[^\s,]/)], {
        error: 'a list of names, or one comma-separated string',
      })
      .transform((values) => (typeof values === 'string' ? values.split(',') : values))
      .transform((values) => values.map((value) => String(value).trim()).filter(Boolean))
      .describe('The names.'),
    key: name('The field that holds the names. Default: Id.').default('Id'),
    traverse: z
      .union([z.boolean(), z.stringbool({ truthy: ['true', 'Y'], falsy: ['false', 'N'] })], { error: 'true or false' })
      .default(false)
      .describe('Add the members of every composite, recursively.'),
    link: z
      .union([name('A self lookup.'), junction], { error: 'a self lookup, or { "object", "parent", "child" }' })
      .describe('How membership is stored.'),
    composite: condition('Which rows are composites. Default: all.'),
    list: condition('Which rows are lists.'),
  },
  strict,
);

const criterion = {
  object: name('The object that the subset starts from.'),
  where: condition('A SOQL condition, without WHERE.'),
  orderBy: order('Which rows a limit keeps, without ORDER BY.'),
  limit: wholeNumber('The most starting rows.'),
  hierarchy: hierarchy.optional().describe('Pick the starting rows from a tree.'),
  cover: names(
    'Fields, such as Industry or Opportunity.StageName. The rows under the limit are chosen to have every value of each.',
  )
    .transform(namesIn)
    .transform((fields) => (fields.length > 0 ? fields : undefined))
    .optional(),
};

const relationship = z
  .string({ error: 'a relationship such as Contact.AccountId' })
  .trim()
  .regex(/^\w+\.\w+(\$\w+)?$/)
  .describe('Child.Field, or Child.Field$Parent for one parent of a polymorphic lookup.');

const cappedChildren = planPart(
  {
    relationship,
    orderBy: order('Which children the cap keeps.'),
    limit: wholeNumber('The most children of each parent.'),
  },
  strict,
);

const children = z
  .union([relationship, cappedChildren], { error: 'a relationship such as Contact.AccountId' })
  .transform((item): z.output<typeof cappedChildren> => (typeof item === 'string' ? { relationship: item } : item));

const exclusion = planPart(
  { object: name('The object.'), where: requiredCondition.describe('A SOQL condition, without WHERE.') },
  strict,
);

const block = {
  criteria: z
    .array(planPart(criterion, strict), { error: 'a list of one or more criteria' })
    .min(1)
    .describe('Where the subset starts.'),
  logic: text('Filter logic over the positions of the criteria, such as (1 AND 2) OR 3. Default: all ANDed.'),
  integrity: word(['path', 'referential', 'transactional', 'two-way', 'one-way'])
    .default('path')
    .describe('How far the subset spreads. Default: path.'),
  children: list(children)
    .optional()
    .describe('The relationships to follow from parent to child, in place of the default path.'),
  exclude: list(exclusion).default([]).describe('Rows that never leave the org.'),
};

export const subsetKeys = Object.keys({ ...block, ...criterion });

export const subsetSchema = planPart(block, strict).describe('Makes the set a referentially intact subset.');

export type SubsetJson = z.output<typeof subsetSchema>;
export type Criterion = SubsetJson['criteria'][number];
export type Hierarchy = z.output<typeof hierarchy>;

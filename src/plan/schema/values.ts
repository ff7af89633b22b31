/** The kinds of value that the plan's schema is built from. Each takes the description that editors show. */
import { z } from 'zod';
import { checkCondition, checkOrder, parseQuery, SoqlFault } from '../soql.ts';

/** An error with a message of its own, `error.<key>`, whose first token is the place. */
export type Refusal = { key: string; tokens: string[] };

export function refuse(context: z.RefinementCtx, path: PropertyKey[], key: string, ...tokens: string[]): void {
  context.addIssue({ code: 'custom', path, params: { key, tokens } satisfies Refusal });
}

export const flag = (description: string) =>
  z
    .union([z.boolean(), z.stringbool({ truthy: ['true'], falsy: ['false'] })], { error: 'true or false' })
    .optional()
    .describe(description);

const fromDigits = (value: unknown): unknown =>
  typeof value === 'string' && /^\d+$/.test(value) ? Number(value) : value;

export function wholeNumber(description: string, least = 0, most = Number.MAX_SAFE_INTEGER) {
  const error = `a whole number from ${least}${most < Number.MAX_SAFE_INTEGER ? ` to ${most}` : ''}`;
  return z.preprocess(fromDigits, z.int({ error }).min(least).max(most)).optional().describe(description);
}

/** In a plan, an empty text means the same as no key. */
export const unlessEmpty = <Value>(value: Value): NonNullable<Value> | undefined => value || undefined;

export const text = (description: string) =>
  z.string({ error: 'text' }).trim().transform(unlessEmpty).optional().describe(description);

export const name = (description: string) =>
  z
    .string({ error: 'an API name' })
    .trim()
    .regex(/^[A-Za-z]\w*$/)
    .describe(description);

/** One of some words, in any letter case. */
export const word = <const Word extends string>(words: readonly Word[]) =>
  z.preprocess(
    (value) =>
      words.find((known) => typeof value === 'string' && known.toLowerCase() === value.trim().toLowerCase()) ?? value,
    z.enum(words, { error: `one of ${words.join(', ')}` }),
  );

export const list = <Item extends z.ZodType>(item: Item) => z.array(item, { error: 'a list in [ ]' });

export const names = (description: string) =>
  z
    .union([z.array(z.string({ error: 'a name' })), z.string()], { error: 'a list of names' })
    .optional()
    .describe(description);

/** The names of a list, or of one `A;B` string. */
export const namesIn = (value: string | string[] = []): string[] =>
  [value]
    .flat()
    .flatMap((item) => item.split(/[;,]/))
    .map((item) => item.trim())
    .filter(Boolean);

export function checkSoql(context: z.RefinementCtx, path: PropertyKey[], check: () => unknown): void {
  try {
    check();
  } catch (error) {
    if (!(error instanceof SoqlFault)) throw error;
    refuse(context, path, 'invalidSoql', error.message);
  }
}

const soql = (check: (text: string) => unknown) =>
  z
    .string({ error: 'SOQL text' })
    .trim()
    .superRefine((value, context) => checkSoql(context, [], () => value && check(value)));

export const statement = soql(parseQuery);
export const requiredCondition = soql(checkCondition).min(1);
export const condition = (description: string) =>
  soql(checkCondition).transform(unlessEmpty).optional().describe(description);
export const order = (description: string) => soql(checkOrder).transform(unlessEmpty).optional().describe(description);

/** A list of fields, each as Object.Field. */
export const qualifiedFields = (example: string, description: string) =>
  list(
    z
      .string({ error: `an object and a field, such as "${example}"` })
      .trim()
      .regex(/^[A-Za-z]\w*\.[A-Za-z]\w*$/),
  )
    .default([])
    .describe(description);

/** Builds the schemas of the plan's objects, which refuse a misspelt or misplaced key. */
import { distance } from 'fastest-levenshtein';
import { z } from 'zod';
import { nearestNames } from '../../schema/nearest.ts';
import { refuse } from './values.ts';

const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** Lets a check of an object run although one of its values is wrong, so that all errors are reported together. */
export const despiteErrors = { when: ({ value }: { value: unknown }): boolean => isObject(value) };

const isComment = (key: string): boolean => /^[$_/]/.test(key);
const letters = (key: string): string => key.toLowerCase().replace(/[^a-z0-9]/g, '');

/** A key such as `maskFields` counts as a misspelt `mockFields`, since ignoring it would export real values. */
const isNearMiss = (key: string, known: string): boolean =>
  (known === 'mockFields' && /^mask/i.test(key)) ||
  distance(letters(key), letters(known)) <= (known.length > 7 ? 2 : 1);

const withoutNulls = (value: unknown): unknown =>
  isObject(value) ? Object.fromEntries(Object.entries(value).filter(([, item]) => item !== null)) : value;

type Rules = {
  /** Whether every unknown key is an error. Otherwise only a near miss is: other tools keep their own keys in plans. */
  strict?: boolean;
  /** Real keys that belong somewhere else, and that it would be wrong to pass over here. */
  misplaced?: () => string[];
  /** Takes out what is not to be checked. */
  prune?: (value: unknown) => unknown;
};

/** An object of the plan. A null counts as an absent key. */
export function keyed<Shape extends z.ZodRawShape>(
  shape: Shape,
  { strict, misplaced, prune = (value) => value }: Rules = {},
) {
  const known = Object.keys(shape);
  const object = z.looseObject(shape, { error: 'an object in { }' }).superRefine((value, context) => {
    for (const key of Object.keys(value).filter((key) => !known.includes(key) && !isComment(key))) {
      const meant = known.filter((candidate) => isNearMiss(key, candidate));
      if (meant.length === 0 && misplaced?.().some((real) => letters(real) === letters(key)))
        refuse(context, [], 'misplacedKey', key);
      else if (strict || meant.length > 0)
        refuse(context, [], 'unknownKey', key, nearestNames(key, meant.length > 0 ? meant : known)[0] ?? '');
    }
  }, despiteErrors);
  const closed = { patternProperties: { '^[$_/]': {} }, additionalProperties: false };
  return z.preprocess((value) => withoutNulls(prune(value)), strict ? object.meta(closed) : object);
}

/**
 * An object that goes into the plan as it is, without comments and other tools' keys. The plan's fingerprint is a hash of
 * it, and interrupted jobs are stored under that: keep the order of its keys, and give a new key no default.
 */
export const planPart = <Shape extends z.ZodRawShape>(shape: Shape, rules?: Rules) =>
  keyed(shape, rules).transform((value) => {
    const known = Object.entries(value).filter(([key]) => Object.hasOwn(shape, key));
    return Object.fromEntries(known) as z.output<z.ZodObject<Shape>>;
  });

/** Turns what zod finds wrong with a plan into errors for the user. */
import type { SfError } from '@salesforce/core/sfError';
import type { z } from 'zod';
import { bundle } from '../core/messages.ts';
import type { Refusal } from './schema/values.ts';
import { objectOf } from './soql.ts';

const messages = bundle('plan');

type Issue = z.core.$ZodIssue;

/** The schema's issues as errors that name the place. They quote no value but a short word, since it may be a token. */
export const errorsOf = (issues: Issue[], json: unknown, file: string): SfError[] =>
  issues.flatMap(innermost).map((issue) => {
    const place = placeOf(issue.path, json, file);
    if (issue.code === 'custom' && issue.params) {
      const { key, tokens } = issue.params as Refusal;
      return messages.createError(`error.${key}`, [place, ...tokens]);
    }
    const value = issue.path.reduce(childOf, json);
    if (value === undefined || value === null)
      return messages.createError('error.missingValue', [place, issue.message]);
    const written = JSON.stringify(value);
    return /^"?[\w .-]{0,24}"?$/.test(written)
      ? messages.createError('error.invalidValue', [place, issue.message, written])
      : messages.createError('error.invalidShape', [place, issue.message]);
  });

/** Of a union's alternatives, the one of the right kind says best what is wrong. */
function innermost(issue: Issue): Issue[] {
  if (issue.code !== 'invalid_union') return [issue];
  const meant = issue.errors.find((issues) => issues.some(({ path, code }) => path.length > 0 || code === 'custom'));
  return meant?.flatMap((inner) => innermost({ ...inner, path: [...issue.path, ...inner.path] })) ?? [issue];
}

const childOf = (value: unknown, key: PropertyKey): unknown => (value as Record<PropertyKey, unknown> | null)?.[key];

/** `export.json, objects[0].operation (Account)` */
function placeOf(path: PropertyKey[], json: unknown, file: string): string {
  let place = '';
  let object: string | undefined;
  let value = json;
  for (const key of path) {
    place += typeof key === 'number' ? `[${key}]` : `${place ? '.' : ', '}${String(key)}`;
    value = childOf(value, key);
    const query = childOf(value, 'query');
    if (typeof query === 'string') object = objectOf(query);
  }
  return `${file}${place}${object ? ` (${object})` : ''}`;
}

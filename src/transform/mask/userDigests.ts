/**
 * What a folder holds in place of a user's name, username or email: `user:<salt>:<digest>`, with a digest for each form
 * of the value. It needs no secret: import computes the same digests for the target's users, and so finds the same user.
 * A change here changes what users have stored.
 */
import { scryptSync } from 'node:crypto';
import { sharedFormsOf } from '../../schema/userKeys.ts';

export const USER_DIGEST = /user:([0-9a-f]{8})((?::[0-9a-f]{16})+)/g;

/** About 0.1 ms. Import pays this for each user of the target, and so does someone who tries a list of names. */
const COST = { N: 64, r: 8, p: 1 };

export const digestOfForm = (salt: string, form: string): string =>
  scryptSync(form, `sf subset user ${salt}`, 8, COST).toString('hex');

export function userDigest(salt: string, field: string, value: string): string {
  // A source folder may hold digests already.
  if (value.match(USER_DIGEST)?.[0] === value) return value;
  const digests = sharedFormsOf(field, value).map((form) => digestOfForm(salt, form));
  return ['user', salt, ...digests].join(':');
}

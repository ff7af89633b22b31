/**
 * Under a privacy block, a folder has digests in place of users' names. This finds the value that a digest stands for
 * among the target's users. It is used only for searching: rows, messages and reports keep the digest.
 */
import { cached } from '../../core/cached.ts';
import { fieldOf } from '../../schema/describe.ts';
import { sharedFormsOf } from '../../schema/userKeys.ts';
import { digestOfForm, USER_DIGEST } from '../../transform/mask/userDigests.ts';
import type { Key } from '../read/keys.ts';
import type { Matching } from './matching.ts';

/** Puts the target's value in place of each digest in a text. A digest that fits no user stays, and so finds none. */
type Reveal = (text: string) => string;

/** For texts that are values of the fields at these paths. Undefined if they hold no digest. */
export async function revealerFor(matching: Matching, paths: string[], texts: string[]): Promise<Reveal | undefined> {
  const withDigests = texts.filter((text) => text.includes('user:'));
  const salts = new Set(withDigests.flatMap((text) => [...text.matchAll(USER_DIGEST)].map(([, salt]) => salt!)));
  if (salts.size === 0) return undefined;
  const fields = paths.map((path) => path.split('.').at(-1)!);
  await Promise.all([...salts].flatMap((salt) => fields.map((field) => readOnce(matching, field, salt))));

  const { userForms } = matching.context.stage;
  return (text) =>
    text.replace(USER_DIGEST, (whole, _salt, digests: string) => {
      const forms = digests.split(':').map((digest) => userForms.get(digest));
      return forms.find(Boolean) ?? whole;
    });
}

export const revealedKey = ({ paths, values, joined }: Key, reveal: Reveal): Key => ({
  paths,
  values: values?.map((value) => value && reveal(value)),
  joined: reveal(joined),
});

function readOnce({ context: { org, stage }, table }: Matching, field: string, salt: string): Promise<void> {
  const object = table.describe.name === 'Group' ? 'Group' : 'User';
  const read = async (): Promise<void> => {
    const describe = await org.catalog.describe(object);
    if (!describe?.queryable || !fieldOf(describe, field)) return;
    await org.read.each({ object, fields: [field] }, (records) => {
      for (const value of records.flatMap((record) => record[field] ?? [])) {
        // The value keeps its letter case where it can, since some fields are case-sensitive.
        for (const form of sharedFormsOf(field, value))
          stage.userForms.add(digestOfForm(salt, form), form === value.toLowerCase() ? value : form);
      }
    });
  };
  return cached(stage.userForms.readings, `${object}.${field} ${salt}`, read);
}

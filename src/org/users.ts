/** Finds users in a sandbox, which adds its name to every username and `.invalid` to every email. */
import type { Row } from '../core/row.ts';
import { sharedFormsOf } from '../schema/userKeys.ts';
import type { OrgClient } from './client.ts';
import { quote } from './soql.ts';

type Field = 'Username' | 'Email';

export const isSameUser = (field: Field, a: string, b: string): boolean =>
  sharedFormsOf(field, a).some((form) => sharedFormsOf(field, b).includes(form));

/** A SOQL condition that every value meets for which `isSameUser` holds. */
export function mayBeSameUser(field: Field, value: string): string {
  const start = quote(sharedFormsOf(field, value).at(-1)!).replace(/[%_]/g, '\\$&');
  return `${field} LIKE ${start.replace(/'$/, "%'")}`;
}

/** The active user with this username, or else those that have it with another sandbox's suffix or with none. */
export async function activeUsersNamed(org: OrgClient, username: string): Promise<Row[]> {
  const where = `${mayBeSameUser('Username', username)} AND IsActive = true`;
  const found = await org.read.all({ object: 'User', fields: ['Id', 'Username'], where, orderBy: 'Username' });
  const exact = found.filter(({ Username }) => Username!.toLowerCase() === username.toLowerCase());
  return exact.length > 0 ? exact : found.filter(({ Username }) => isSameUser('Username', username, Username!));
}

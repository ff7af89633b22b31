import { fieldOf } from '../../schema/describe.ts';
import type { OrgClient } from '../../org/client.ts';
import { quote } from '../../org/soql.ts';
import type { Row } from '../../core/row.ts';
import type { Run } from '../run.ts';
import type { StagedRow } from '../store/stage.ts';
import type { Table } from '../model/table.ts';
import type { Claims } from './claims.ts';
import { fieldsToRead } from './found.ts';

const USERS_A_QUERY = 50;

/** `jo@acme.com.uat` without its last part, unless that would leave no domain. */
const withoutSuffix = (username: string): string => username.replace(/(@[^@]+\.[^.]+)\.[^.]+$/, '$1');
const usernameForms = (username: string): string[] => [username, withoutSuffix(username)];
const withoutInvalid = (email: string): string => email.replace(/\.invalid$/, '');

/** A sandbox adds its name to every username and `.invalid` to every email, so these are compared without them. */
const LIKENESSES = [
  { field: 'Username', stem: withoutSuffix, forms: usernameForms },
  { field: 'Email', stem: withoutInvalid, forms: (email: string) => [withoutInvalid(email)] },
];

const startsWith = (field: string, text: string): string =>
  `${field} LIKE ${quote(text).replace(/[%_]/g, '\\$&').replace(/'$/, "%'")}`;

/** The active user with this username, or else those whose username differs only by a sandbox's suffix. */
export async function activeUsersNamed(org: OrgClient, username: string): Promise<Row[]> {
  const wanted = username.toLowerCase();
  const where = `${startsWith('Username', withoutSuffix(wanted))} AND IsActive = true`;
  const users = await org.read.all({ object: 'User', fields: ['Id', 'Username'], where, orderBy: 'Username' });
  const exact = users.filter(({ Username }) => Username!.toLowerCase() === wanted);
  if (exact.length > 0) return exact;
  return users.filter(({ Username }) =>
    usernameForms(Username!.toLowerCase()).some((form) => usernameForms(wanted).includes(form)),
  );
}

/** Offers users their counterparts in a sandbox, ranked just after an exact match on the same field. */
export async function searchSandboxUsers(run: Run, table: Table, rows: StagedRow[], claims: Claims): Promise<void> {
  const reads = LIKENESSES.flatMap(({ field, stem, forms }) => {
    const priority = table.keys.findIndex((key) => key.join() === field);
    const named =
      priority < 0 || !fieldOf(table.describe, field)?.filterable ? [] : rows.filter(({ data }) => data[field]);
    return Array.from({ length: Math.ceil(named.length / USERS_A_QUERY) }, async (_, page) => {
      const users = named.slice(page * USERS_A_QUERY, (page + 1) * USERS_A_QUERY);
      const formsOf = (record: Row): string[] => forms(record[field]!.toLowerCase());
      const read = {
        object: table.describe.name,
        fields: [...fieldsToRead(table), field],
        where: users.map(({ data }) => startsWith(field, stem(data[field]!))).join(' OR '),
      };
      for (const record of await run.org.read.all(read)) {
        for (const { n, data } of users) {
          if (formsOf(data).some((form) => formsOf(record).includes(form)))
            claims.offer(n, record, data[field]!, [priority, 2]);
        }
      }
    });
  });
  await Promise.all(reads);
}

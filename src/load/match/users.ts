/** Matches users in a sandbox, where their usernames and emails have a suffix. */
import pMap from 'p-map';
import { chunks } from '../../core/chunks.ts';
import { bundle } from '../../core/messages.ts';
import { activeUsersNamed, isSameUser, mayBeSameUser } from '../../org/users.ts';
import { fieldOf } from '../../schema/describe.ts';
import type { StagedRow } from '../model/stagedRow.ts';
import type { CheckContext } from '../target/context.ts';
import type { Search } from '../store/rows/matchCandidates.ts';
import { addCandidate, type Matching } from './matching.ts';
import { rankOf } from './rowKeys.ts';
import { revealerFor } from './userDigests.ts';

const messages = bundle('load.match');

const USERS_PER_QUERY = 50;

/** Adds each user's counterparts in a sandbox to its candidates, ranked just after an exact match on the same field. */
export async function addSandboxUsers(matching: Matching, search: Search, rows: StagedRow[]): Promise<void> {
  const { context, table, target } = matching;
  await pMap(['Username', 'Email'] as const, async (field) => {
    const priority = table.keys.findIndex((key) => key.join() === field);
    if (priority < 0 || !fieldOf(table.describe, field)?.filterable) return;
    const cells = rows.flatMap(({ n, data }) => (data[field] ? [{ n, key: data[field] }] : []));
    const texts = cells.map(({ key }) => key);
    const reveal = await revealerFor(matching, [field], texts);
    const users = cells.map(({ n, key }) => ({ n, key, value: reveal?.(key) ?? key }));
    await pMap(chunks(users, USERS_PER_QUERY), (some) =>
      target.byCondition(some.map(({ value }) => mayBeSameUser(field, value)).join(' OR '), (records) => {
        for (const record of records) {
          for (const { n, key } of some.filter((user) => isSameUser(field, user.value, String(record[field]))))
            addCandidate(context, search, n, record, { key, rank: rankOf(priority, 'loose') });
        }
      }),
    );
  });
}

/** Finds the plan's `fallbackOwner`: the active user with that username, or else with that username in a sandbox. */
export async function findFallbackOwner({ org, plan, stage, diagnostics }: CheckContext): Promise<void> {
  const username = plan.fallbackOwner;
  if (!username) return;
  const users = await activeUsersNamed(org, username);
  const names = users.map(({ Username }) => Username).join(', ');
  if (users.length === 0) diagnostics.error(messages.createError('error.fallbackOwnerMissing', [username]));
  else if (users.length > 1) diagnostics.error(messages.createError('error.fallbackOwnerAmbiguous', [username, names]));
  else stage.fallbackOwner = users[0]!.Id!;
}

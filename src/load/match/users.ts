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

const NAMES_PER_QUERY = 50;

/** The username or email of row `n`. `key` is its cell, which may hold a digest of the `value`. */
type UserName = { n: number; field: 'Username' | 'Email'; key: string; value: string; rank: number };

/** Adds each user's counterparts in a sandbox to its candidates, ranked just after an exact match on the same field. */
export async function addSandboxUsers(matching: Matching, search: Search, rows: StagedRow[]): Promise<void> {
  const { context, target } = matching;
  const names = await pMap(['Username', 'Email'] as const, (field) => namesIn(matching, rows, field));
  await pMap(chunks(names.flat(), NAMES_PER_QUERY), (some) =>
    target.byCondition(some.map(({ field, value }) => mayBeSameUser(field, value)).join(' OR '), (records) => {
      for (const record of records) {
        const found = some.filter(({ field, value }) => isSameUser(field, value, String(record[field])));
        for (const { n, key, rank } of found) addCandidate(context, search, n, record, { key, rank });
      }
    }),
  );
}

async function namesIn(matching: Matching, rows: StagedRow[], field: UserName['field']): Promise<UserName[]> {
  const { keys, describe } = matching.table;
  const priority = keys.findIndex((key) => key.join() === field);
  if (priority < 0 || !fieldOf(describe, field)?.filterable) return [];
  const cells = rows.flatMap(({ n, data }) => (data[field] ? [{ n, key: data[field] }] : []));
  const texts = cells.map(({ key }) => key);
  const reveal = await revealerFor(matching, [field], texts);
  return cells.map(({ n, key }) => ({ n, field, key, value: reveal?.(key) ?? key, rank: rankOf(priority, 'loose') }));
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

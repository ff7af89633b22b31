import pMap from 'p-map';
import type { OrgClient } from '../../org/client.ts';
import { inTarget } from '../../plan/bind.ts';
import type { CheckContext } from '../target/context.ts';

/** Some objects cannot be queried without a filter, and count as not empty. Any other failure will meet the searches too. */
export const isEmptyInOrg = (org: OrgClient, object: string): Promise<boolean> =>
  org.read.isEmpty(object).catch(() => false);

/**
 * Asks, for each object that the plan upserts for the first time, whether the target has any record of it. Call it
 * before the files are read, so that the responses come meanwhile. The check needs no other query of an empty object.
 */
export async function findEmptyObjects(context: CheckContext): Promise<void> {
  const { org, plan, journal, stage } = context;
  const upserts = plan.sets
    .flatMap((set) => set.entries.map(inTarget))
    .filter(({ operation }) => operation === 'Upsert');
  const describes = await Promise.all(upserts.map(({ object }) => org.catalog.describe(object)));
  await pMap(new Set(describes), async (describe) => {
    if (!describe || journal.idMap.hasObject(describe.name)) return;
    const askedAt = Date.now();
    stage.emptiness.set(describe.name, { isEmpty: await isEmptyInOrg(org, describe.name), askedAt });
  });
}

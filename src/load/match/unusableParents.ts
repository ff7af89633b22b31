/** Finds the owners and record types that the target has, but would refuse for a row. */
import type { Row } from '../../core/row.ts';
import { hasPermission } from '../../org/permissions.ts';
import { quote } from '../../org/soql.ts';
import { fieldOf, type ObjectDescribe } from '../../schema/describe.ts';
import { inserts, type Table } from '../model/table.ts';
import type { CheckContext } from '../target/context.ts';

/** Which objects each queue may own. Undefined if the tables name no queue, or the org does not tell. */
export async function readQueueObjects({ stage, org }: CheckContext, tables: Table[]): Promise<Row[] | undefined> {
  const namesQueues = tables.some((table) => table.describe.name === 'Group' && stage.staged.count(table) > 0);
  if (!namesQueues || !(await org.catalog.describe('QueueSobject'))) return undefined;
  return org.read.all({ object: 'QueueSobject', fields: ['QueueId', 'SobjectType'] });
}

/** Marks the links to inactive owners, to queues of other objects, and to record types that the user may not use. */
export async function markUnusable(context: CheckContext, tables: Table[], readAhead?: Row[]): Promise<void> {
  const { stage, org } = context;
  const matchedIn = (object: string): Array<{ n: number; id: string | null; isInactive: boolean }> =>
    tables
      .filter(({ describe }) => describe.name === object)
      .flatMap((table) => [...stage.matches.matched(table)])
      .map(({ n, target, current }) => ({ n, id: target, isInactive: current?.IsActive === 'false' }));
  const inactiveUsers = matchedIn('User').filter(({ isInactive }) => isInactive);
  const recordTypes = matchedIn('RecordType');
  const queues = matchedIn('Group');
  const [mayUseInactiveOwners, queueObjects] = await Promise.all([
    inactiveUsers.length > 0 && hasPermission(org, 'UpdateWithInactiveOwner'),
    readAhead ?? readQueueObjects(context, tables),
    ...tables.map((table) => findSubstituteRecordType(context, table)),
  ]);
  for (const table of tables.filter(({ lookups }) => lookups.length > 0)) {
    const { describe } = table;
    const mayOwn = (queue: string | null): boolean =>
      queueObjects?.some(({ QueueId, SobjectType }) => QueueId === queue && SobjectType === describe.name) ?? true;
    const owners = [...(mayUseInactiveOwners ? [] : inactiveUsers), ...queues.filter(({ id }) => !mayOwn(id))];
    const types = recordTypes.filter(({ id, isInactive }) => isInactive || isUnavailable(describe, id));
    for (const { n } of owners) stage.actions.markUnusable(table, 'OwnerId', n);
    for (const { n } of types) stage.actions.markUnusable(table, 'RecordTypeId', n);
  }
}

const isUnavailable = ({ recordTypeInfos }: ObjectDescribe, id: string | null): boolean =>
  recordTypeInfos.some(({ recordTypeId, available }) => recordTypeId === id && !available);

/** A person account needs some record type for person accounts, even if the target lacks the row's own. */
async function findSubstituteRecordType({ org }: CheckContext, table: Table): Promise<void> {
  const { describe, rule } = table;
  if (!rule.needsType || !inserts(table) || !fieldOf(describe, 'RecordTypeId')) return;
  const recordType = await org.catalog.describe('RecordType');
  const flag = recordType && fieldOf(recordType, rule.needsType.flag);
  if (!flag) return;
  const where = `SobjectType = ${quote(describe.name)} AND ${flag.name} = true AND IsActive = true`;
  const types = await org.read.all({ object: 'RecordType', fields: ['Id'], where, orderBy: 'Id' });
  table.substituteRecordType = types.map(({ Id }) => Id!).find((id) => !isUnavailable(describe, id));
}

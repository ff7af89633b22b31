import { fieldOf, type ObjectDescribe } from '../../schema/describe.ts';
import { bundle } from '../../core/messages.ts';
import { quote } from '../../org/soql.ts';
import type { Run } from '../run.ts';
import { idsOf } from '../store/stage.ts';
import { inserts, type Table } from '../model/table.ts';
import { activeUsersNamed } from './users.ts';

const messages = bundle('load.match');

const INACTIVE = "f.data ->> 'IsActive' = 'false'";

export async function findFallbackOwner({ org, plan, stage, diagnostics }: Run): Promise<void> {
  if (!plan.fallbackOwner) return;
  const users = await activeUsersNamed(org, plan.fallbackOwner);
  const usernames = users.map(({ Username }) => Username).join(', ');
  if (users.length === 1) stage.fallbackOwner = users[0]!.Id!;
  else if (users.length > 1)
    diagnostics.error(messages.createError('error.fallbackOwnerAmbiguous', [plan.fallbackOwner, usernames]));
  else diagnostics.error(messages.createError('error.fallbackOwnerMissing', [plan.fallbackOwner]));
}

/** Marks links to parents that the org has but would refuse: inactive owners, other objects' queues, closed record types. */
export async function markUnusable(run: Run, tables: Table[]): Promise<void> {
  const { stage, org } = run;
  const matchedIn = (object: string, condition = 'true'): Array<{ n: number; target: string }> =>
    stage.db.all(
      `SELECT n, target FROM rows r JOIN found f ON f.tableId = r.tableId AND f.id = r.target
       WHERE r.tableId IN ${idsOf(tables.filter(({ describe }) => describe.name === object))} AND ${condition}`,
    );
  const [inactive, retired] = [matchedIn('User', INACTIVE), matchedIn('RecordType', INACTIVE)];
  const types = matchedIn('RecordType');
  const queues = matchedIn('Group');
  const [inactiveAllowed, served] = await Promise.all([
    inactive.length > 0 && mayUseInactiveOwners(run),
    queues.length > 0 && (await org.catalog.describe('QueueSobject'))
      ? org.read.all({ object: 'QueueSobject', fields: ['QueueId', 'SobjectType'] })
      : undefined,
    ...tables.map((table) => findStandInType(run, table)),
  ]);
  for (const { id, describe } of tables.filter(({ lookups }) => lookups.length > 0)) {
    const serves = (queue: string): boolean =>
      served?.some((row) => row.QueueId === queue && row.SobjectType === describe.name) ?? true;
    const unusable = {
      OwnerId: [...(inactiveAllowed ? [] : inactive), ...queues.filter(({ target }) => !serves(target))],
      RecordTypeId: [...retired, ...types.filter(({ target }) => isClosed(describe, target))],
    };
    for (const [field, parents] of Object.entries(unusable)) {
      for (const { n } of parents) {
        stage.db.run(
          "UPDATE links SET state = 'unusable' WHERE parent = ? AND field = ? AND (SELECT tableId FROM rows WHERE n = child) = ?",
          n,
          field,
          id,
        );
      }
    }
  }
}

const isClosed = ({ recordTypeInfos }: ObjectDescribe, type: string): boolean =>
  recordTypeInfos.some(({ recordTypeId, available }) => recordTypeId === type && !available);

async function findStandInType({ org }: Run, table: Table): Promise<void> {
  const { describe, rule } = table;
  const types = rule.needsType && inserts(table) ? await org.catalog.describe('RecordType') : undefined;
  const flag = types && fieldOf(types, rule.needsType!.flag);
  if (!flag || !fieldOf(describe, 'RecordTypeId')) return;
  const where = `SobjectType = ${quote(describe.name)} AND ${flag.name} = true AND IsActive = true`;
  const rows = await org.read.all({ object: types.name, fields: ['Id'], where, orderBy: 'Id' });
  table.standInType = rows.map(({ Id }) => Id!).find((id) => !isClosed(describe, id));
}

async function mayUseInactiveOwners({ org }: Run): Promise<boolean> {
  const permission = 'PermissionsUpdateWithInactiveOwner';
  const describe = await org.catalog.describe('UserPermissionAccess');
  if (!describe?.fields.some(({ name }) => name === permission)) return false;
  const [access] = await org.read.all({ object: describe.name, fields: [permission] });
  return access?.[permission] === 'true';
}

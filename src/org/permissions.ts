import { fieldOf } from '../schema/describe.ts';
import type { OrgClient } from './client.ts';
import { ignoreRefusal } from './faults.ts';

/** Whether the running user has a permission, such as `ViewAllData`. Undefined if the org does not tell. */
export async function hasPermission(org: OrgClient, permission: string): Promise<boolean | undefined> {
  const describe = await org.catalog.describe('UserPermissionAccess');
  const field = describe && fieldOf(describe, `Permissions${permission}`);
  if (!field) return undefined;
  const rows = await org.read.all({ object: describe.name, fields: [field.name] }).catch(ignoreRefusal);
  return rows?.[0] && rows[0][field.name] === 'true';
}

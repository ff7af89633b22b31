import { fieldOf } from '../schema/describe.ts';
import type { OrgClient } from './client.ts';
import { isRefusal } from './faults.ts';

/** Whether the running user has a permission, such as `ViewAllData`. Undefined if the org does not tell. */
export async function hasPermission(org: OrgClient, permission: string): Promise<boolean | undefined> {
  const describe = await org.catalog.describe('UserPermissionAccess');
  const field = describe && fieldOf(describe, `Permissions${permission}`);
  if (!field) return undefined;
  try {
    const [access] = await org.read.all({ object: describe.name, fields: [field.name] });
    return access && access[field.name] === 'true';
  } catch (error) {
    if (isRefusal(error)) return undefined;
    throw error;
  }
}

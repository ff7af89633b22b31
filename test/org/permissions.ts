import type { OrgData } from './data.ts';
import type { Field } from './schema/field.ts';

const NO_WRITES = { createable: false, updateable: false };

/** A describe tells what the running user may do, so a user who may only read sees nothing as writable. */
export function asUserSees({ features }: OrgData, describe) {
  if (!features.readOnlyUser) return describe;
  const fields = describe.fields?.map((field) => ({ ...field, ...NO_WRITES }));
  return { ...describe, ...NO_WRITES, deletable: false, undeletable: false, ...(fields && { fields }) };
}

/** The one row of UserPermissionAccess: `{ ViewAllData: true }` becomes `{ PermissionsViewAllData: true }`. */
export const permissionRow = (permissions: Record<string, boolean>) =>
  Object.fromEntries(Object.entries(permissions).map(([name, granted]) => [`Permissions${name}`, granted]));

export const permissionObject = (permissions: Record<string, boolean>) => ({
  createable: false,
  updateable: false,
  deletable: false,
  storage: 0,
  fields: Object.fromEntries(Object.keys(permissionRow(permissions)).map((name) => [name, 'boolean'])),
});

/** SQL for a column as the API shows it. Without View Encrypted Data, classic encrypted text is masked. */
export function shownValue({ permissions }: OrgData, field: Field, column: string) {
  if (field.type !== 'encryptedstring' || permissions.ViewEncryptedData !== false) return column;
  const character = field.recorded?.mask === 'X' ? 'X' : '*';
  const shown = field.recorded?.maskType === 'lastFour' ? 4 : 0;
  const hidden = `max(0, length(${column}) - ${shown})`;
  return `(substr('${character.repeat(175)}', 1, ${hidden}) || substr(${column}, ${hidden} + 1))`;
}

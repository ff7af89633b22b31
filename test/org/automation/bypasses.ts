// Custom permissions and hierarchy custom settings, by which automation stands aside for one user.
import type { OrgData } from '../data.ts';
import { reject } from '../errors.ts';
import { lookup } from '../schema/declaration.ts';

/** A custom permission's name, or a checkbox of a hierarchy setting, such as `Bypass__c.Triggers__c`. */
export type Bypass = { permission?: string; setting?: string };

export type PermissionSetOptions = {
  name: string;
  namespace?: string;
  customPermissions?: string[];
  /** Whether the running user has it already. */
  assigned?: boolean;
};

/** The declaration of a hierarchy custom setting, for the `schema` option. */
export const hierarchySetting = (fields: object) => ({
  customSetting: true,
  hierarchy: true,
  activities: false,
  storage: 0,
  fields: {
    OwnerId: null,
    SetupOwnerId: lookup(['Organization', 'Profile', 'User'], null, {
      unique: true,
      default: (_row, data) => data.orgId,
    }),
    ...fields,
  },
});

/** The value that holds for the running user: that of their own row, else their profile's, else the org's. */
function settingValue(data: OrgData, setting: string, field: string) {
  const rows = [data.userId, data.profileId, data.orgId].flatMap((SetupOwnerId) =>
    data.find(setting, { SetupOwnerId }),
  );
  return rows.map((row) => row[field]).find((value) => value !== null) ?? null;
}

export function inheritSettings(row, { data, object, old, sent }) {
  if (!object.hierarchy || old || !data.features.newSettingRowsInherit) return;
  for (const { name, custom, kind } of object.stored)
    if (custom && kind === 'boolean' && !(name in sent)) row[name] = settingValue(data, object.name, name) ?? false;
}

export function addPermissionSet(data: OrgData, options: PermissionSetOptions): string {
  const { name, namespace, customPermissions = [], assigned } = options;
  const id = data.create('PermissionSet', { Name: name, Label: name.replaceAll('_', ' '), NamespacePrefix: namespace });
  for (const DeveloperName of customPermissions) {
    const [existing] = data.find('CustomPermission', { DeveloperName });
    const SetupEntityId =
      existing?.Id ?? data.create('CustomPermission', { DeveloperName, MasterLabel: DeveloperName });
    data.create('SetupEntityAccess', { ParentId: id, SetupEntityId, SetupEntityType: 'CustomPermission' });
  }
  if (assigned) data.create('PermissionSetAssignment', { PermissionSetId: id, AssigneeId: data.userId });
  return id;
}

function hasCustomPermission(data: OrgData, DeveloperName: string) {
  const [permission] = data.find('CustomPermission', { DeveloperName });
  const grants = permission ? data.find('SetupEntityAccess', { SetupEntityId: permission.Id }) : [];
  return grants.some(
    ({ ParentId }) =>
      data.find('PermissionSetAssignment', { PermissionSetId: ParentId, AssigneeId: data.userId }).length,
  );
}

export function isBypassed(data: OrgData, { permission, setting }: Bypass = {}) {
  if (permission && hasCustomPermission(data, permission)) return true;
  if (!setting) return false;
  const [object, field] = setting.split('.');
  return Boolean(settingValue(data, object, field));
}

export function checkMayAssign(_row, { data }) {
  if (data.permissions.AssignPermissionSets === false)
    reject('INSUFFICIENT_ACCESS_OR_READONLY', 'insufficient access rights on object id');
}

export function checkAssignedOnce({ Id, PermissionSetId, AssigneeId }, { data }) {
  if (data.find('PermissionSetAssignment', { PermissionSetId, AssigneeId }).some((other) => other.Id !== Id))
    reject(
      'DUPLICATE_VALUE',
      `Duplicate PermissionSetAssignment. Assignee: ${AssigneeId.slice(0, 15)}; Permission Set: ${PermissionSetId.slice(0, 15)}`,
    );
}

import type { OrgData } from '../data.ts';
import { ApiError } from '../errors.ts';

/** The running user has every permission that the `permissions` option does not deny. */
export const lacks = ({ permissions, features }: OrgData, permission: string) =>
  features.setupPermissionsChecked && permissions[permission] === false;

export function checkPermission(data: OrgData, permission: string) {
  if (lacks(data, permission))
    throw new ApiError('INSUFFICIENT_ACCESS', 'insufficient access rights on cross-reference id');
}

export function checkMetadataAccess({ permissions }: OrgData) {
  if (permissions.ModifyMetadata === false && permissions.ModifyAllData !== true)
    throw new ApiError(
      'INSUFFICIENT_ACCESS',
      'use of the Metadata API requires a user with the ModifyAllData or ModifyMetadata permissions',
      403,
    );
}

import type { SfError } from '@salesforce/core';
import { bundle } from '../../messages.ts';
import type { OrgIdentity } from '../../org/client.ts';

const messages = bundle('load');

const sameOrg = (a: string, b: string): boolean => a.slice(0, 15) === b.slice(0, 15);

/**
 * Why the org must not be changed, if it must not. `sourcesAtRisk` are the orgs that the job's rows came from, when
 * the job inserts or deletes. Only the org's own id lets a job through.
 */
export function wrongOrg(org: OrgIdentity, allowed: string[], sourcesAtRisk: string[] = []): SfError | undefined {
  if (allowed.some((id) => sameOrg(id, org.id))) return undefined;
  if (org.kind === 'production') return messages.createError('error.productionOrg', [org.name, org.id], [org.id]);
  if (sourcesAtRisk.some((id) => sameOrg(id, org.id)))
    return messages.createError('error.sourceOrg', [org.name, org.id], [org.id]);
  return undefined;
}

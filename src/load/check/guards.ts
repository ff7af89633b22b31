/** Keeps a job from changing the wrong org: production, or the org that its rows came from. */
import type { SfError } from '@salesforce/core/sfError';
import type { Diagnostics } from '../../core/diagnostics.ts';
import { bundle } from '../../core/messages.ts';
import type { OrgIdentity } from '../../org/client.ts';

const messages = bundle('load.check');
const changesMessages = bundle('changes');

export const isSameOrg = (a: string, b: string): boolean => a.slice(0, 15) === b.slice(0, 15);

/**
 * Why the org must not be changed, if it must not. `isSource`: the job inserts or deletes, and its rows came from
 * this org. `allowed` holds the ids given with --allow-org.
 */
export function refusalForOrg(org: OrgIdentity, allowed: string[], isSource = false): SfError | undefined {
  if (allowed.some((id) => isSameOrg(id, org.id))) return undefined;
  if (org.kind === 'production') return messages.createError('error.productionOrg', [org.name, org.id], [org.id]);
  if (isSource) return messages.createError('error.sourceOrg', [org.name, org.id], [org.id]);
  return undefined;
}

/** A dry run changes nothing, so it may look at any org. It only tells what the real run will need. */
export function reportRefusal(
  diagnostics: Diagnostics,
  refusal: SfError | undefined,
  { dryRun }: { dryRun: boolean },
): void {
  if (!refusal) return;
  if (dryRun)
    diagnostics.info(changesMessages.getMessage('note.needsAllowOrg', [refusal.message, refusal.actions?.join(' ')]));
  else diagnostics.error(refusal);
}

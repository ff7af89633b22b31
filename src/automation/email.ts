// What the org can tell about the email that its automation sends.
import { ignoreRefusal } from '../org/faults.ts';
import type { SetupApi } from '../org/setup/setupApi.ts';
import type { Automation } from './model.ts';

type FlowMetadata = { actionCalls?: Array<{ actionType?: string }> | null };
type ApexResult = { exceptionMessage?: string | null };

const EMAIL_ACTIONS = ['emailSimple', 'emailAlert'];

/** It sends nothing, and throws NoAccessException unless Deliverability is set to All email. */
const PROBE = 'Messaging.reserveSingleEmailCapacity(1);';

/** Whether the item can be known to send email at all. Apex cannot: its classes are not read. */
export const maySendEmail = ({ hasEmailAlert, kind }: Automation): boolean => Boolean(hasEmailAlert) || kind === 'flow';

/** Reads a flow's active version. False for one that the org will not show, as it does not a managed flow. */
export async function sendsEmail(api: SetupApi, item: Automation): Promise<boolean> {
  if (!item.versionId) return Boolean(item.hasEmailAlert);
  const version = await api.retrieve<FlowMetadata>('Flow', item.versionId).catch(ignoreRefusal);
  return (version?.Metadata?.actionCalls ?? []).some(({ actionType }) => EMAIL_ACTIONS.includes(String(actionType)));
}

/** No API reads the Deliverability setting, so Apex is asked. Only a plain no counts: in doubt, the org may send. */
export async function orgMaySendEmail({ org, root }: SetupApi): Promise<boolean> {
  const path = `${root}/tooling/executeAnonymous/?anonymousBody=${encodeURIComponent(PROBE)}`;
  const result = await org.http.json<ApexResult | null>({ method: 'GET', path }).catch(ignoreRefusal);
  return !result?.exceptionMessage?.includes('NoAccessException');
}

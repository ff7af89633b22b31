// Deploys through the REST resources of the Metadata API.
import { bundle } from '../../core/messages.ts';
import { poll } from '../bulk/waiting.ts';
import { unreadableResponse, OrgUnavailableError } from '../errors.ts';
import type { Request } from '../http.ts';
import { multipartAround } from '../multipart.ts';
import type { SetupApi } from './setupApi.ts';

const messages = bundle('automation');

const LONGEST_WAIT_MINUTES = 30;
const ENDED = ['Succeeded', 'SucceededPartial', 'Failed', 'Canceled', 'FinalizingDeployFailed'];

export type DeployResult = {
  status: string;
  errorMessage?: string | null;
  details?: { componentFailures?: Array<{ fullName: string; problem: string }> | null } | null;
};

/** Queues a deploy of the files, by their paths, and returns its id. Throws `UnansweredError` if the response is lost. */
export async function startDeploy(
  api: SetupApi,
  files: Map<string, string>,
  { checkOnly = false } = {},
): Promise<string> {
  const { default: JSZip } = await import('jszip');
  const zip = new JSZip();
  for (const [path, text] of files) zip.file(path, text);
  const bytes = await zip.generateAsync({ type: 'nodebuffer', compression: 'DEFLATE' });
  const deployOptions = { singlePackage: true, rollbackOnError: true, testLevel: 'NoTestRun', checkOnly };
  const { head, tail, contentType } = multipartAround('json', { deployOptions }, 'file', {
    fileName: 'deploy.zip',
    fileType: 'application/zip',
  });
  const request: Request = {
    method: 'POST',
    path: `${api.root}/metadata/deployRequest`,
    body: Buffer.concat([head, bytes, tail]),
    headers: { 'content-type': contentType },
    once: true,
    writes: true,
  };
  return api.org.http.send(request, async ({ body }) => {
    const queued = (await body.json()) as { id?: string } | null;
    if (!queued?.id) throw unreadableResponse();
    return queued.id;
  });
}

export async function waitForDeploy({ org, root }: SetupApi, id: string): Promise<DeployResult> {
  const path = `${root}/metadata/deployRequest/${encodeURIComponent(id)}?includeDetails=true`;
  const result = await poll(org.http, LONGEST_WAIT_MINUTES, async () => {
    const { deployResult } = await org.http.json<{ deployResult: DeployResult }>({ method: 'GET', path });
    return ENDED.includes(deployResult.status) ? deployResult : undefined;
  });
  if (!result) throw new OrgUnavailableError(messages.createError('error.deployTooSlow', [id, LONGEST_WAIT_MINUTES]));
  return result;
}

/** Salesforce's standard actions for Knowledge articles. */
import { RequestFailedError } from './errors.ts';
import type { OrgClient } from './client.ts';
import { atLeast } from './session.ts';

const FIRST_WITH_ALL_ACTIONS = '45.0';

type ActionResult = {
  isSuccess: boolean;
  errors: Array<{ message: string }> | null;
  /** "Success" or an error text, by the version's 15-character id. */
  outputValues: Record<string, string> | null;
};

/**
 * Gives the org's reason for refusing a version, and undefined for one that it accepted. A request whose response is
 * lost is sent again, and is then refused for the versions that it has changed already. So check their state too.
 */
export type Refusals = (versionId: string) => string | undefined;

export const publishDrafts = (org: OrgClient, ids: string[]): Promise<Refusals> =>
  invoke(org, 'publishKnowledgeArticles', [{ articleVersionIdList: ids, pubAction: 'PUBLISH_ARTICLE' }]);

export const archiveVersions = (org: OrgClient, ids: string[]): Promise<Refusals> =>
  invoke(org, 'archiveKnowledgeArticles', [{ articleVersionIdList: ids }]);

export const deleteVersions = (org: OrgClient, ids: string[]): Promise<Refusals> =>
  invoke(org, 'deleteKnowledgeArticles', [{ articleVersionIdList: ids }]);

/** With `unpublish`, the published versions are archived. Otherwise they stay online beside their drafts. */
export function createDrafts(org: OrgClient, ids: string[], { unpublish }: { unpublish: boolean }): Promise<Refusals> {
  const inputs = ids.map((articleVersionId) => ({ action: 'EDIT_AS_DRAFT_ARTICLE', unpublish, articleVersionId }));
  return invoke(org, 'createDraftFromOnlineKnowledgeArticle', inputs, (id) => ids.indexOf(id));
}

async function invoke(
  { http, apiVersion }: OrgClient,
  action: string,
  inputs: object[],
  inputOf: (versionId: string) => number = () => 0,
): Promise<Refusals> {
  const path = `/services/data/v${atLeast(FIRST_WITH_ALL_ACTIONS, apiVersion)}/actions/standard/${action}`;
  try {
    const body = JSON.stringify({ inputs });
    const results = await http.json<ActionResult[]>({ method: 'POST', path, body, writes: true });
    return (id) => {
      const result = results[inputOf(id)];
      const output = result?.outputValues?.[id.slice(0, 15)];
      if (result?.isSuccess || output === 'Success') return undefined;
      return output ?? result?.errors?.[0]?.message ?? action;
    };
  } catch (error) {
    // The status is 400 as soon as one version is refused, although the others may have been accepted.
    if (error instanceof RequestFailedError && error.status === 400) return () => error.detail;
    throw error;
  }
}

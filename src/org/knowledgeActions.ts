/** Salesforce's standard actions for Knowledge articles. */
import { chunks } from '../core/chunks.ts';
import { RequestFailedError } from './errors.ts';
import type { OrgClient } from './client.ts';

const VERSIONS_IN_ONE_ACTION = 100;

type ActionResult = {
  isSuccess: boolean;
  errors: Array<{ message: string }> | null;
  /** "Success" or an error text, by the version's 15-character id. */
  outputValues: Record<string, string> | null;
};

/**
 * The org's reason for each version that it refused, by the version's id. A request whose response is lost is sent
 * again, and is then refused for the versions that it has changed already. So check their state too.
 */
type Refusals = Map<string, string>;

export const publishDrafts = (org: OrgClient, ids: string[]): Promise<Refusals> =>
  invoke(org, 'publishKnowledgeArticles', ids, (some) => [
    { articleVersionIdList: some, pubAction: 'PUBLISH_ARTICLE' },
  ]);

export const archiveVersions = (org: OrgClient, ids: string[]): Promise<Refusals> =>
  invoke(org, 'archiveKnowledgeArticles', ids);

export const deleteVersions = (org: OrgClient, ids: string[]): Promise<Refusals> =>
  invoke(org, 'deleteKnowledgeArticles', ids);

/** With `unpublish`, the published versions are archived. Otherwise they stay online beside their drafts. */
export const createDrafts = (org: OrgClient, ids: string[], { unpublish }: { unpublish: boolean }): Promise<Refusals> =>
  invoke(org, 'createDraftFromOnlineKnowledgeArticle', ids, (some) =>
    some.map((articleVersionId) => ({ action: 'EDIT_AS_DRAFT_ARTICLE', unpublish, articleVersionId })),
  );

/** `inputsFor` gives one input for all the versions of a request, or one for each. */
async function invoke(
  { http, root }: OrgClient,
  action: string,
  ids: string[],
  inputsFor = (some: string[]): object[] => [{ articleVersionIdList: some }],
): Promise<Refusals> {
  const path = `${root}/actions/standard/${action}`;
  const refusals: Refusals = new Map();
  for (const some of chunks(ids, VERSIONS_IN_ONE_ACTION)) {
    const inputs = inputsFor(some);
    const body = JSON.stringify({ inputs });
    try {
      const results = await http.json<ActionResult[]>({ method: 'POST', path, body, writes: true });
      for (const [index, id] of some.entries()) {
        const result = results[inputs.length === 1 ? 0 : index];
        const output = result?.outputValues?.[id.slice(0, 15)];
        if (!result?.isSuccess && output !== 'Success')
          refusals.set(id, output ?? result?.errors?.[0]?.message ?? action);
      }
    } catch (error) {
      if (!(error instanceof RequestFailedError && error.status === 400)) throw error;
      // The status is 400 as soon as one version is refused, although the others may have been accepted.
      for (const id of some) refusals.set(id, error.detail);
    }
  }
  return refusals;
}

// The copy of a pause list that is kept in the org as a Salesforce File, so that it outlasts the machine that paused.
// The File's first version holds the list, because a version's content cannot be edited.
import { json } from 'node:stream/consumers';
import { bundle } from '../core/messages.ts';
import { fullId } from '../core/ids.ts';
import { readBlob } from '../org/blobs.ts';
import { ignoreRefusal, noneIfHidden } from '../org/faults.ts';
import type { SetupApi } from '../org/setup/setupApi.ts';
import { allOf, quote } from '../org/soql.ts';
import { isBypass, pauseListSchema, type PauseList } from './pauseList.ts';

const messages = bundle('automation');

/** A File's name is this prefix, the org's id and the run's id. */
const PREFIX = 'sf-subset-pause-';
const NAME = new RegExp(`^${PREFIX}(\\w{18})-([\\da-f-]{36})`);
const MAX_BYTES = 5_000_000;

/** The last line of the File's description says how far the pause has come. */
const RESTORED = 'Restored.';
const DEPLOY = /^Deploy: (\w{15,18})$/;

export type ListFile = { documentId: string; orgId: string; runId: string };

export const isListFileTitle = (title?: string | null): boolean => NAME.test(String(title));

export const titleOf = ({ orgId, runId }: Pick<ListFile, 'orgId' | 'runId'>): string => `${PREFIX}${orgId}-${runId}`;

/**
 * The list Files that this user can see, a sandbox's copies of another org's among them. The first query finds a File
 * that has been renamed. The second finds another user's, through its link to the org.
 */
export async function findListFiles(api: SetupApi): Promise<ListFile[]> {
  const orgId = (await api.org.identity()).id;
  const search = async (object: string, nameField: string, condition?: string): Promise<ListFile[]> => {
    const where = allOf(condition, `${nameField} LIKE '${PREFIX}%'`);
    const records = await api.query({ object, fields: ['ContentDocumentId', nameField], where });
    return records.flatMap((record) => {
      const match = NAME.exec(String(record[nameField]));
      return match ? [{ documentId: record.ContentDocumentId!, orgId: match[1]!, runId: match[2]! }] : [];
    });
  };
  const [byFileName, byLink = []] = await Promise.all([
    // The user, or the org, may have no Files.
    search('ContentVersion', 'PathOnClient').catch(noneIfHidden),
    search('ContentDocumentLink', 'ContentDocument.Title', `LinkedEntityId = ${quote(orgId)}`).catch(ignoreRefusal),
  ]);
  const byDocument = new Map([...byLink, ...byFileName].map((file) => [file.documentId, file]));
  return [...byDocument.values()];
}

export const fileOfOtherOrgWarning = (file: ListFile): string =>
  messages.getMessage('warning.fileOfOtherOrg', [titleOf(file), file.documentId, file.orgId]);

/** Returns the document's id. Throws `UnansweredError` if the response is lost. */
export async function uploadListFile(api: SetupApi, list: PauseList): Promise<string> {
  const version = {
    Title: titleOf(list),
    PathOnClient: `${titleOf(list)}.json`,
    Description: messages.getMessage('fileDescription'),
    VersionData: Buffer.from(JSON.stringify(list, null, 2)).toString('base64'),
  };
  const id = await api.insertRecord('ContentVersion', version);
  const where = `Id = ${quote(id)}`;
  const [saved] = await api.query({ object: 'ContentVersion', fields: ['ContentDocumentId'], where });
  return saved!.ContentDocumentId!;
}

/** A File is private to its owner, even from an admin who lacks Query All Files, until it is linked to the org. */
export async function shareListFile(api: SetupApi, { documentId, orgId }: ListFile): Promise<void> {
  const link = { ContentDocumentId: documentId, LinkedEntityId: orgId, ShareType: 'V', Visibility: 'InternalUsers' };
  await api.insertRecord('ContentDocumentLink', link);
}

/** Throws `InvalidPauseListError` unless the File holds a list that its own author's run could have written in this org. */
export async function readListFile(api: SetupApi, file: ListFile): Promise<PauseList> {
  const invalid = (reason: string): Error =>
    messages.createError('error.invalidPauseList', [file.documentId, messages.getMessage(`invalid.${reason}`)]);
  const [version] = await api.query({
    object: 'ContentVersion',
    fields: ['Id', 'CreatedById', 'ContentSize'],
    where: `ContentDocumentId = ${quote(file.documentId)} AND VersionNumber = '1'`,
  });
  if (!version || Number(version.ContentSize) > MAX_BYTES) throw invalid('content');
  const blob = { object: 'ContentVersion', field: 'VersionData' };
  const content = await readBlob(api.org, blob, version.Id!, json).catch((error: unknown) => {
    throw error instanceof SyntaxError ? invalid('content') : error;
  });
  const { data: list } = pauseListSchema.safeParse(content);
  if (!list || list.orgId !== file.orgId || list.runId !== file.runId) throw invalid('content');

  const userIds = [list.userId, ...list.switches.filter(isBypass).map(({ userId }) => userId)];
  if (userIds.some((userId) => userId !== fullId(version.CreatedById!))) throw invalid('author');
  const isProduction = (await api.org.identity()).kind === 'production';
  if (isProduction && !list.switches.every(isBypass)) throw invalid('production');
  return list;
}

export type FileStatus = { isRestored: boolean; deployId?: string };

/** It looks in the recycle bin too. Undefined if the File is not even there. */
export async function statusOf(api: SetupApi, documentId: string): Promise<FileStatus | undefined> {
  const where = `Id = ${quote(documentId)}`;
  const [document] = await api.query({
    object: 'ContentDocument',
    fields: ['Description'],
    where,
    includeDeleted: true,
  });
  if (!document) return undefined;
  const lastLine = String(document.Description).split('\n').at(-1)!;
  return { isRestored: lastLine === RESTORED, deployId: DEPLOY.exec(lastLine)?.[1] };
}

export const noteDeploy = (api: SetupApi, documentId: string, deployId: string): Promise<void> =>
  setStatus(api, documentId, `Deploy: ${deployId}`);

/** The mark tells the folder of a killed run that its own copy of the list is out of date. */
export async function deleteListFile(api: SetupApi, documentId: string): Promise<void> {
  await setStatus(api, documentId, RESTORED);
  const { error } = await api.deleteRecord(documentId);
  // A delete that is sent again, after a lost response, finds nothing.
  if (error && error.code !== 'ENTITY_IS_DELETED')
    throw messages.createError('error.fileNotDeleted', [documentId, `${error.code}: ${error.message}`]);
}

/** A restore works without the status, so the org may refuse it. */
async function setStatus({ org, root }: SetupApi, documentId: string, status: string): Promise<void> {
  const body = JSON.stringify({ Description: `${messages.getMessage('fileDescription')}\n${status}` });
  const path = `${root}/sobjects/ContentDocument/${documentId}`;
  await org.http.json({ method: 'PATCH', path, body, writes: true }).catch(ignoreRefusal);
}

import type { Row } from '../../core/row.ts';
import { DOCUMENT, LINK, OVER_REST, VERSION } from '../../plan/files.ts';
import type { CheckContext } from '../target/context.ts';
import { DOCUMENT_ID } from './fileTables.ts';

/**
 * The response to an upload names only the new ContentVersion, which nobody can delete. This replaces each such version
 * in the undo log by what the org created with it: its document, and the link to the record that it was published to.
 */
export async function noteNewDocuments(
  { org, journal: { undoLog } }: CheckContext,
  onDocument?: (versionId: string, documentId: string) => void,
): Promise<void> {
  const { userId } = await org.identity();
  for (const changes of undoLog.insertsOf(VERSION.object)) {
    const firstParents = new Map(changes.map(({ id, after }) => [id, after.FirstPublishLocationId]));
    const parentsByDocument = new Map<string, string>();
    const versions = { object: VERSION.object, fields: ['Id', DOCUMENT_ID], api: OVER_REST };
    await org.read.byIds(versions, firstParents.keys(), (records) => {
      for (const version of records) {
        onDocument?.(version.Id!, version[DOCUMENT_ID]!);
        // A new version of an existing document is published to no record.
        const parent = firstParents.get(version.Id!);
        if (parent) parentsByDocument.set(version[DOCUMENT_ID]!, parent);
      }
    });

    const linkQuery = { object: LINK.object, fields: ['Id', DOCUMENT_ID, 'LinkedEntityId'], api: OVER_REST };
    const links = await org.read.allByValues(linkQuery, DOCUMENT_ID, parentsByDocument.keys());
    const isFirstLink = (link: Row): boolean => link.LinkedEntityId === parentsByDocument.get(link[DOCUMENT_ID]!);
    undoLog.transaction(() => {
      // By its OwnerId, undo tells the link that every document has to its owner from someone's share.
      for (const id of parentsByDocument.keys()) undoLog.noteInsert(DOCUMENT.object, id, { OwnerId: userId });
      for (const { Id } of links.values().filter(isFirstLink)) undoLog.noteInsert(LINK.object, Id!, {});
      for (const id of firstParents.keys()) undoLog.forget(id);
    });
  }
}

import { createHash } from 'node:crypto';
import { reject } from '../errors.ts';
import { INTEGRITY } from './common.ts';

const ATTACHMENT_BYTES = 25 * 2 ** 20;
const FILE_TYPES = { txt: 'TEXT', docx: 'WORD_X', xlsx: 'EXCEL_X' };

export function measureAttachment(row) {
  row.BodyLength = row.Body?.length;
  if (row.BodyLength > ATTACHMENT_BYTES)
    reject('MAXIMUM_SIZE_OF_ATTACHMENT', 'maximum size of attachment exceeded', 'Body');
}

function checkNewVersion(row, data) {
  const missing = row.ContentUrl ? [] : ['PathOnClient', 'VersionData'].filter((name) => !row[name]?.length);
  if (missing.length)
    reject('REQUIRED_FIELD_MISSING', `Required fields are missing: [${missing.join(', ')}]`, ...missing);
  if (row.ContentDocumentId && row.FirstPublishLocationId)
    reject(INTEGRITY, 'Only the first version of a file takes a FirstPublishLocationId.', 'FirstPublishLocationId');
  if (data.store.count(data.schema.get('ContentVersion'), '1') >= data.limits.dailyContentVersions)
    reject('LIMIT_EXCEEDED', 'ContentPublication Limit exceeded.');
}

/** A first version makes its document, with links to its owner and to where it is published. */
export function publishVersion(row, { data, old, sent }) {
  if (old && sent.VersionData)
    reject('INVALID_FIELD_FOR_INSERT_UPDATE', "A published version's data cannot change.", 'VersionData');
  if (old) return;
  checkNewVersion(row, data);
  const FileExtension = /\.(\w+)$/.exec(row.PathOnClient ?? '')?.[1].toLowerCase() ?? null;
  row.Title ??= (row.PathOnClient ?? row.ContentUrl)
    .split(/[\\/]/)
    .at(-1)
    .replace(/\.\w+$/, '');
  const file = {
    FileExtension,
    FileType: row.ContentUrl ? 'LINK' : (FILE_TYPES[FileExtension] ?? FileExtension?.toUpperCase() ?? 'UNKNOWN'),
    ContentSize: row.VersionData?.length ?? 0,
  };
  const document = { ...file, Title: row.Title, Description: row.Description, LatestPublishedVersionId: row.Id };
  const earlier = row.ContentDocumentId
    ? data.find('ContentVersion', { ContentDocumentId: row.ContentDocumentId })
    : [];
  for (const version of earlier) data.patch(version.Id, { IsLatest: false });
  Object.assign(row, file, {
    IsLatest: true,
    VersionNumber: String(earlier.length + 1),
    Checksum: row.VersionData && createHash('md5').update(row.VersionData).digest('hex'),
  });
  if (row.ContentDocumentId) return data.patch(row.ContentDocumentId, document);
  row.ContentDocumentId = data.create('ContentDocument', { ...document, OwnerId: row.OwnerId });
  const link = (LinkedEntityId: string, ShareType: string) =>
    data.create('ContentDocumentLink', { ContentDocumentId: row.ContentDocumentId, LinkedEntityId, ShareType });
  row.FirstPublishLocationId ??= row.OwnerId;
  if (data.features.automaticOwnerLink) link(row.OwnerId, 'I');
  if (row.FirstPublishLocationId !== row.OwnerId) link(row.FirstPublishLocationId, 'V');
}

export function checkLink({ ContentDocumentId, LinkedEntityId }, { data, old }) {
  if (
    !old &&
    data.features.repeatedLinkRefused &&
    data.find('ContentDocumentLink', { ContentDocumentId, LinkedEntityId }).length
  )
    reject(
      'DUPLICATE_VALUE',
      `Document with ID: ${ContentDocumentId.slice(0, 15)} is already linked with the entity with ID: ${LinkedEntityId.slice(0, 15)}`,
      'LinkedEntityId',
    );
}

export function keepOwnerLink(row, { data, cascaded }) {
  if (!cascaded && data.row(row.ContentDocumentId).OwnerId === row.LinkedEntityId)
    reject('INSUFFICIENT_ACCESS_OR_READONLY', "The owner's link to a file cannot be deleted.");
}
